"""Turns the events of one transcript file, the main one or a subagent's, into run events."""

from __future__ import annotations

from retrofit_watch.runs import skill_task
from retrofit_watch.runs.active_skill import TYPED, ActiveSkill, InheritedState
from retrofit_watch.runs.cost_meter import WorkClock
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.runs.tool_calls import CallTracker
from retrofit_watch.runs.user_turns import UserTurns
from retrofit_watch.signals.tracker import INTERRUPT, NARRATION, SignalTracker
from retrofit_watch.transcript.events import (
    AssistantEvent,
    Event,
    Interrupt,
    LoadFailure,
    Notice,
    Prompt,
    Reply,
    SlashCommand,
    TaskEnd,
    ToolCall,
    ToolResult,
)
from retrofit_watch.transcript.extra_events import ExtraEvent, Thought
from retrofit_watch.transcript.failures import Cause, FailedResult


class FileTracker:
    """Hands each event to the trackers of the active skill, the calls, the turns and the cost."""

    def __init__(
        self,
        active: ActiveSkill,
        signals: SignalTracker,
        runs: RunTracker,
        subagent_states: dict[str, InheritedState],
    ) -> None:
        """Set up the trackers. They fill `subagent_states`, by call id and by agent id."""
        self.active = active
        self.clock = WorkClock(runs.meter)
        self._signals = signals
        self._runs = runs
        self._subagent_states = subagent_states
        self._calls = CallTracker(active, signals, runs)
        self._turns = UserTurns(active, runs)
        self._last_typed_command = ""

    def track(self, event: Event, signal: str | None, line: int) -> RunEvent | None:
        """Take in the next event. Return its run event, if a rule or a review could use one."""
        has_loaded = self.active.note_load(event, self._turns.has_typed_a_command)
        if signal:
            self._runs.note_work(self.active.context.source, event, self._signals.in_copy)
        if type(event) is ToolResult:
            run_event: RunEvent | None = self._track_result(event, signal, line, has_loaded)
        elif isinstance(event, AssistantEvent):
            run_event = self._track_assistant(event, signal, line)
        else:
            run_event = self._track_other(event, signal, line, has_loaded)
        if self.active.task.distance > skill_task.MAX_CALLS:
            self.active.return_to_session_agent()
        self._charge(event)
        if run_event and type(event) is not SlashCommand:
            self._extend_task(run_event)
        return run_event

    def track_extra(self, event: ExtraEvent) -> None:
        """Take in an event that the hook has no use for, such as a thought or a command's text."""
        if type(event) is Thought:
            self.clock.tick(event.timestamp, event.copied or event.marks_a_resume)
        else:
            self.active.note_extra(event)
        self._charge(event)

    def _track_assistant(
        self, event: AssistantEvent, signal: str | None, line: int
    ) -> RunEvent | None:
        """Take in a call or a reply. A call's run event waits for its result."""
        active = self.active
        self.clock.tick(event.timestamp, ends_a_wait=self._signals.in_copy)
        self._turns.agent_worked()
        if type(event) is ToolCall:
            active.task.note_call()
            self._calls.note_call(event, line)
            if event.asks_for_a_skill:
                active.note_arguments(event.id, event.skill_args)
            if event.starts_agent or event.asks_for_a_skill:
                self._subagent_states[event.id] = active.state_for_subagent(event)
        elif type(event) is Reply and event.text.strip():
            active.task.note_reply(event.text)
            return self._run_event(event, signal, line)
        return None

    def _track_result(
        self, result: ToolResult, signal: str | None, line: int, has_loaded: bool
    ) -> RunEvent:
        call, call_line = self._calls.take_call(result)
        failure = FailedResult(result.text[:2000]) if result.failed else None
        was_refused = failure is not None and failure.cause is Cause.REFUSED
        has_waited = was_refused or call.asks_the_user or self.clock.is_too_late_for(call, result)
        self.clock.tick(result.timestamp, has_waited)
        if failure and was_refused and not failure.users_words:
            self._turns.user_stopped_the_agent()
        if call.id in self._subagent_states:
            self._subagent_states[result.agent_id] = self._subagent_states[call.id]
        matches, reached = self._calls.match_steps(call, result)
        run_event = self._run_event(result, signal, line)
        run_event.call, run_event.called_at = call, call_line
        run_event.matches, run_event.reached = matches, reached
        self._calls.note_result(run_event, result)
        if call.skill and not result.failed:
            self.active.await_command(result.call_id, call.skill, has_loaded)
        return run_event

    def _track_other(
        self, event: Event, signal: str | None, line: int, has_loaded: bool
    ) -> RunEvent | None:
        """Take in what the user did, or a notice of the client's."""
        active = self.active
        is_a_new_prompt = type(event) is Prompt and not event.mid_turn
        self.clock.tick(
            event.timestamp, is_a_new_prompt or isinstance(event, (SlashCommand, Notice))
        )
        if type(event) is Prompt:
            return self._track_prompt(event, signal, line)
        if type(event) is TaskEnd:
            return self._calls.note_task_end(event, line)
        if type(event) is SlashCommand:
            self._last_typed_command = event.name
            self._turns.user_typed_a_command()
            active.note_arguments(TYPED, event.args)
            active.await_command(TYPED, event.name, has_loaded)
            active.task.note_command(has_loaded)
            return self._run_event(event, signal, line)
        if type(event) is Interrupt and signal == INTERRUPT:
            self._turns.user_stopped_the_agent()
            return self._run_event(event, signal, line)
        if type(event) is LoadFailure:
            run_event = self._run_event(event, signal, line)
            run_event.matches = self._runs.start_failed_load(self._last_typed_command, event)
            return run_event
        return None

    def _track_prompt(self, prompt: Prompt, signal: str | None, line: int) -> RunEvent:
        is_a_retry = self._turns.is_a_retry(prompt)
        if is_a_retry:
            self.active.return_to_session_agent()
            self.active.task.note_retry()
        run_event = self._run_event(prompt, signal, line)
        self._turns.note_prompt(prompt, run_event, is_a_retry)
        return run_event

    def _run_event(self, event: Event, signal: str | None, line: int) -> RunEvent:
        """Wrap an event with the present state of the file."""
        active = self.active
        return RunEvent(
            event,
            signal,
            line,
            active.context,
            active.distance(),
            active.task.has_begun,
            self._signals.in_copy,
            self._calls.results_seen,
            self.clock.waited,
        )

    def _charge(self, event: Event) -> None:
        """Give the event's tokens and time to the run whose task this is, if there is one."""
        run = self._runs.latest(self.active.context.source) if self.active.is_in_task else None
        if isinstance(event, AssistantEvent):
            if event.copied:
                run = None
            self._runs.meter.note_request(event, run)
        self.clock.work_for(run)

    def _extend_task(self, run_event: RunEvent) -> None:
        """Move the end of the skill's task to this event, unless the user has begun another."""
        if (
            self.active.task.is_uninterrupted
            or self.active.is_session_agent
            or (run_event.signal not in (None, NARRATION) and run_event.had_no_other_task)
            or any(match.is_distinctive for match in run_event.matches)
        ):
            self._runs.extend_task(run_event.context.source, run_event.event.timestamp)
