"""Tells what each prompt is: an answer, a follow-up request, a runner's retry or a new task."""

from __future__ import annotations

from retrofit_watch.runs import user_requests
from retrofit_watch.runs.active_skill import ActiveSkill
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.transcript.events import Prompt


class UserTurns:
    """Follows the turns between the user and the agent in one transcript file."""

    def __init__(self, active: ActiveSkill, runs: RunTracker) -> None:
        self.has_typed_a_command = False  # and the agent has not spoken since
        self._active = active
        self._runs = runs
        self._first_prompt = ""
        self._has_stopped_the_agent = False  # and has not yet said why
        self._agent_has_worked = False

    def agent_worked(self) -> None:
        self._agent_has_worked = True
        self._has_stopped_the_agent = False
        self.has_typed_a_command = False

    def user_typed_a_command(self) -> None:
        self._has_stopped_the_agent = False
        self.has_typed_a_command = True

    def user_stopped_the_agent(self) -> None:
        self._has_stopped_the_agent = True

    def is_a_retry(self, prompt: Prompt) -> bool:
        """Tell a runner's later prompt from that of a person, who can use a headless client too."""
        if not (self._agent_has_worked and prompt.is_headless) or prompt.mid_turn:
            return False
        source = self._active.context.source
        return bool(self._active.session_agent or source.kit or (source and self._runs.is_a_fork))

    def note_prompt(self, prompt: Prompt, run_event: RunEvent, is_a_retry: bool) -> None:
        """Mark the prompt's event with what the prompt is, and end the task at a new one."""
        active = self._active
        run_event.is_an_answer = self._has_stopped_the_agent
        self._has_stopped_the_agent = False
        if is_a_retry:
            run_event.retried_for = user_requests.without_repeated_lines(
                prompt.text, self._first_prompt
            )
        self._first_prompt = self._first_prompt or prompt.text
        active.cwd = prompt.cwd or active.cwd
        if active.session_agent:  # a retry is a run, even if it makes no call
            self._runs.adopt_copied_run(active.session_agent, prompt)
        sets_the_agents_task = active.is_session_agent and not self._agent_has_worked
        if prompt.mid_turn or is_a_retry or sets_the_agents_task:
            return
        if active.context.source and not run_event.is_an_answer:
            run_event.is_a_follow_up = active.task.is_followed_up_by(prompt.text)
        active.task.note_prompt(prompt.text)
