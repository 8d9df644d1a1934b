"""One event as the digest tells it, and how much it deserves its room."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from retrofit_watch.rules.failures import error_line
from retrofit_watch.runs import call_inputs, loaded_files
from retrofit_watch.runs.card import MAX_TEXT
from retrofit_watch.runs.run_events import NO_CALL, RunEvent
from retrofit_watch.signals.tracker import TOOL_ERROR
from retrofit_watch.text.masking import clip, from_session, line_from_session, safe_line
from retrofit_watch.transcript.events import LoadFailure, Reply, SlashCommand, TaskEnd

_SPACES = re.compile(r"[ \t]{2,}")
_BREAKS = re.compile(r" ?\n\s*")


class Interest(IntEnum):
    LOOK = 0  # a file that was read or written with no trouble
    WORK = 1
    STEP = 2  # it came from the skill, follows trouble, or is what the user answered
    TROUBLE = 3  # or the user's words


# The characters of a call's input, and of the text: in full, and where room is short.
_SIZES = {
    Interest.LOOK: ((120, 120), (80, 60)),
    Interest.WORK: ((300, 240), (140, 100)),
    Interest.STEP: ((600, 600), (300, 240)),
    Interest.TROUBLE: ((600, 900), (300, 400)),
}


@dataclass(eq=False)
class DigestItem:
    """Its texts are masked."""

    run_event: RunEvent
    interest: Interest
    label: str
    input: str
    outcome: str  # what leads the text, under a call
    is_short: bool = False

    # Its place among the others.
    id: str = ""
    number: int = 0
    worth: int = 0  # its interest, less how remote it is from the skill's task

    @cached_property
    def words(self) -> str:
        """Only its first line starts at the margin."""
        of_input, of_text = _SIZES[self.interest][self.is_short]
        if self.run_event.retried_for:  # a runner puts the reason in the middle of its own words
            of_text = MAX_TEXT
        head = f"{self.id} {self.label} {_cut(self.input, of_input)}".rstrip()
        lead = f"\n{self.outcome} " if self.outcome else " "
        return f"{head}{lead}{_cut(self.run_event.text, of_text)}".rstrip().replace("\n", "\n  ")

    @property
    def is_prose(self) -> bool:
        """The assistant's, of which only a quote may be stored."""
        return self.label == "SAID"

    def shorten(self) -> None:
        self.is_short = True
        del self.words


def of(run_event: RunEvent, follows_trouble: bool) -> DigestItem | None:
    """None for bookkeeping."""
    event, call, text = run_event.event, run_event.call, run_event.text
    interest, given, outcome = Interest.TROUBLE, "", ""
    if type(event) is SlashCommand:
        label, text = "USER", f"/{event.name} {event.args}"
    elif type(event) is Reply:
        label, is_last = "SAID", not run_event.next or run_event.next.is_the_users
        interest = (
            Interest.STEP if is_last or follows_trouble or run_event.signal else Interest.WORK
        )
    elif type(event) is LoadFailure:
        label = "LOAD FAILED"
    elif run_event.is_the_users and call is NO_CALL:
        label = "RETRY" if run_event.retried_for else "USER"
    elif call.keeps_books and run_event.has_passed:
        return None
    else:
        label, given = safe_line(call.tool) or "Call", _input_of(run_event)
        interest, outcome, text = _of_a_call(run_event, follows_trouble)
    return DigestItem(
        run_event.alone(from_session(text, MAX_TEXT)), interest, label, given, outcome
    )


def _of_a_call(run_event: RunEvent, follows_trouble: bool) -> tuple[Interest, str, str]:
    call, text, end = run_event.call, run_event.text, run_event.event
    if type(end) is TaskEnd:
        return Interest.TROUBLE if end.has_failed else Interest.WORK, "ENDED:", text
    if run_event.signal == TOOL_ERROR:
        return Interest.TROUBLE, "FAILED:", text
    if call.skill:
        return Interest.TROUBLE, "", ""
    if run_event.is_the_users:
        return Interest.TROUBLE, "->", text
    if call.command and (line := error_line.find(text, call.command)):
        is_buried = line not in clip(text, _SIZES[Interest.TROUBLE][True][1])
        return Interest.TROUBLE, "->", f"{text}\n[…]\n{line}" if is_buried else text
    is_a_step = run_event.reached or follows_trouble or _edits_a_skill(run_event)
    if call.file:
        return Interest.STEP if is_a_step else Interest.LOOK, "", ""
    plain = Interest.LOOK if call.tool in ("Glob", "Grep") else Interest.WORK
    return Interest.STEP if is_a_step else plain, "->", text or "(nothing)"


def _input_of(run_event: RunEvent) -> str:
    call = run_event.call
    if call.skill:
        return line_from_session(f"{call.skill} {call.skill_args}", call_inputs.MAX_CHARS)
    if call.file and not _edits_a_skill(run_event):
        return line_from_session(call_inputs.short_path(call))
    return from_session(call.command or call_inputs.readable(call), call_inputs.MAX_CHARS)


def _edits_a_skill(run_event: RunEvent) -> bool:
    call = run_event.call
    return (
        call.writes
        and loaded_files.holding(run_event.context.files_in_context, call.file, call.cwd)
        is not None
    )


def _cut(text: str, limit: int) -> str:
    """Squeezed, and without its middle if that is not enough."""
    text = _BREAKS.sub("\n", _SPACES.sub(" ", text.strip()))
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
