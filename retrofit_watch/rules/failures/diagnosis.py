"""Describes a call's error, and finds which part of the call caused it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from retrofit_watch.rules.failures import causes, error_line
from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import NO_MESSAGE
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clean, keep_ends
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import ToolCall, ToolResult
from retrofit_watch.transcript.failures import Cause, FailedResult

_TURNED_DOWN = (Cause.REFUSED, Cause.PERMISSION_DENIED, Cause.BLOCKED_BY_HOOK, Cause.BLOCKED)
# Matches a shell's error, such as `bash: line 3: …`. The groups are the line number and the rest.
_SHELL_ERROR = re.compile(
    r"(?:\(eval\)|[\w/]*sh)(?:: eval|: -c|:[a-z]+)?:(?: line)? ?(\d{1,4}): (.*)"
)
_ADVICE = re.compile(r"(?i)\b(?:use|try|run|instead|resolve with|followed by)\b(?! Bash)")
_MISSING_PROGRAM = re.compile(
    r"command not found|: not found$|is not recognized as|comando não encontrado"
)


@dataclass(eq=False)
class Diagnosis:
    """A failed call, with the cause and the summary of its error.

    Its texts are not masked, because a diagnosis never leaves the rules.
    """

    run_event: RunEvent
    cause: Cause
    summary: str  # the one line that says what went wrong
    output: str
    was_turned_down: bool = False  # whether a hook, the client or the user kept it from running

    @property
    def call(self) -> ToolCall:
        return self.run_event.call

    @property
    def is_missing_program_error(self) -> bool:
        """Whether the error says that a program was not found."""
        return _MISSING_PROGRAM.search(self.summary) is not None

    @property
    def is_cd_error(self) -> bool:
        """Whether the error comes from `cd`, in which case nothing after the `cd` ran."""
        return re.search(r"\bcd:(?:\d+:)? ", self.summary) is not None

    @cached_property
    def failed_line_span(self) -> range:
        """The offsets, in a multi-line command, of the line that the shell's error gives by number.

        The range is empty if the error gives no such line.
        """
        error = _SHELL_ERROR.match(self.summary)
        lines = self.call.command.split("\n")
        if not error or len(lines) == 1:
            return range(0)
        index = int(error[1]) - 1
        if not 0 <= index < len(lines):
            return range(0)
        # Claude Code wraps the command, so the number is wrong if the error quotes another line.
        quoted = [part for part in error[2].split(": ") if part and part in self.call.command]
        if quoted and not any(part in lines[index] for part in quoted):
            return range(0)
        start = sum(len(line) + 1 for line in lines[:index])
        return range(start, start + len(lines[index]))

    @cached_property
    def suspects(self) -> dict[int, Segment]:
        """The segments that may have failed, by their index in the command.

        They are the segments that the error points to, or else those that do real work.
        """
        segments = dict(enumerate(self.run_event.segments))
        if self.was_turned_down:
            return self._find_turned_down(segments)
        if span := self.failed_line_span:
            return _select(segments, lambda segment: segment.start in span)
        named = _select(segments, self._mentions_program)
        if quoted := _select(named or segments, self._mentions_argument):
            return quoted
        if named:
            return _select(named, self._mentions_subcommand) or named
        core = _select(segments, shell_words.is_core)
        if core and not self.run_event.has_passed:
            # The exit status is that of the last statement.
            last_statement = core[max(core)].statement
            return _select(core, lambda segment: segment.statement == last_statement)
        return core

    @property
    def failed_part(self) -> str:
        """The program that failed, with its subcommands; empty if it could be one of several."""
        aims = {" ".join(call_inputs.aim_of(segment)) for segment in self.suspects.values()}
        return aims.pop() if len(aims) == 1 else ""

    def _find_turned_down(self, segments: dict[int, Segment]) -> dict[int, Segment]:
        """Select the segments that the reason names, or else all that could have been the reason.

        None of them ran, so their order says nothing.
        """
        if self.cause is Cause.REFUSED:  # nobody refuses a call for a part that only looks
            acting = _select(segments, lambda segment: not shell_words.changes_nothing(segment))
            return acting or _select(segments, shell_words.is_core)
        # A reason may quote the whole call, and go on to say what to run instead.
        reason = _ADVICE.split(self.summary.replace(self.call.command, ""))[0]
        complaint = replace(self, summary=reason)
        by_subcommand = _select(segments, complaint._mentions_subcommand)
        told_apart = {segment.program for segment in by_subcommand.values()}
        named = _select(
            segments,
            lambda segment: (
                segment in by_subcommand.values()
                or complaint._mentions_argument(segment)
                or (segment.program not in told_apart and complaint._mentions_program(segment))
            ),
        )
        return named or _select(
            segments,
            lambda segment: shell_words.is_core(segment) or self._mentions_program(segment),
        )

    def mentions(self, word: str) -> bool:
        """Tell whether the error's summary has this word, other than as part of a longer name."""
        if self.summary.endswith(NO_MESSAGE):
            return False  # We wrote this summary ourselves, and it only quotes the call.
        word = word.removeprefix("./")
        if word.startswith("-"):
            word = word.partition("=")[0]
        if not word or word not in self.summary:
            return False
        return re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", self.summary) is not None

    def _mentions_program(self, segment: Segment) -> bool:
        """Tell whether the error names the segment's program or one of its launchers."""
        if self.cause is not Cause.NOT_FOUND and causes.is_exception(self.summary):
            return False  # `KeyError: 'forge'` quotes data, and is not signed by `forge`
        launchers = [word for word in segment.prefix if word.isalnum()]
        return any(self.mentions(base_name(word)) for word in [*launchers, segment.program])

    def _mentions_subcommand(self, segment: Segment) -> bool:
        """Tell whether the error has the last subcommand, as "Commit" for `git commit`."""
        _, *subcommands = call_inputs.aim_of(segment)
        return any(self.mentions(word) or self.mentions(word.title()) for word in subcommands[-1:])

    def _mentions_argument(self, segment: Segment) -> bool:
        """Tell whether the error quotes one of the segment's long flags, paths or output files."""
        arguments = [
            word
            for word in segment.words[1:]
            if word.startswith(("--", ".")) or shell_words.is_path(word)
        ]
        return any(map(self.mentions, arguments + segment.outputs))


