"""Reads what the agent said and did after one of the user's requests. None of it is ever stored."""

from __future__ import annotations

import re
from dataclasses import dataclass

from retrofit_watch.runs import call_inputs, session_secrets
from retrofit_watch.system.paths import base_name
from retrofit_watch.system.pausing import Pause
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe_session_line, safe_session_text
from retrofit_watch.transcript.events import (
    Event,
    Prompt,
    Reply,
    SlashCommand,
    ToolCall,
    ToolResult,
)
from retrofit_watch.transcript.reader import TranscriptReader

MAX_REPLY = 1500
MAX_NAMES = 8
MIN_REPORT = 400  # a shorter reply has found nothing for the user to say yes to
MAX_GO_AHEAD = 60  # a longer prompt sets a new task, and is no reaction to the reply

_SAYS_YES = re.compile(
    r"(?i)\b(?:yes|do (?:it|so|that|both|all)|go ahead|option|fix|address|resolve|apply)\b"
)


@dataclass(frozen=True)
class Answer:
    """The agent's reply to a request, and its work on it. All of it is masked."""

    reply: str
    go_ahead: str  # the user's few words on the reply, such as "fix them"
    files: tuple[str, ...]  # the names of those that it changed
    commands: tuple[str, ...]  # the programs that it ran and that may have changed something


def read(file: str, line: int, pause: Pause) -> Answer | None:
    """Read the answer to the request on a line of a transcript. It can raise `OSError`."""
    turns = _read_two_turns(file, line, pause)
    replies = [event.text for event in turns[0] if type(event) is Reply] if turns else []
    if not replies:
        return None
    calls = _list_calls(turns[0])
    reply = max(replies, key=len)
    go_ahead = ""
    is_only_a_report = len(reply) >= MIN_REPORT and not _list_files(calls)
    if is_only_a_report and len(turns) > 1 and _list_files(_list_calls(turns[1])):
        prompt = turns[1][0]
        if (
            type(prompt) is Prompt
            and len(prompt.text) <= MAX_GO_AHEAD
            and _SAYS_YES.search(prompt.text)
        ):
            go_ahead = prompt.text
            calls = _list_calls(turns[1])
    segments = [segment for call in calls for segment in shell_words.commands(call.command)]
    commands = [
        call_inputs.aim_of(each)[:2] for each in segments if not shell_words.changes_nothing(each)
    ]
    return Answer(
        reply=safe_session_text(reply, MAX_REPLY).strip(),
        go_ahead=safe_session_line(go_ahead),
        files=_mask_names(_list_files(calls)),
        commands=_mask_names([" ".join(words) for words in commands]),
    )


def _read_two_turns(file: str, line: int, pause: Pause) -> list[list[Event]]:
    """Read the turn that begins on a line and the next one, each with its prompt first."""
    reader = TranscriptReader(
        file,
        parse=session_secrets.hiding_parser(file, pause),
        wanted=lambda _line: reader.line + 1 >= line,  # it has yet to count that line
    )
    turns: list[list[Event]] = []
    for event in reader:
        if type(event) is SlashCommand or (type(event) is Prompt and not event.mid_turn):
            if len(turns) == 2 or (not turns and reader.line != line):
                break
            turns.append([event])
        elif turns and type(event) in (Reply, ToolCall, ToolResult):
            turns[-1].append(event)
    return turns


def _list_calls(turn: list[Event]) -> list[ToolCall]:
    """List a turn's calls that passed."""
    passed = {event.call_id for event in turn if type(event) is ToolResult and not event.failed}
    return [event for event in turn if type(event) is ToolCall and event.id in passed]


def _list_files(calls: list[ToolCall]) -> list[str]:
    return [base_name(call.file) for call in calls if call.writes_a_file]


def _mask_names(names: list[str]) -> tuple[str, ...]:
    return tuple(safe_session_line(name, 80) for name in list(dict.fromkeys(names))[:MAX_NAMES])
