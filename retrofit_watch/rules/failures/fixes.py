"""Finds what fixed a failure: the same call passing, or a changed call with the same aim."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from retrofit_watch.rules.failures import error_line, expected
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import FixKind
from retrofit_watch.runs.card_drafts import FixDraft
from retrofit_watch.runs.loaded_files import find_skill_holding
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import Prompt, SlashCommand, ToolCall
from retrofit_watch.transcript.failures import Cause

WINDOW_CALLS = 10  # the later calls that are searched for a fix
PROBABLE_WINDOW_CALLS = 6  # the later calls that are searched for a probable fix
ALIKE = 0.7  # the share of a failed command's words that an unrelated program must keep
_UNREACHABLE_SHARE = 2  # a share that no command can keep

_HERE_DOCUMENT = re.compile(r"""<<-? *['"]?(\w+)[^\n]*\n(.*?)\n[ \t]*\1\b""", re.DOTALL)
# Matches a run of letters and digits.
_TOKEN = re.compile(r"[^\W_]+")
# Changing a call's arguments does not fix a failure with one of these causes.
_NO_ARGUMENT_HELPS = (Cause.TEST_FAILURE, Cause.TOOL_MECHANICS)
# A command with one of these words does no real work, so it is not a probable fix.
_ONLY_ASKS = frozenset(("--help", "-h", "help", "--version", "--dry-run"))


def find(diagnosis: Diagnosis) -> FixDraft | None:
    """Find the later call that fixed the failure.

    A passing call with the same target is a sure fix. Otherwise the most similar passing call is a
    probable fix.
    """
    kind_if_unchanged = FixKind.ON_RETRY
    calls_between: list[ToolCall] = []
    probable = None
    best_likeness = 0.0
    later_calls = itertools.islice(calls_after(diagnosis.run_event), WINDOW_CALLS)
    for index, later in enumerate(later_calls):
        call = later.call
        if not later.has_passed:
            continue
        if _has_same_target(diagnosis, call):
            if _is_error_gone(diagnosis, later):
                kind = kind_if_unchanged if _is_unchanged(diagnosis.call, call) else FixKind.CHANGED
                fix = FixDraft.between(diagnosis.run_event, later, kind)
                if kind is FixKind.ON_RETRY and (remedy := _find_remedy(diagnosis, calls_between)):
                    return replace(fix, how=FixKind.AFTER_A_COMMAND, remedy=remedy)
                return fix
            continue
        calls_between.append(call)
        if call.writes_a_file:
            if not find_skill_holding(later.context.loaded_files, call.file, call.cwd):
                kind_if_unchanged = FixKind.AFTER_EDITS
        elif index < PROBABLE_WINDOW_CALLS:
            likeness = _measure_likeness(diagnosis, call)
            if likeness > best_likeness and _is_error_gone(diagnosis, later):
                probable = later
                best_likeness = likeness
    if probable is None:
        return None
    return FixDraft.between(diagnosis.run_event, probable, FixKind.CHANGED, is_probable=True)


def _find_remedy(diagnosis: Diagnosis, between: list[ToolCall]) -> ToolCall | None:
    """Find the command, between a failure and its retry, that made the retry pass.

    It is the one whose path the error has, or else the only one that could change anything.
    """
    if diagnosis.call.writes_a_file:
        return None
    changing = {}
    for call in between:
        segments = [each for each in shell_words.commands(call.command) if expected.acts(each)]
        if segments:
            changing[call] = [word for segment in segments for word in segment.words[1:]]
    named = [
        call
        for call, words in changing.items()
        if any(shell_words.is_path(word) and word in diagnosis.output for word in words)
    ]
    candidates = named or list(changing)
    return candidates[-1] if named or len(candidates) == 1 else None


def calls_after(failed: RunEvent) -> Iterator[RunEvent]:
    """Yield the calls of the same turn that the agent made after it had seen the failure."""
    for later in failed.later:
        if type(later.event) in (Prompt, SlashCommand):
            return
        if later.called_at > failed.line:
            yield later


def _is_error_gone(diagnosis: Diagnosis, later: RunEvent) -> bool:
    """Tell whether a later call that passed printed neither the same error nor a new error."""
    command = later.call.command
    if not command:
        return True
    return diagnosis.summary not in later.text and not error_line.find(later.text, command)


def _has_same_target(diagnosis: Diagnosis, later: ToolCall) -> bool:
    """Tell whether a later call has the failed call's command, file or input."""
    failed = diagnosis.call
    if failed.command:
        return _is_repeat(failed.command, later)
    if failed.tool != later.tool and not (failed.writes_a_file and later.writes_a_file):
        return False
    if not failed.path:
        return failed.input == later.input
    if diagnosis.cause is Cause.NOT_FOUND:
        return base_name(failed.path) == base_name(later.path)
    return failed.path == later.path


def _without_quoting(command: str) -> str:
    return command.replace('"', "").replace("'", "").replace("\\", "")


def _is_repeat(command: str, later: ToolCall) -> bool:
    """Tell whether a later call redoes all the work of a failed command."""
    failed_segments = shell_words.core_segments(command)
    if later.command and _without_quoting(command) == _without_quoting(later.command):
        return True
    if later.writes_a_file:
        is_heredoc = [segment.words for segment in failed_segments] == [["cat"]]
        return is_heredoc and base_name(later.file) in map(base_name, failed_segments[0].outputs)
    has_all_programs = all(
        base_name(segment.program) in later.command for segment in failed_segments
    )
    if not failed_segments or not has_all_programs:
        return command == later.command
    later_segments = shell_words.core_segments(later.command)
    for failed_segment in failed_segments:
        if not any(_is_covered_by(failed_segment, segment) for segment in later_segments):
            return False
    return True


def _is_covered_by(failed: Segment, later: Segment) -> bool:
    """Tell whether a later segment runs the same program, with none of the arguments dropped."""
    failed_words = [base_name(word) for word in failed.words]
    later_words = [base_name(word) for word in later.words]
    if failed_words == ["cat"]:  # The target of a bare `cat` is the file that it writes.
        failed_outputs = [base_name(file) for file in failed.outputs]
        later_outputs = [base_name(file) for file in later.outputs]
        return later_words == failed_words and later_outputs == failed_outputs
    if len(failed_words) == 1 and not shell_words.is_path(failed.program):
        # Only flags may be added to a bare program: `make clean` does not repeat `make`.
        return [word for word in later_words if not word.startswith("-")] == failed_words
    return failed_words[0] == later_words[0] and set(failed_words) <= set(later_words)


def _is_unchanged(failed: ToolCall, later: ToolCall) -> bool:
    """Tell whether a later call is the failed one in all that could have mended it.

    The order of flags cannot have, nor how the output is shown, nor commands added at the end.
    """
    if not (failed.command and later.command):
        return call_inputs.raw_text(failed) == call_inputs.raw_text(later)
    failed_words, later_words = (
        list(map(_sort_flags, shell_words.words_without_filters(call.command)))
        for call in (failed, later)
    )
    is_its_start = failed_words == later_words[: len(failed_words)]
    return is_its_start and _here_document(failed) == _here_document(later)


def _sort_flags(words: list[str]) -> list[str]:
    """Sort each run of neighbouring flags in a command's words."""
    runs = itertools.groupby(words, key=lambda word: word.startswith("-") and word != "--")
    return [word for are_flags, run in runs for word in (sorted(run) if are_flags else run)]


def _here_document(call: ToolCall) -> str:
    """Return the text of a command's first here-document; empty if it has none."""
    found = _HERE_DOCUMENT.search(call.command)
    return found[2] if found else ""


def _measure_likeness(diagnosis: Diagnosis, later: ToolCall) -> float:
    """Return the share of words common to the failed and later calls, or 0 if their aims differ."""
    failed = diagnosis.call
    if failed.tool != later.tool or diagnosis.cause in _NO_ARGUMENT_HELPS:
        return 0
    failed_tokens = _tokenize_call(failed)
    later_tokens = _tokenize_call(later)
    common_count = len(failed_tokens & later_tokens)
    kept_share = common_count / max(len(failed_tokens), 1)
    likeness = common_count / max(len(failed_tokens | later_tokens), 1)
    if failed.command:
        required_share = _choose_required_share(diagnosis, later.command, len(failed_tokens))
        return likeness if kept_share >= required_share else 0
    if failed.path and _tokenize_file_name(failed).isdisjoint(_tokenize_file_name(later)):
        return 0  # Another file is another aim, unless it has much the same name.
    return likeness if kept_share >= 0.5 else 0


def _choose_required_share(diagnosis: Diagnosis, later_command: str, token_count: int) -> float:
    """Return the share of the failed command's words that a later one must keep to count as a fix.

    `token_count` is the number of distinct words in the failed command.
    """
    failed_core = shell_words.core_segments(diagnosis.call.command)
    suspects = [segment for segment in diagnosis.suspects.values() if shell_words.is_core(segment)]
    failed_segments = suspects or failed_core
    later_segments = [
        segment
        for segment in shell_words.core_segments(later_command)
        if _ONLY_ASKS.isdisjoint(segment.words)
    ]
    if not (failed_segments and later_segments):
        return _UNREACHABLE_SHARE
    failed_aims = [call_inputs.aim_of(segment) for segment in failed_segments]
    later_aims = {call_inputs.aim_of(segment) for segment in later_segments}
    if later_aims.issuperset(failed_aims):
        if all(_is_different_query(failed_segments[-1], segment) for segment in later_segments):
            return _UNREACHABLE_SHARE
        all_have_subcommands = all(len(aim) > 1 for aim in failed_aims)
        return 0.2 if all_have_subcommands else 0.5
    is_a_filter = failed_segments[0].piped
    if is_a_filter and call_inputs.aim_of(failed_core[0]) in later_aims.difference(failed_aims):
        return 0.2  # The later command reads the same source through another filter.
    if len(later_segments) > len(failed_core):
        return _UNREACHABLE_SHARE
    # The fix may replace a subcommand that the program does not know, or the program itself.
    is_subcommand_named = any(diagnosis.mentions(word) for aim in failed_aims for word in aim[1:])
    if is_subcommand_named and diagnosis.cause in (Cause.USAGE, Cause.NOT_FOUND):
        return 0.5
    later_programs = {aim[0] for aim in later_aims}
    if not later_programs.isdisjoint(aim[0] for aim in failed_aims):
        return _UNREACHABLE_SHARE
    if later_programs & shell_words.rivals_of(failed_aims[0][0]):
        return 0.5
    failed_only_looks = all(map(shell_words.changes_nothing, failed_segments))
    later_only_looks = all(map(shell_words.changes_nothing, later_segments))
    if token_count <= 3 or (later_only_looks and not failed_only_looks):
        return _UNREACHABLE_SHARE
    return ALIKE


def _is_different_query(failed: Segment, later: Segment) -> bool:
    """Tell whether two segments differ only in one query or inline program, almost wholly new."""
    if len(failed.words) != len(later.words):
        return False
    changes = [(old, new) for old, new in zip(failed.words, later.words) if old != new]
    if len(changes) != 1:
        return False
    old_query, new_query = changes[0]
    if " " not in old_query:
        return False
    old_tokens = set(_TOKEN.findall(old_query))
    new_tokens = set(_TOKEN.findall(new_query))
    return 4 * len(old_tokens & new_tokens) < len(old_tokens)


def _tokenize_call(call: ToolCall) -> set[str]:
    """Return the words of a call's command, or else of its path, or else of its whole input."""
    if tokens := _tokenize_command(call.command):
        return tokens
    return set(_TOKEN.findall(call.path or call_inputs.raw_text(call)))


@lru_cache(maxsize=256)  # Each call is compared with several others.
def _tokenize_command(command: str) -> set[str]:
    """Return the words of a command's core segments, without prose such as a commit message.

    A query or an inline program is kept, since that is what the call is about.
    """
    segments = shell_words.core_segments(shell_words.without_messages(command))
    return set(_TOKEN.findall(" ".join(word for segment in segments for word in segment.words)))


def _tokenize_file_name(call: ToolCall) -> set[str]:
    """Return the lower-case words in the name of a call's file, before its extension."""
    return set(_TOKEN.findall(base_name(call.path).rpartition(".")[0].lower()))
