"""A headless session as a phase of a pipeline: its step, its mission and its retries."""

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
    """Answers for one board, so it lists each repo's logs once."""

    def __init__(
        self, sessions: Mapping[str, Session], entries: Mapping[str, Sequence[Entry]]
    ) -> None:
        self._sessions, self._entries = sessions, entries
        self._missions: dict[str, dict[str, str]] = {}

    def step(self, entry: Entry) -> str:
        """Name its step. Only the hook knows one, and it may have seen another try of the phase."""
        steps = (each.step for each in self.entries_like(entry.session))
        return entry.step or next(filter(None, steps), "")

    def steered_by(self, id_: str) -> Skill | None:
        """Return the agent that a headless session is, or the command that it began with."""
        session = self._sessions.get(id_)
        if session is None or session.job.was_attended:
            return None
        started = [run.skill for run in session.runs if run.was_typed and run.skill.is_one_file]
        return min(started, key=lambda skill: skill.kind, default=None)

    def mission(self, entry: Entry, look_again: bool = False) -> str:
        """Find the folder in `.sdd/logs` that has a file named for the phase's 8 hex digits."""
        root = entry.repo or entry.cwd
        if not os.path.isabs(root):
            return ""
        if look_again or root not in self._missions:
            self._missions[root] = _missions_in(root)
        ids = [each.phase.rpartition(":")[2] for each in (entry, *self.entries_like(entry.session))]
        ids += (session[:8] for session in self._tries(entry.session))  # unless it is a retry
        return next(filter(None, map(self._missions[root].get, ids)), "")

    def is_a_retry(self, id_: str) -> bool:
        return id_ in self._sessions and bool(self._sessions[id_].job.retry_of)

    def was_retried(self, id_: str) -> bool:
        return id_ in self._forks or (not self.is_a_retry(id_) and bool(self.retries(id_)))

    def retries(self, id_: str) -> list[Card]:
        """List the prompts of its own retries, and then those of its forks."""
        sessions = filter(None, map(self._sessions.get, [id_, *self._forks.get(id_, ())]))
        return [card for each in sessions for card in each.requests if card.reason is Reason.RETRY]

    @cached_property
    def _forks(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        forks = (each for each in self._sessions.values() if each.job.retry_of)
        for session in sorted(forks, key=lambda each: each.written):
            found.setdefault(session.job.retry_of, []).append(session.id)
        return found

    def _tries(self, id_: str) -> list[str]:
        """List this session, those that it is a retry of, and its own retries."""
        found = [id_]
        while self.is_a_retry(found[-1]) and self._sessions[found[-1]].job.retry_of not in found:
            found.append(self._sessions[found[-1]].job.retry_of)
        return found + self._forks.get(id_, [])

    def entries_like(self, session: str) -> list[Entry]:
        """List the entries of every try of this session's phase."""
        return [each for id_ in self._tries(session) for each in self._entries.get(id_, ())]


def _missions_in(repo: str) -> dict[str, str]:
    return {
        id_: mission
        for mission in paths.children(os.path.join(repo, ".sdd", "logs"))
        for file in paths.children(mission)
        for id_ in _LOG_ID.findall(os.path.basename(file))
    }
