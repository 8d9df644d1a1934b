"""Defines what the rules read: an event, with what was loaded at the time and what came next."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from retrofit_watch.runs import skill_task
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment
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

NO_CALL = ToolCall({}, {})


@dataclass(frozen=True)
class SkillContext:
    """What the agent has in front of it, from one load to the next."""

    session: Session
    file: str  # the transcript, or a subagent's file
    source: Source  # the skill, command or agent that was loaded last
    skill: Skill
    loaded_files: tuple[LoadedFile, ...]  # of every skill that is loaded, the latest first
    counted_for: Source = NOTHING  # by the hook, which knows no command or agent

    @property
    def own_files(self) -> list[LoadedFile]:
        """The loaded files of the skill that was loaded last."""
        return [each for each in self.loaded_files if each.run.source == self.source]


@dataclass(eq=False)
class RunEvent:
    event: Event  # for a call, its result
    signal: str | None  # what the hook counts it as
    line: int
    context: SkillContext
    distance: float  # the calls since the last contact with the skill; see `SkillTask`
    has_begun: bool  # the agent has done or said something since the load
    is_copy: bool  # a fork copied it from another session
    calls: int  # that have ended in its file so far
    waited: float  # the seconds that its file has waited for the user so far

    # Of a call.
    call: ToolCall = NO_CALL
    called_at: int = 0  # the line
    matches: Sequence[StepMatch] = ()  # the steps that gave its command
    reached: Sequence[StepMatch] = ()  # those, and the steps that give its paths or its tool
    kit: Run | None = None  # of the kit whose program it calls, in a way that no step gives

    # Of any event in a watched repo.
    instructions: SkillContext | None = None  # the repo's instructions, as if they were the skill
    instruction_matches: Sequence[StepMatch] = ()  # their steps that gave a call's command

    # Of a prompt.
    is_an_answer: bool = False  # it follows an interrupt or a refusal
    is_a_follow_up: bool = False  # it is the user's first request after the skill
    retried_for: str = ""  # its new lines, if a runner sent it to retry a headless phase

    next: RunEvent | None = None

    @property
    def text(self) -> str:
        """A call's output, or the words that were said."""
        return getattr(self.event, "text", "")

    @property
    def is_the_users(self) -> bool:
        """Whether the user typed it, or answered the agent's question with it."""
        return type(self.event) in (Prompt, SlashCommand, Interrupt) or self.call.asks_a_question

    def detached(self, text: str) -> RunEvent:
        """Return a copy with this text that holds on to neither the record nor later events."""
        return replace(self, event=EventExcerpt(self.event, text), next=None)

    @property
    def is_in_background(self) -> bool:
        """Whether the call goes on in the background, so its result says nothing of its end."""
        result = self.event
        if not self.call.command or type(result) is not ToolResult or result.failed:
            return False
        return self.call.in_background or bool(result.task_id)

    @property
    def has_passed(self) -> bool:
        if type(self.event) is TaskEnd:
            return self.event.has_passed
        return not (self.signal or self.is_in_background)

    def shell_waited_for(self, match: StepMatch) -> bool:
        """Tell whether the shell saw the end of a step's commands, unlike those before a `&`."""
        if "&" not in self.call.command:
            return True
        segments = self.segments
        is_detached = any(segments[number].is_detached for number in match.fits)
        return not is_detached or any(each.program == "wait" for each in segments)

    @property
    def later(self) -> Iterator[RunEvent]:
        """The next few events of the same file."""
        run_event = self.next
        while run_event:
            yield run_event
            run_event = run_event.next

    @property
    def segments(self) -> list[Segment]:
        """The simple commands of a shell call."""
        return shell_words.commands(self.call.command) if self.call.command else []

    @property
    def is_in_task(self) -> bool:
        """Whether the agent is still at the skill's own task."""
        return self.distance <= skill_task.MAX_CALLS and bool(self.context.source)

    @property
    def is_close(self) -> bool:
        """Whether the agent has only just come from the skill."""
        return self.distance <= skill_task.CLOSE_CALLS

    @property
    def had_no_other_task(self) -> bool:
        """Whether the user has asked for nothing else, however long the skill's task has taken."""
        return bool(self.context.source) and self.distance < math.inf
