"""Follows one file of a session: which skill is at work, and the moment that each event makes."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from retrofit_watch.runs import loaded_files, skill_task, step_matching, user_requests
from retrofit_watch.runs.commands_and_agents import CommandAndAgentFinder
from retrofit_watch.runs.cost_meter import WorkClock
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.opened_skills import OpenedSkills
from retrofit_watch.runs.run_events import NO_CALL, RunEvent, SkillContext
from retrofit_watch.runs.run_tracker import NO_SKILL, RunTracker, note_passing
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.runs.skill_task import SkillTask
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.signals.tracker import INTERRUPT, NARRATION, TOOL_ERROR
from retrofit_watch.skills.source import KIT, NOTHING, Source
from retrofit_watch.system.paths import base_name
from retrofit_watch.transcript.events import (
    AssistantEvent,
    Event,
    Interrupt,
    LoadFailure,
    Notice,
    Prompt,
    Reply,
    SkillText,
    SlashCommand,
    TaskEnd,
    ToolCall,
    ToolResult,
)
from retrofit_watch.transcript.extras import (
    AgentSetting,
    AgentStart,
    ExtraEvent,
    InjectedText,
    SystemPrompt,
    Thought,
)
from retrofit_watch.transcript.failures import Cause, FailedResult

MAX_PAGES = 200


class SubagentStart(NamedTuple):
    """How things stood when a call started a subagent."""

    own: Source  # the command or the agent at work
    is_in_task: bool
    cwd: str
    files_in_context: tuple[LoadedFile, ...] = ()
    run: Run | None = None  # a later load of its skill may be of another version


class Follower:
    """Of the main transcript, or of a subagent's."""

    def __init__(
        self,
        session: Session,
        walk: SessionWalker,
        loads: RunTracker,
        files_in_context: list[LoadedFile],
        spawn: SubagentStart,
        spawns: dict[str, SubagentStart],
        by_name: CommandAndAgentFinder,
    ) -> None:
        self.reader, self._tracker, self._loads = walk.reader, walk.tracker, loads
        self._by_name, self._is_main = by_name, self.reader.path == session.transcript
        self.agent = NOTHING  # the one that is the whole session
        self.context = SkillContext(
            session, self.reader.path, NOTHING, NO_SKILL, tuple(files_in_context)
        )
        self.own, self._is_paid_for, self.cwd = spawn.own, spawn.is_in_task, spawn.cwd
        self.clock = WorkClock(loads.meter)
        self._task, self._spawns = SkillTask(), spawns
        self._calls: dict[str, tuple[ToolCall, int]] = {}  # awaiting a result, each with its line
        self._args: dict[str, str] = {}  # by the id of the Skill call; a typed command has none
        self._launched: dict[str, str] = {}  # the names that may be commands', by the same ids
        self._in_background: dict[str, RunEvent] = {}  # by the call's id, and by the task's
        self._opened = OpenedSkills(loads)
        self._typed = self._first_prompt = ""
        self._is_typed_for = False  # the user has typed a command, and the agent has yet to speak
        self._is_stopped = False  # by the user, who has yet to say why
        self._has_worked = False  # the agent has said or done something
        self._load_count = self._results = 0
        self._set_scene()

    def see(self, event: Event, signal: str | None) -> RunEvent | None:
        self.clock.tick(event.timestamp, self._ends_a_wait(event))
        has_loaded = self._load_count != self._tracker.loads or type(event) is SkillText
        if has_loaded:
            self._load(event)
        if signal:
            self._loads.counted(self.context.source, event, self._tracker.in_copy)
        if isinstance(event, (AssistantEvent, SlashCommand)):
            self._is_stopped, self._is_typed_for = False, type(event) is SlashCommand
        elif signal == INTERRUPT or (signal == TOOL_ERROR and _is_a_bare_refusal(event)):
            self._is_stopped = True
        self._has_worked |= isinstance(event, AssistantEvent)
        run_event = None
        if type(event) is ToolCall:
            self._called(event)
        elif type(event) is ToolResult:
            run_event = self._returned(event, signal)
            self._launch(event.call_id, "" if event.failed else run_event.call.skill, has_loaded)
        elif type(event) is TaskEnd:
            run_event = self._ended(event)
        elif type(event) is Reply and event.text.strip():
            self._task.replied(event.text)
            run_event = self._moment(event, signal)
        elif type(event) is Prompt:
            run_event = self._prompted(event, signal)
        elif type(event) is SlashCommand:
            self._typed, self._args[""] = event.name, event.args
            self._launch("", event.name, has_loaded)
            self._task.commanded(has_loaded)
            run_event = self._moment(event, signal)
        elif type(event) is Interrupt and signal:
            run_event = self._moment(event, signal)
        elif type(event) is LoadFailure:
            run_event = self._moment(event, signal)
            run_event.matches = self._failed_load(self._typed, event, event.text)
        if self._task.distance > skill_task.MAX_CALLS:
            self._go_back_to_agent()
        self._charge(event)
        if run_event and type(event) is not SlashCommand:
            self._note_task(run_event)
        return run_event

    def see_extra(self, event: ExtraEvent) -> None:
        if type(event) is Thought:
            self.clock.tick(event.timestamp, event.copied or event.marks_a_resume)
        elif type(event) is InjectedText and (name := self._launched.get(event.call_id)):
            if file := self._by_name.command(name, event):
                del self._launched[event.call_id]
                args, was_typed = self._args.get(event.call_id, ""), not event.call_id
                self._define(self._loads.add_text(file, event.text, event, args, was_typed))
            elif event.call_id and not self._is_known_by_name_alone:
                self._is_paid_for = False  # one of the client's own skills has loaded
        elif type(event) is AgentStart and event.name:
            if found := self._by_name.subagent(event.name, self.cwd):
                self._define(self._loads.add_agent(*found))
        elif type(event) is AgentSetting and self._is_main:
            self._start_agent(self._by_name.agent_named(event.name))
        elif type(event) is SystemPrompt and event.text and self._is_main:
            self._start_agent(self._by_name.agent_prompted(event))
        self._charge(event)

    @property
    def _is_known_by_name_alone(self) -> bool:
        """Whether the hook's latest load is a kit or a plugin's command, whose text may follow."""
        return bool(self._tracker.current) and not self._tracker.current.path

    @property
    def _is_with_agent(self) -> bool:
        return bool(self.agent) and self.context.source == self.agent

    @property
    def _is_in_task(self) -> bool:
        return self._is_with_agent or (self._is_paid_for and self._task.is_on)

    def _start_agent(self, found: tuple[Source, SystemPrompt] | None) -> None:
        if found:
            loaded_file = self._loads.add_agent(*found)
            self.agent, loaded_file.run.was_typed = loaded_file.run.source, True
            self._define(loaded_file)

    def _go_back_to_agent(self) -> None:
        """End the task of any skill that the session's agent has loaded."""
        if self.agent and not self._is_with_agent:
            self.own = self.agent
            self._set_scene()

    def _ends_a_wait(self, event: Event) -> bool:
        if type(event) is ToolResult:
            was_refused = event.failed and _failure_in(event).cause is Cause.REFUSED
            call, _ = self._calls.get(event.call_id, (NO_CALL, 0))
            return was_refused or call.asks_the_user or self.clock.is_too_late_for(call, event)
        if isinstance(event, AssistantEvent):
            return self._tracker.in_copy
        return isinstance(event, (SlashCommand, Notice)) or (
            type(event) is Prompt and not event.mid_turn
        )

    def _note_task(self, run_event: RunEvent) -> None:
        """Move the end of the skill's task to this moment, unless the user has begun another."""
        is_trouble = run_event.signal not in (None, NARRATION) and run_event.had_no_other_task
        is_a_step = any(each.is_distinctive for each in run_event.matches)
        if self._is_with_agent or self._task.is_uninterrupted or is_trouble or is_a_step:
            ends, source = self._loads.last_events, run_event.context.source
            ends[source] = max(ends.get(source, ""), run_event.event.timestamp)

    def _charge(self, event: Event) -> None:
        """To the skill whose task this is, if any."""
        run = self._loads.latest(self.context.source) if self._is_in_task else None
        if isinstance(event, AssistantEvent):
            run = None if event.copied else run
            self._loads.meter.request(event, run)
        self.clock.follow(run)

    def _called(self, call: ToolCall) -> None:
        self._task.called()
        self._calls[call.id] = call, self.reader.line
        if call.tool == "Skill":
            self._args[call.id] = call.skill_args
        if call.starts_agent or call.tool == "Skill":
            run, files_in_context = (
                self._loads.latest(self.context.source),
                self.context.files_in_context,
            )
            self._spawns[call.id] = SubagentStart(
                self.own, self._is_in_task, call.cwd, files_in_context, run
            )

    def _prompted(self, prompt: Prompt, signal: str | None) -> RunEvent:
        is_a_retry = self._is_a_retry(prompt)
        if is_a_retry:
            self._go_back_to_agent()
            self._task.retried()
        run_event = self._moment(prompt, signal)
        run_event.is_an_answer, self._is_stopped = self._is_stopped, False
        run_event.retried_for = (
            user_requests.news_in(prompt.text, self._first_prompt) if is_a_retry else ""
        )
        self._first_prompt = self._first_prompt or prompt.text
        self.cwd = prompt.cwd or self.cwd
        if self.agent:  # its retry is a run, even if that makes no call
            self._loads.take_up(self.agent, prompt)
        sets_the_agents_task = self._is_with_agent and not self._has_worked
        if not (prompt.mid_turn or is_a_retry or sets_the_agents_task):
            is_fresh = self.context.source and not run_event.is_an_answer
            run_event.is_a_follow_up = bool(is_fresh) and self._task.is_followed_up_by(prompt.text)
            self._task.prompted(prompt.text)
        return run_event

    def _is_a_retry(self, prompt: Prompt) -> bool:
        """Tell a runner's later prompt from that of a person, who can use a headless client too."""
        source = self.context.source
        is_a_phase = self.agent or source.kit or (source and self._loads.is_a_fork)
        return bool(is_a_phase) and self._has_worked and prompt.is_headless and not prompt.mid_turn

    def _moment(self, event: Event, signal: str | None) -> RunEvent:
        distance, has_begun = self._task.distance, self._task.has_begun
        if self._is_with_agent:  # whose task lasts as long as the session
            distance = min(distance, skill_task.MAX_CALLS)
        line, is_copy = self.reader.line, self._tracker.in_copy
        run_event = RunEvent(event, signal, line, self.context, distance, has_begun, is_copy)
        run_event.calls, run_event.waited = self._results, self.clock.waited
        return run_event

    def _launch(self, call_id: str, name: str, has_loaded: bool) -> None:
        """Await a command's text, unless the name is a loaded skill's."""
        if name and (not has_loaded or self._is_known_by_name_alone):
            self._launched[call_id] = name
        elif name:
            self._launched.pop(call_id, None)

    def _load(self, event: Event) -> None:
        self._load_count = self._tracker.loads
        if type(event) is ToolCall and (self.agent or self.own):
            # The hook counts for a kit from here on, but its caller is still at work.
            self.own = self.context.source
            self._task.distance = 0
            self._set_scene()
            return
        self.own, self._is_paid_for = NOTHING, True
        if type(event) is SkillText:  # it is a load even if another skill stays current
            self._launched.pop(event.call_id, None)
            args, was_typed = self._args.get(event.call_id, ""), self._is_typed_for
            source = Source.of_skill(event.folder)
            self._set_scene(self._loads.add_text(source, event.text, event, args, was_typed))
        else:
            self._loads.add_name(self._tracker.current, event, type(event) is SlashCommand)
            self._set_scene()
        self._task.loaded()

    def _define(self, loaded_file: LoadedFile) -> None:
        self.own, self._is_paid_for = loaded_file.run.source, True
        self._task.loaded()
        self._set_scene(loaded_file)

    def _set_scene(self, new: LoadedFile | None = None) -> None:
        context, counted_for, files_in_context = (
            self.context,
            self._tracker.current,
            self.context.files_in_context,
        )
        if new:
            others = (
                e for e in files_in_context if (e.run.source, e.name) != (new.run.source, new.name)
            )
            files_in_context = (new, *others)[:MAX_PAGES]
        source = self.own or counted_for
        skill = self._loads.skill_of(source) if source else NO_SKILL
        self.context = SkillContext(
            context.session, context.file, source, skill, files_in_context, counted_for
        )

    def _returned(self, result: ToolResult, signal: str | None) -> RunEvent:
        call, line = self._calls.pop(result.call_id, (NO_CALL, 0))
        self._results += 1
        if call.id in self._spawns:
            self._spawns[result.agent_id] = self._spawns[call.id]
        if followed := self._opened.followed_by(call, self.context.files_in_context):
            self._loads.followed(followed)
            self._set_scene(followed)
        matches, reached = self._follow(call, result) if self.context.files_in_context else ([], [])
        self._opened.note(call, result, self.context.files_in_context)
        run_event = self._moment(result, signal)
        if result.failed and call.skill:
            matches = self._failed_load(call.skill, result, result.text)
        run_event.call, run_event.called_at, run_event.matches, run_event.reached = (
            call,
            line,
            matches,
            reached,
        )
        run_event.kit = self._kit_called(run_event)
        if run_event.goes_on:
            started = replace(
                run_event
            )  # not linked to the moments after it, which would all be kept
            self._in_background.update(dict.fromkeys([result.task_id or call.id, call.id], started))
        return self._with_outcome(run_event)

    def _kit_called(self, run_event: RunEvent) -> Run | None:
        """Return the kit's run, unless the call came from a step or does not run its program."""
        kit = self._tracker.current
        if kit.kind != KIT:
            return None
        calls = {n for n, e in enumerate(run_event.segments) if base_name(e.program) == kit.owner}
        if self.context.source != kit:
            calls.difference_update(*(match.fits for match in run_event.matches))
        return self._loads.kit_called(kit, run_event.event, run_event.is_copy) if calls else None

    def _ended(self, end: TaskEnd) -> RunEvent | None:
        """The moment of its call over again, now with an outcome."""
        started = self._in_background.get(end.task_id) or self._in_background.get(end.call_id)
        if started is None:
            return None
        line, is_copy = self.reader.line, self._tracker.in_copy
        return self._with_outcome(replace(started, event=end, line=line, is_copy=is_copy))

    def _with_outcome(self, run_event: RunEvent) -> RunEvent:
        if run_event.has_passed:
            note_passing(each for each in run_event.reached if run_event.waited_for(each))
            if not run_event.is_copy:
                self._loads.passed((self.reader.path, run_event.line), run_event.call)
        elif run_event.signal and run_event.reached:
            self._loads.stopped[self.reader.path, run_event.line] = run_event.reached
        return run_event

    def _follow(
        self, call: ToolCall, result: ToolResult
    ) -> tuple[list[StepMatch], list[StepMatch]]:
        """The steps that the call came from and reached. Notes any file of a skill that it read."""
        files_in_context = self.context.files_in_context
        matches = step_matching.of_command(files_in_context, call) if call.command else []
        reached = (
            []
            if self._tracker.in_copy
            else [*matches, *step_matching.of_things(files_in_context, call)]
        )
        for match in reached:
            match.loaded_file.reached.update(match.step.span if match.step else ())
        read = None if result.failed else loaded_files.shown_by(call, result, files_in_context)
        if read:
            self._loads.files_in_context.append(read)
            self._set_scene(read)
        if read or any(each.is_distinctive and each.loaded_file.was_loaded for each in matches):
            self._task.distance = 0
        return matches, reached

    def _failed_load(self, name: str, event: Event, error: str) -> list[StepMatch]:
        command, _ = FailedResult(error).failed_at_load
        match = self._loads.add_failed(name, event, command) if command else None
        return [match] if match else []


def _failure_in(event: Event) -> FailedResult:
    return FailedResult(event.text[:2000] if type(event) is ToolResult else "")


def _is_a_bare_refusal(event: Event) -> bool:
    failure = _failure_in(event)
    return failure.cause is Cause.REFUSED and not failure.users_words
