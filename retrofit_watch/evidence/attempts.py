"""A call that has returned, with the steps that it came from and what it complained of."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from retrofit_watch.evidence.causes import NO_MESSAGE
from retrofit_watch.evidence.playbook import Match
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import ToolCall, ToolResult
from retrofit_watch.transcript.failures import Cause

_TURNED_DOWN = (Cause.REFUSED, Cause.PERMISSION_DENIED, Cause.BLOCKED_BY_HOOK, Cause.BLOCKED)
_MISSING_PROGRAM = re.compile(
    r"command not found|: not found$|is not recognized as|comando não encontrado"
)


@dataclass(frozen=True)
class Complaint:
    """Not masked: it is for the rules, and never leaves them."""

    cause: Cause
    summary: str
    output: str

    @property
    def is_of_a_missing_program(self) -> bool:
        return _MISSING_PROGRAM.search(self.summary) is not None

    @property
    def is_of_cd(self) -> bool:
        return re.search(r"\bcd:(?:\d+:)? ", self.summary) is not None

    def mentions(self, word: str) -> bool:
        """Whether the program's words hold this one. A summary of ours only quotes the call."""
        if self.cause is Cause.EMPTY_RESULT or self.summary.endswith(NO_MESSAGE):
            return False
        word = word.removeprefix("./")
        word = word.partition("=")[0] if word.startswith("-") else word
        if not word or word not in self.summary:
            return False
        return re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", self.summary) is not None


@dataclass(eq=False)
class Attempt:
    call: ToolCall
    result: ToolResult
    line: int  # the result's
    matches: list[Match] = field(default_factory=list)
    complaint: Complaint | None = None

    @property
    def segments(self) -> list[Segment]:
        return shell_words.commands(self.call.command) if self.call.command else []

    @property
    def has_passed(self) -> bool:
        """A pipe can hide a failure, and a background call has yet to finish."""
        return not (self.result.failed or self.complaint or self.call.in_background)

    @property
    def was_turned_down(self) -> bool:
        """Whether the call never ran, so that any part of it may be why."""
        has_run = not self.result.failed or self.result.text.startswith("Exit code")
        return not has_run and self.complaint is not None and self.complaint.cause in _TURNED_DOWN

    @property
    def suspected(self) -> list[Segment]:
        return [self.segments[number] for number in self.suspects]

    @cached_property
    def suspects(self) -> list[int]:
        """The segments that may have failed: those that the complaint names, or else any."""
        complaint, segments = self.complaint, dict(enumerate(self.segments))
        assert complaint

        def is_quoted(each: Segment) -> bool:
            telling = [w for w in each.words[1:] if w.startswith("--") or shell_words.is_path(w)]
            return any(map(complaint.mentions, [*telling, *each.outputs]))

        def is_speaker(each: Segment) -> bool:
            programs = [*(word for word in each.prefix if word.isalnum()), each.program]
            return any(complaint.mentions(paths.base_name(word)) for word in programs)

        speakers = [n for n, each in segments.items() if is_speaker(each)]
        quoted = [n for n in speakers or segments if is_quoted(segments[n])]
        if named := quoted or speakers:
            return named
        core = [n for n, each in segments.items() if shell_words.is_core(each)]
        if self.result.failed and core:  # the status is that of the last statement
            return [n for n in core if segments[n].statement == segments[core[-1]].statement]
        return core