def diagnose_error(run_event: RunEvent) -> Diagnosis:
    """Diagnose a call that returned an error."""
    assert isinstance(run_event.event, ToolResult)
    failure = FailedResult(clean(keep_ends(run_event.text)), run_event.event.was_denied)
    cause, summary = causes.diagnose(failure, call_inputs.describe_briefly(run_event.call))
    if first_error := _find_failed_substitution(failure.output, run_event.call.command, summary):
        cause, summary = causes.find_cause_in(first_error) or Cause.NONZERO_EXIT, first_error
    was_turned_down = failure.status is None and cause in _TURNED_DOWN
    return Diagnosis(run_event, cause, summary, failure.output, was_turned_down)


def _find_failed_substitution(output: str, command: str, summary: str) -> str:
    """Return the error of a `$(…)` that came before the summary, and so left a value empty."""
    if "$(" not in command and "`" not in command:
        return ""
    first_error = error_line.find(output, command)
    if first_error is None or not 0 <= output.find(first_error) < output.find(summary):
        return ""
    speaker = base_name(first_error.partition(":")[0])
    nested = (segment for segment in shell_words.commands(command) if segment.is_nested)
    return first_error if speaker in {base_name(segment.program) for segment in nested} else ""


def diagnose_output(run_event: RunEvent) -> Diagnosis | None:
    """Diagnose a command that exited 0 but printed an error. Return None if it printed none."""
    if not run_event.call.command:
        return None
    line = error_line.find(run_event.text, run_event.call.command)
    if line is None:
        return None
    output = clean(keep_ends(run_event.text))
    if causes.find_test_failure(causes.split_output(output)) is not None:
        cause = Cause.TEST_FAILURE
    else:
        cause = causes.find_cause_in(line) or Cause.OTHER
    return Diagnosis(run_event, cause, line, output)


def _select(
    segments: dict[int, Segment], is_wanted: Callable[[Segment], bool]
) -> dict[int, Segment]:
    """Return the segments that pass the test, under the same indexes."""
    return {index: segment for index, segment in segments.items() if is_wanted(segment)}
