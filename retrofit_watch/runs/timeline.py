"""Follows a session's files, and gives each moment once enough of what follows it is known."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator

from retrofit_watch.runs.commands_and_agents import CommandAndAgentFinder
from retrofit_watch.runs.follower import Follower, SubagentStart
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.runs.session import Session
from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.signals.tally import SessionTallies
from retrofit_watch.skills import kits
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.text.masking import safe_line
from retrofit_watch.transcript import extras
from retrofit_watch.transcript.events import AssistantEvent
from retrofit_watch.transcript.extras import ExtraEvent, SkillListing

LOOKAHEAD = 40  # moments


class Timeline:
    def __init__(
        self,
        session: Session,
        walk: SessionWalker,
        ledger: SessionTallies,
        identify: Callable[[Source], Skill],
    ) -> None:
        self.loads = RunTracker(session, identify)
        self.transcript, self.branch = session.transcript, ""
        self.offered: dict[str, int] = {}  # the size of each skill in the model's listing
        self._session, self._walk, self._ledger = session, walk, ledger
        self._by_name = CommandAndAgentFinder(
            walk, None if session.origin else _definitions(session, ledger)
        )
        self._files: list[Follower] = []
        self._spawns: dict[str, SubagentStart] = {}  # by the id of the call, and of its subagent

    @property
    def follows_its_own(self) -> bool:
        """Whether a command or an agent is at work here. The hook's tracker knows neither."""
        file = self._files[-1] if self._files else None
        return bool(file and file.reader is self._walk.reader and (file.own or file.agent))

    def may_name_its_agent(self, line: bytes) -> bool:
        """Tell whether a line may name the agent that is the whole session, or change its text."""
        if self._files and self._files[-1].agent and extras.may_be_an_agents_text(line):
            return True
        return extras.may_be_an_agent_setting(line)

    def __iter__(self) -> Iterator[RunEvent]:
        walk, files = self._walk, self._files
        waiting: deque[RunEvent] = deque()
        for event, signal in walk:
            if not files or files[-1].reader is not walk.reader:
                yield from waiting
                waiting.clear()
                self._open()
            tracker = walk.tracker
            if isinstance(event, ExtraEvent):
                self.offered.update(event.sizes if type(event) is SkillListing else {})
                files[-1].see_extra(event)
                continue
            self._ledger.observe(event, tracker, signal)
            run_event = files[-1].see(event, signal)
            if signal and not self.branch and files[-1].context.source:
                self.branch = safe_line(event.branch)
            # Only the assistant's records say that a fork copied them, and all before them.
            if tracker.in_copy and isinstance(event, AssistantEvent):
                self.loads.all_were_copied(event)
                for each in waiting:
                    each.is_copy = True
            if run_event:
                if waiting:
                    waiting[-1].next = run_event
                waiting.append(run_event)
                if len(waiting) > LOOKAHEAD:
                    yield waiting.popleft()
        for file in files:
            file.clock.follow(None)
        yield from waiting

    def _open(self) -> None:
        """A subagent begins with its parent's skill, as that was when it was started."""
        walk, files = self._walk, self._files
        known = (self._spawns[key] for key in walk.parent_keys if key in self._spawns)
        spawn = next(known, SubagentStart(NOTHING, True, files[0].cwd if files else ""))
        source = spawn.own or walk.inherited
        in_sight = (spawn.files_in_context, *(each.context.files_in_context for each in files))
        own = (
            [loaded_file for loaded_file in each if loaded_file.run.source == source]
            for each in in_sight
        )
        files_in_context = next(filter(None, own), [])
        if spawn.run:
            self.loads.go_back_to(spawn.run)
        files.append(
            Follower(
                self._session,
                walk,
                self.loads,
                files_in_context,
                spawn,
                self._spawns,
                self._by_name,
            )
        )


def _definitions(session: Session, ledger: SessionTallies) -> Definitions:
    """Look in the kits on `PATH`, and else in the repos that the session's entries name."""
    queued = (each for each in session.watches if each.mode == "kit" and each.repo)
    found = kits.installed(ledger.kits) + [Source.of_kit(e.arg, e.repo or "") for e in queued]
    return Definitions(found, {run.source for run in session.runs if run.version})
