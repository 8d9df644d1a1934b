"""Describes a headless session as a phase of a pipeline: its step, its mission and its retries."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.runs.session import Session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.system import paths

_LOG_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}(?![0-9a-f])")


class Phases:
    """The pipeline phases of one board's sessions. It lists each repo's logs only once."""

    def __init__(
        self, sessions: Mapping[str, Session], entries: Mapping[str, Sequence[Entry]]
    ) -> None:
        self._sessions = sessions
        self._entries = entries
        self._missions_by_repo: dict[str, dict[str, str]] = {}

    def step(self, entry: Entry) -> str:
        """Return the name of the pipeline step that an entry's session ran, or "" if unknown."""
        if entry.step:
            return entry.step
        # Only the hook knows the step, and it may have seen another try of the phase.
        for other in self.list_entries_of_phase(entry.session):
            if other.step:
                return other.step
        return ""

    def find_starting_skill(self, session_id: str) -> Skill | None:
        """Return the agent that a headless session is, or the command that it began with."""
        session = self._sessions.get(session_id)
        if session is None or session.job.was_attended:
            return None
        started = [run.skill for run in session.runs if run.was_typed and run.skill.is_one_file]
        return min(started, key=lambda skill: skill.kind, default=None)

    def mission(self, entry: Entry, look_again: bool = False) -> str:
        """Find the folder in `.sdd/logs` that has a file named for the phase's 8 hex digits."""
        root = entry.repo or entry.cwd
        if not os.path.isabs(root):
            return ""
        if look_again or root not in self._missions_by_repo:
            self._missions_by_repo[root] = _map_log_ids_to_missions(root)
        missions = self._missions_by_repo[root]
        entries = [entry, *self.list_entries_of_phase(entry.session)]
        log_ids = [other.phase.rpartition(":")[2] for other in entries]
        # A session's id begins with those digits too, unless the session is a retry.
        log_ids += [session_id[:8] for session_id in self._list_tries(entry.session)]
        for log_id in log_ids:
            if log_id in missions:
                return missions[log_id]
        return ""

    def is_a_retry(self, session_id: str) -> bool:
        """Tell whether a session was forked from another in order to retry its phase."""
        return session_id in self._sessions and bool(self._sessions[session_id].job.retry_of)

    def was_retried(self, session_id: str) -> bool:
        """Tell whether a session's phase was tried again, in a fork or in the session itself."""
        if session_id in self._retry_forks:
            return True
        return not self.is_a_retry(session_id) and bool(self.retries(session_id))

    def retries(self, session_id: str) -> list[Card]:
        """List the prompts of a session's own retries, and then those of its forks."""
        prompts = []
        for try_id in [session_id, *self._retry_forks.get(session_id, ())]:
            if session := self._sessions.get(try_id):
                prompts += [card for card in session.requests if card.reason is Reason.RETRY]
        return prompts

    @cached_property
    def _retry_forks(self) -> dict[str, list[str]]:
        """The ids of the forks that retried each session, the oldest first."""
        fork_ids: dict[str, list[str]] = {}
        forks = (session for session in self._sessions.values() if session.job.retry_of)
        for fork in sorted(forks, key=lambda fork: fork.written):
            fork_ids.setdefault(fork.job.retry_of, []).append(fork.id)
        return fork_ids

    def _list_tries(self, session_id: str) -> list[str]:
        """List this session, the sessions that it is a retry of, and its own retries."""
        tries = [session_id]
        while self.is_a_retry(tries[-1]):
            earlier_id = self._sessions[tries[-1]].job.retry_of
            if earlier_id in tries:
                break
            tries.append(earlier_id)
        return tries + self._retry_forks.get(session_id, [])

    def list_entries_of_phase(self, session: str) -> list[Entry]:
        """List the entries of every try of this session's phase."""
        return [
            entry for try_id in self._list_tries(session) for entry in self._entries.get(try_id, ())
        ]


def _map_log_ids_to_missions(repo: str) -> dict[str, str]:
    """Map the 8 hex digits in each log's name to the log's folder in the repo's `.sdd/logs`."""
    missions = {}
    for mission in paths.children(os.path.join(repo, ".sdd", "logs")):
        for file in paths.children(mission):
            for log_id in _LOG_ID.findall(os.path.basename(file)):
                missions[log_id] = mission
    return missions
