"""What came after a failure: the same call passing, or a changed one with the same aim."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import lru_cache

from retrofit_watch.rules.failures import error_line
from retrofit_watch.rules.failures.diagnosis import Diagnosis
from retrofit_watch.runs import call_inputs, loaded_files
from retrofit_watch.runs.card import Fix, FixKind
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import Prompt, SlashCommand, ToolCall
from retrofit_watch.transcript.failures import Cause

WINDOW_CALLS = 10
PROBABLE_WINDOW_CALLS = 6
ALIKE = 0.7  # the share of a call's words that another keeps

_TOKEN = re.compile(r"[^\W_]+")
_NO_QUOTING = str.maketrans("", "", "\"'\\")
_NO_ARGUMENT_HELPS = (Cause.TEST_FAILURE, Cause.TOOL_MECHANICS)
_ONLY_ASKS = frozenset(("--help", "-h", "help", "--version", "--dry-run"))


def find(complaint: Diagnosis) -> Fix | None:
    unchanged, probable, most = FixKind.ON_RETRY, None, 0.0
    for number, later in enumerate(
        itertools.islice(calls_after(complaint.run_event), WINDOW_CALLS)
    ):
        call = later.call
        if not later.has_passed:
            continue
        if _has_same_target(complaint, call):
            if _got_past(complaint, later):
                how = unchanged if _is_unchanged(complaint.call, call) else FixKind.CHANGED
                return complaint.run_event.fixed_by(later, how)
        elif call.writes:
            if not loaded_files.holding(later.context.files_in_context, call.file, call.cwd):
                unchanged = FixKind.AFTER_EDITS
        elif number < PROBABLE_WINDOW_CALLS:
            likeness = _likeness(complaint, call)
            if likeness > most and _got_past(complaint, later):
                probable, most = later, likeness
    return complaint.run_event.fixed_by(probable, FixKind.CHANGED, True) if probable else None


def calls_after(failed: RunEvent) -> Iterator[RunEvent]:
    """Those of the same turn that were made with the failure in sight."""
    for each in failed.later:
        if type(each.event) in (Prompt, SlashCommand):
            return
        if each.called_at > failed.line:
            yield each


def _got_past(complaint: Diagnosis, later: RunEvent) -> bool:
    output, command = later.text, later.call.command
    return not (command and (complaint.summary in output or error_line.find(output, command)))


def _has_same_target(complaint: Diagnosis, later: ToolCall) -> bool:
    failed = complaint.call
    if failed.command:
        return _repeats(failed.command, later)
    if failed.tool != later.tool and not (failed.writes and later.writes):
        return False
    if not failed.path:
        return failed.input == later.input
    if complaint.cause is Cause.NOT_FOUND:
        return base_name(failed.path) == base_name(later.path)
    return failed.path == later.path


def _repeats(command: str, later: ToolCall) -> bool:
    wanted = shell_words.core(command)
    if later.command and command.translate(_NO_QUOTING) == later.command.translate(_NO_QUOTING):
        return True
    if later.writes:
        is_heredoc = [segment.words for segment in wanted] == [["cat"]]
        return is_heredoc and base_name(later.file) in map(base_name, wanted[0].outputs)
    if not wanted or not all(base_name(each.program) in later.command for each in wanted):
        return command == later.command
    offered = shell_words.core(later.command)
    return all(any(_covers(segment, other) for other in offered) for segment in wanted)


def _covers(failed: Segment, later: Segment) -> bool:
    """The same program, with none of the failed arguments dropped."""
    before, after = (list(map(base_name, each.words)) for each in (failed, later))
    if before == ["cat"]:  # its target is where it writes
        was, now = (list(map(base_name, each.outputs)) for each in (failed, later))
        return after == before and was == now
    if len(before) == 1 and not shell_words.is_path(failed.program):
        return [word for word in after if not word.startswith("-")] == before  # not `make clean`
    return before[0] == after[0] and set(before) <= set(after)


def _is_unchanged(failed: ToolCall, later: ToolCall) -> bool:
    """Apart from how its output is trimmed or redirected."""
    if not (failed.command and later.command):
        return call_inputs.raw(failed) == call_inputs.raw(later)
    before, after = (shell_words.without_plumbing(each.command) for each in (failed, later))
    return before == after


def _likeness(complaint: Diagnosis, later: ToolCall) -> float:
    """The share of their words that the two have in common; 0 if the later has another aim."""
    failed = complaint.call
    if failed.tool != later.tool or complaint.cause in _NO_ARGUMENT_HELPS:
        return 0
    tokens, theirs = _tokens(failed), _tokens(later)
    kept, shared = (len(tokens & theirs) / max(len(each), 1) for each in (tokens, tokens | theirs))
    if failed.command:
        return shared if kept >= _enough(complaint, later.command, len(tokens)) else 0
    if failed.path and _name_words(failed).isdisjoint(_name_words(later)):
        return 0  # another file is another aim, unless it has much the same name
    return shared if kept >= 0.5 else 0


def _enough(complaint: Diagnosis, later: str, tokens: int) -> float:
    """The share of its words that this command must keep, to have the failed one's aim."""
    never, core = 2, shell_words.core(complaint.call.command)
    wanted = list(filter(shell_words.is_core, complaint.suspects.values())) or core
    offered = [each for each in shell_words.core(later) if _ONLY_ASKS.isdisjoint(each.words)]
    if not (wanted and offered):
        return never
    aims, wanted_aims = set(map(_aim, offered)), list(map(_aim, wanted))
    if aims.issuperset(wanted_aims):
        if all(_asks_something_else(wanted[-1], each) for each in offered):
            return never
        return 0.2 if min(map(len, wanted_aims)) > 1 else 0.5
    if _aim(core[0]) in aims.difference(wanted_aims):
        return 0.2  # the same source, through another filter
    if len(offered) > len(core):
        return never
    # Another subcommand in place of one that the program does not know, or another program.
    is_unknown = any(complaint.mentions(word) for aim in wanted_aims for word in aim[1:])
    if is_unknown and complaint.cause in (Cause.USAGE, Cause.NOT_FOUND):
        return 0.5
    programs = {aim[0] for aim in aims}
    if not programs.isdisjoint(aim[0] for aim in wanted_aims):
        return never
    if programs & shell_words.rivals_of(wanted_aims[0][0]):
        return 0.5
    only_looks = [all(map(shell_words.only_looks, each)) for each in (wanted, offered)]
    return ALIKE if tokens > 3 and only_looks != [False, True] else never


