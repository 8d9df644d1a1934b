"""Yields the run events of a whole session, each once enough of what follows it is known."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator

from retrofit_watch.runs.active_skill import ActiveSkill, InheritedState
from retrofit_watch.runs.commands_and_agents import CommandAndAgentFinder
from retrofit_watch.runs.file_tracker import FileTracker
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.project_instructions import ProjectInstructions
from retrofit_watch.runs.run_events import RunEvent
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.runs.session import Session
from retrofit_watch.signals.session_tallies import SessionTallies
from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.skills import kits
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.text.masking import safe_line
from retrofit_watch.transcript.events import AssistantEvent
from retrofit_watch.transcript.extra_events import ExtraEvent, InstructionFiles, SkillListing

LOOKAHEAD = 40  # the later events that a rule can see


class Timeline:
    """The run events of the main transcript, and then of each subagent. Iterate over it once."""

    def __init__(
        self,
        session: Session,
        walker: SessionWalker,
        tallies: SessionTallies,
        identify: Callable[[Source], Skill],
        with_instructions: bool,
    ) -> None:
        self.runs = RunTracker(session, identify)
        self.transcript = session.transcript
        self.branch = ""  # on which a skill first worked
        self.offered: dict[str, int] = {}  # the size of each skill in the model's listing
        self._session = session
        self.walker = walker
        self.tallies = tallies
        definitions = None if session.origin else _definitions(session, tallies.kits)
        self._finder = CommandAndAgentFinder(walker, definitions)
        self._instructions = ProjectInstructions(self.runs, tallies, with_instructions)
        self._files_read: list[ActiveSkill] = []
        self._subagent_states: dict[str, InheritedState] = {}

    def __iter__(self) -> Iterator[RunEvent]:
        for events in self.walker:
            reader, signals = self.walker.reader, self.walker.tracker
            file = self._start_file()
            waiting: deque[RunEvent] = deque()
            for event, signal in events:
                if isinstance(event, ExtraEvent):
                    if type(event) is SkillListing:
                        self.offered.update(event.sizes)
                    elif type(event) is InstructionFiles:
                        self._instructions.note_extra(event)
                    file.track_extra(event)
                    continue
                self.tallies.observe(event, signals, signal)
                run_event = file.track(event, signal, reader.line)
                if signal and not self.branch and file.active.context.source:
                    self.branch = safe_line(event.branch)
                # Only the assistant's records say that a fork copied them, and all before them.
                if signals.in_copy and isinstance(event, AssistantEvent):
                    self.runs.mark_all_as_copied(event)
                    for earlier in waiting:
                        earlier.is_copy = True
                if run_event:
                    self._instructions.note(run_event)
                    if waiting:
                        waiting[-1].next = run_event
                    waiting.append(run_event)
                    if len(waiting) > LOOKAHEAD:
                        yield waiting.popleft()
            file.clock.work_for(None)
            yield from waiting

    def _start_file(self) -> FileTracker:
        """Make the tracker of the walker's next file. A subagent starts with its parent's skill."""
        walker = self.walker
        inherited = self._inherited_state()
        source = inherited.command_or_agent or walker.inherited
        inherited = inherited._replace(loaded_files=self._loaded_files_of(source, inherited))
        if inherited.run:
            self.runs.make_latest(inherited.run)
        active = ActiveSkill(
            self._session, walker.reader.path, walker.tracker, self.runs, self._finder, inherited
        )
        self._files_read.append(active)
        return FileTracker(active, walker.tracker, self.runs, self._subagent_states)

    def _inherited_state(self) -> InheritedState:
        """Return the state at the call that started the walker's file, if that call is known."""
        for key in self.walker.parent_keys:
            if key in self._subagent_states:
                return self._subagent_states[key]
        return InheritedState(cwd=self._files_read[0].cwd if self._files_read else "")

    def _loaded_files_of(self, source: Source, inherited: InheritedState) -> tuple[LoadedFile, ...]:
        """Find a skill's files as the parent had them, or else as any earlier file did."""
        earlier = [active.context.loaded_files for active in self._files_read]
        for files in (inherited.loaded_files, *earlier):
            if of_source := tuple(each for each in files if each.run.source == source):
                return of_source
        return ()


def _definitions(session: Session, kit_names: list[str]) -> Definitions:
    """Make the finder of commands and agents, for the kits on `PATH` or named by an entry."""
    known_kits = kits.find_installed_kits(kit_names)
    for watch in session.watches:
        if watch.mode == "kit" and watch.repo:
            known_kits = [*known_kits, Source.for_kit(watch.arg, watch.repo)]
    return Definitions(known_kits, {run.source for run in session.runs if run.version})
