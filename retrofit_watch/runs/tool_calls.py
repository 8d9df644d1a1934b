"""Pairs each tool call with its result, and records which of a skill's steps the call took."""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.runs import loaded_files, step_matching
from retrofit_watch.runs.active_skill import ActiveSkill
from retrofit_watch.runs.opened_skills import OpenedSkills
from retrofit_watch.runs.run_events import NO_CALL, RunEvent
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.runs.session import Run
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.signals.tracker import SignalTracker
from retrofit_watch.skills.source import KIT
from retrofit_watch.system.paths import base_name
from retrofit_watch.transcript.events import TaskEnd, ToolCall, ToolResult


class CallTracker:
    """Follows the tool calls of one transcript file, those in the background too."""

    def __init__(self, active: ActiveSkill, signals: SignalTracker, runs: RunTracker) -> None:
        self.results_seen = 0
        self._active = active
        self._signals = signals
        self._runs = runs
        self._opened_skills = OpenedSkills(runs)
        self._awaiting_result: dict[str, tuple[ToolCall, int]] = {}  # with its line, by its id
        self._in_background: dict[str, RunEvent] = {}  # by the call's id, and by the task's

    def note_call(self, call: ToolCall, line: int) -> None:
        self._awaiting_result[call.id] = call, line

    def take_call(self, result: ToolResult) -> tuple[ToolCall, int]:
        """Return the call that a result answers, with its line, and stop waiting for it."""
        self.results_seen += 1
        return self._awaiting_result.pop(result.call_id, (NO_CALL, 0))

    def match_steps(
        self, call: ToolCall, result: ToolResult
    ) -> tuple[list[StepMatch], list[StepMatch]]:
        """Return the steps that gave the call's command, and all the steps that it reached.

        A skill's file that the call read, or began to follow, joins the context.
        """
        active = self._active
        if followed := self._opened_skills.followed_by(call, active.context.loaded_files):
            self._runs.start_opened_skill(followed)
            active.add_file(followed)
        matches, reached = self._match_loaded_files(call, result)
        self._opened_skills.note(call, result, active.context.loaded_files)
        if result.failed and call.skill:
            matches = self._runs.start_failed_load(call.skill, result)
        return matches, reached

    def note_result(self, run_event: RunEvent, result: ToolResult) -> None:
        """Record how a call went, or keep it for later if it goes on in the background."""
        run_event.kit = self._run_of_called_kit(run_event)
        if run_event.is_in_background:
            # The copy is not linked to the events after it, which would all be kept in memory.
            started = replace(run_event)
            self._in_background[run_event.call.id] = started
            self._in_background[result.task_id or run_event.call.id] = started
        self._note_outcome(run_event)

    def note_task_end(self, end: TaskEnd, line: int) -> RunEvent | None:
        """Return the event of the background call that has ended, now with its outcome."""
        started = self._in_background.get(end.task_id) or self._in_background.get(end.call_id)
        if started is None:
            return None
        run_event = replace(started, event=end, line=line, is_copy=self._signals.in_copy)
        self._note_outcome(run_event)
        return run_event

    def _match_loaded_files(
        self, call: ToolCall, result: ToolResult
    ) -> tuple[list[StepMatch], list[StepMatch]]:
        """Do the work of `match_steps` for the files that are already in the context."""
        files = self._active.context.loaded_files
        if not files:
            return [], []
        matches = step_matching.match_command(files, call) if call.command else []
        reached = []
        if not self._signals.in_copy:
            reached = matches + step_matching.match_paths_and_names(files, call)
        for match in reached:
            match.mark_reached()
        read = None if result.failed else loaded_files.bundled_file_read_by(call, result, files)
        if read:
            self._runs.loaded_files.append(read)
            self._active.add_file(read)
        if read or any(each.is_distinctive and each.loaded_file.was_loaded for each in matches):
            self._active.task.note_contact()
        return matches, reached

    def _run_of_called_kit(self, run_event: RunEvent) -> Run | None:
        """Return the kit's run, unless the call came from a step or does not run its program."""
        kit = self._signals.current
        if kit.kind != KIT:
            return None
        segments = enumerate(run_event.segments)
        kit_calls = {number for number, each in segments if base_name(each.program) == kit.owner}
        if run_event.context.source != kit:
            for match in run_event.matches:
                kit_calls.difference_update(match.fits)
        if not kit_calls:
            return None
        return self._runs.run_for_kit_call(kit, run_event.event, run_event.is_copy)

    def _note_outcome(self, run_event: RunEvent) -> None:
        """Record that the call and its steps passed, or at which steps it failed."""
        place = run_event.context.file, run_event.line
        if run_event.has_passed:
            for match in run_event.reached:
                if run_event.shell_waited_for(match):
                    match.mark_passed()
            if not run_event.is_copy:
                self._runs.note_passed_call(place, run_event.call)
        elif run_event.signal and run_event.reached:
            self._runs.steps_at_failure[place] = run_event.reached
