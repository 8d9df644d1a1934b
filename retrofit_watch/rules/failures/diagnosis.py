"""What a call complained of, and which part of it did. Not masked: it never leaves the rules."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from retrofit_watch.rules.failures import causes, error_line
from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import NO_MESSAGE
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import clean, ends
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import ToolCall, ToolResult
from retrofit_watch.transcript.failures import Cause, FailedResult

_TURNED_DOWN = (Cause.REFUSED, Cause.PERMISSION_DENIED, Cause.BLOCKED_BY_HOOK, Cause.BLOCKED)
_SHELL_SAYS = re.compile(
    r"(?:\(eval\)|[\w/]*sh)(?:: eval|: -c|:[a-z]+)?:(?: line)? ?(\d{1,4}): (.*)"
)
_MISSING_PROGRAM = re.compile(
    r"command not found|: not found$|is not recognized as|comando não encontrado"
)


@dataclass(eq=False)
class Diagnosis:
    run_event: RunEvent
    cause: Cause
    summary: str
    output: str
    was_turned_down: bool = False  # the call never ran, so any part of it may be why

    @property
    def call(self) -> ToolCall:
        return self.run_event.call

    @property
    def is_of_a_missing_program(self) -> bool:
        return _MISSING_PROGRAM.search(self.summary) is not None

    @property
    def is_of_cd(self) -> bool:
        """After a `cd` that failed, nothing ran."""
        return re.search(r"\bcd:(?:\d+:)? ", self.summary) is not None

    @cached_property
    def line_named(self) -> range:
        """Where the line that the shell names is in a command of several; empty with none."""
        said, lines = _SHELL_SAYS.match(self.summary), self.call.command.split("\n")
        index = int(said[1]) - 1 if said and lines[1:] else -1
        if not (said and 0 <= index < len(lines)):
            return range(0)
        # The client wraps the command, so the number is wrong if it speaks of another line's words.
        quoted = [each for each in said[2].split(": ") if each and each in self.call.command]
        if quoted and not any(each in lines[index] for each in quoted):
            return range(0)
        start = sum(len(each) + 1 for each in lines[:index])
        return range(start, start + len(lines[index]))

    @cached_property
    def suspects(self) -> dict[int, Segment]:
        """The segments that may have failed, by their place: those that it names, or else any."""

        def speaks(each: Segment) -> bool:
            programs = [*(word for word in each.prefix if word.isalnum()), each.program]
            return any(self.mentions(base_name(word)) for word in programs)

        def is_quoted(each: Segment) -> bool:
            telling = [w for w in each.words[1:] if w.startswith("--") or shell_words.is_path(w)]
            return any(map(self.mentions, [*telling, *each.outputs]))

        segments = dict(enumerate(self.run_event.segments))
        if self.line_named:
            return {n: each for n, each in segments.items() if each.start in self.line_named}
        speakers = {n: each for n, each in segments.items() if speaks(each)}
        quoted = {n: each for n, each in (speakers or segments).items() if is_quoted(each)}
        core = {n: each for n, each in segments.items() if shell_words.is_core(each)}
        if not self.run_event.has_passed and core:  # the status is that of the last statement
            last = core[max(core)].statement
            core = {n: each for n, each in core.items() if each.statement == last}
        return quoted or speakers or core

    def mentions(self, word: str) -> bool:
        """Whether the program's words hold this one. A summary of ours only quotes the call."""
        if self.summary.endswith(NO_MESSAGE):
            return False
        word = word.removeprefix("./")
        word = word.partition("=")[0] if word.startswith("-") else word
        if not word or word not in self.summary:
            return False
        return re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", self.summary) is not None


def of_error(run_event: RunEvent) -> Diagnosis:
    assert isinstance(run_event.event, ToolResult)
    failure = FailedResult(clean(ends(run_event.text)), run_event.event.was_denied)
    cause, summary = causes.diagnose(failure, call_inputs.brief(run_event.call))
    was_turned_down = failure.status is None and cause in _TURNED_DOWN
    return Diagnosis(run_event, cause, summary, failure.output, was_turned_down)


def in_output(run_event: RunEvent) -> Diagnosis | None:
    """That of a command which exited 0."""
    line = (
        error_line.find(run_event.text, run_event.call.command) if run_event.call.command else None
    )
    if line is None:
        return None
    output = clean(ends(run_event.text))
    is_of_tests = causes.failed_tests(causes.lines_of(output)) is not None
    cause = Cause.TEST_FAILURE if is_of_tests else causes.symptom_in(line)
    return Diagnosis(run_event, cause or Cause.OTHER, line, output)
