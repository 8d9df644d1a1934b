"""A moment: one event, with what was loaded at the time and what came next. Finders read these."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from retrofit_watch.runs import call_inputs, skill_task
from retrofit_watch.runs.card import (
    MAX_TEXT,
    Card,
    CardKind,
    CardOrigin,
    Fix,
    FixKind,
    Reason,
    fingerprint,
)
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import (
    MASK,
    MAX_MASKED_CHARS,
    clean,
    clip,
    from_session,
    line_from_session,
    one_line,
    safe_line,
)
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import (
    Event,
    EventExcerpt,
    Interrupt,
    Prompt,
    SlashCommand,
    TaskEnd,
    ToolCall,
    ToolResult,
)
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.transcript.files import name_of

NO_CALL = ToolCall({}, {})


@dataclass(frozen=True)
class SkillContext:
    """What the agent has in front of it, from one load to the next."""

    session: Session
    file: str
    source: Source  # what was loaded last, a command or an agent too
    skill: Skill
    files_in_context: tuple[LoadedFile, ...]  # of every skill that is loaded, the latest first
    counted_for: Source = NOTHING  # by the hook, which knows no command or agent

    @property
    def own_files(self) -> list[LoadedFile]:
        return [
            loaded_file
            for loaded_file in self.files_in_context
            if loaded_file.run.source == self.source
        ]


@dataclass(eq=False)
class RunEvent:
    event: Event  # for a call, its result
    signal: str | None  # what the hook counts it as
    line: int
    context: SkillContext
    distance: float  # as `Task` has it
    has_begun: bool
    is_copy: bool
    call: ToolCall = NO_CALL
    called_at: int = 0  # the line
    matches: Sequence[StepMatch] = ()  # the steps that the call came from
    reached: Sequence[StepMatch] = ()  # those, and the steps that give its paths or its tool
    is_an_answer: bool = False  # a prompt that follows an interrupt or a refusal
    is_a_follow_up: bool = False  # the user's first request after the skill
    retried_for: str = ""  # of a later prompt of a headless phase: its lines that are new
    kit: Run | None = None  # of the kit whose program it calls, in a way that no step gives
    calls: int = 0  # of its file, so far
    waited: float = 0  # seconds, for the user, so far
    next: RunEvent | None = None

    @property
    def text(self) -> str:
        """The output, or the words."""
        return getattr(self.event, "text", "")

    @property
    def is_the_users(self) -> bool:
        is_typed = type(self.event) in (Prompt, SlashCommand, Interrupt)
        return is_typed or self.call.tool == "AskUserQuestion"

    def alone(self, text: str) -> RunEvent:
        """A copy with this text, which holds on to neither its record nor the later moments."""
        return replace(self, event=EventExcerpt(self.event, text), next=None)

    @property
    def goes_on(self) -> bool:
        """Whether the call is in the background, so that this result says nothing of its end."""
        result = self.event
        if type(result) is not ToolResult or result.failed or not self.call.command:
            return False
        return self.call.in_background or bool(result.task_id)

    @property
    def has_passed(self) -> bool:
        if type(self.event) is TaskEnd:
            return self.event.has_passed
        return not (self.signal or self.goes_on)

    def waited_for(self, match: StepMatch) -> bool:
        """Whether the shell saw the end of these steps, unlike those before a `&`."""
        segments = self.segments if "&" in self.call.command else []
        is_detached = any(each.is_detached for n, each in enumerate(segments) if n in match.fits)
        return not is_detached or any(each.program == "wait" for each in segments)

    @property
    def later(self) -> Iterator[RunEvent]:
        """The next few of the same file."""
        run_event = self.next
        while run_event:
            yield run_event
            run_event = run_event.next

    @property
    def segments(self) -> list[Segment]:
        return shell_words.commands(self.call.command) if self.call.command else []

    @property
    def is_in_task(self) -> bool:
        return bool(self.context.source) and self.distance <= skill_task.MAX_CALLS

    @property
    def is_close(self) -> bool:
        """Whether the agent has only just come from the skill."""
        return self.distance <= skill_task.CLOSE_CALLS

    @property
    def had_no_other_task(self) -> bool:
        """However long the skill's has taken, the user has asked for nothing else."""
        return bool(self.context.source) and self.distance < math.inf

    def fixed_by(self, later: RunEvent, how: FixKind, is_probable: bool = False) -> Fix:
        start, end = (times.seconds(each.event.timestamp) - each.waited for each in (self, later))
        seconds = max(0, end - start) if self.event.timestamp else 0
        calls = max(1, later.calls - self.calls)
        return Fix(
            later.line, call_inputs.masked(later.call), how, is_probable, calls, round(seconds, 3)
        )

    def card(
        self,
        kind: CardKind,
        cause: Cause,
        text: str,
        why: StepMatch | Reason,
        summary: str = "",
        *,
        fix: Fix | None = None,
        quote: str = "",
        noise: bool = False,
        finder: CardOrigin = CardOrigin.RULES,
    ) -> Card:
        """The one place where a card is built, and so where its texts are masked."""
        context, call, match = self.context, self.call, why if isinstance(why, StepMatch) else None
        masked = from_session(text, MAX_MASKED_CHARS)
        line = line_from_session(summary) if summary else one_line(masked[:MAX_TEXT])
        # A line can be a secret only because of the lines before it, as in a private key.
        if masked != text and summary in text and line[:60] not in " ".join(masked.split()):
            line = MASK
        run = (
            match.loaded_file.run if match else (self.kit if why is Reason.KIT else None) or context
        )
        files_in_context = (*([match.loaded_file] if match else ()), *context.files_in_context)
        main = (e for e in files_in_context if e.run.source == run.source and e.is_entry)
        command = call_inputs.masked(call) if call is not NO_CALL else ""
        return Card(
            session=context.session.id,
            record=self._record(kind),
            file=context.file,
            line=self.line,
            at=times.seconds(self.event.timestamp) or context.session.touched,
            skill=run.skill,
            owner=run.source,
            source=context.counted_for or context.source,
            version=next((each.version.id for each in main if each.is_whole), ""),
            finder=finder,
            kind=kind,
            cause=cause,
            reason=why if isinstance(why, Reason) else why.reason,
            summary=line,
            text=clip(masked, MAX_TEXT),
            fingerprint=fingerprint(run.skill, cause, line, call.tool, command),
            tool=safe_line(call.tool),
            input=command,
            quote=line_from_session(quote),
            blame=match.blame if match else None,
            fix=fix,
            noise=noise,
            is_copy=self.is_copy,
        )

    def _record(self, kind: CardKind) -> str:
        """A record with no id goes by its place."""
        session, file = self.context.session, self.context.file
        if uuid := self.event.uuid:
            return one_line(clean(f"{uuid} {kind.value if self.call is NO_CALL else self.call.id}"))
        return f"{session.id}/{name_of(file, session.transcript)}:{self.line}"