def _asks_something_else(failed: Segment, later: Segment) -> bool:
    """All is the same but its query or program, of which next to nothing is left."""
    changed = [(old, new) for old, new in zip(failed.words, later.words) if old != new]
    if len(failed.words) != len(later.words) or len(changed) != 1 or " " not in changed[0][0]:
        return False
    before, after = (set(_TOKEN.findall(each)) for each in changed[0])
    return 4 * len(before & after) < len(before)


def _aim(segment: Segment) -> tuple[str, ...]:
    """The program and its subcommands."""
    aim, words = [base_name(segment.program)], segment.words[1:]
    while words[:1] in (["-C"], ["-c"]) and words[2:]:
        words = words[2:]
    for word in words[:2]:
        if not word.replace("-", "").isalpha() or word.startswith("-"):
            break
        aim.append(word)
    return tuple(aim)


def _tokens(call: ToolCall) -> set[str]:
    return _tokens_in(call.command) or set(_TOKEN.findall(call.path or call_inputs.raw(call)))


@lru_cache(maxsize=256)  # each call is weighed against several
def _tokens_in(command: str) -> set[str]:
    """Without its messages for people. A query or a program is what the call is about."""
    segments = shell_words.core(shell_words.without_messages(command))
    return set(_TOKEN.findall(" ".join(word for each in segments for word in each.words)))


def _name_words(call: ToolCall) -> set[str]:
    return set(_TOKEN.findall(base_name(call.path).rpartition(".")[0].lower()))
