"""The loads of a session, each of which starts a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from retrofit_watch.runs import same_call
from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.runs.cost_meter import CostMeter
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.session import LineCoverage, Run, Session, merged
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import files, location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.loaded_text import LoadedText
from retrofit_watch.skills.source import KIT, SKILL, Source
from retrofit_watch.skills.steps import Step
from retrofit_watch.system import paths
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import Event, LoadFailure, ToolCall
from retrofit_watch.transcript.extras import InjectedText

NO_SKILL = Skill("", "", "")


class RunTracker:
    def __init__(self, session: Session, identify: Callable[[Source], Skill]) -> None:
        self.skill_of = identify
        self.files_in_context: list[LoadedFile] = []
        self.meter = CostMeter()
        self.is_a_fork = False
        self.stopped: dict[
            tuple[str, int], Sequence[StepMatch]
        ] = {}  # by a failure's file and line
        self._session, self._is_local = session, not session.origin
        self.last_events: dict[Source, str] = {}  # the timestamp at which each one's task ends
        self._runs: list[Run] = []
        self._latest: dict[Source, Run] = {}
        self._copied: set[Run] = set()  # by a fork, which has not worked under them since
        self._unworked: Run | None = None  # the latest, until anything is counted for it
        self._has_a_kit = False
        self._passed: dict[tuple[str, int], tuple[str, str]] = {}  # a tool and its input, by place
        self._surroundings: list[str] = []  # the ids and folders that the client may put in a text

    def add_name(self, source: Source, event: Event, was_typed: bool) -> None:
        """A kit, a plugin's command, or a repeat load, none of which has a text."""
        if source not in self._latest:
            self._unworked = self._latest[source] = self._start(source, event, was_typed)

    def latest(self, source: Source) -> Run | None:
        return self._latest.get(source)

    def go_back_to(self, run: Run) -> None:
        """A subagent's file is read after all of its parent's."""
        self._latest[run.source] = run

    def add_agent(self, source: Source, body: InjectedText) -> LoadedFile:
        """Start an agent's run. With no text, it has no version and no steps."""
        loaded_file = self.add_text(source, body.text, body, "", False)
        loaded_file.is_whole = bool(body.text)
        return loaded_file

    def kit_called(self, kit: Source, event: Event, is_copy: bool) -> Run:
        """Return the run for a call of the kit's program. A fork's copy of one starts none."""
        if kit not in self._latest and not is_copy:
            self._latest[kit] = self._start(kit, event, False)
        return self._latest.get(kit) or self._run(kit, event, self.skill_of(kit))

    def passed(self, place: tuple[str, int], call: ToolCall) -> None:
        if self._has_a_kit:
            self._passed[place] = call.tool, call.command or call.file

    def passed_calls(self, cards: Iterable[Card]) -> frozenset[str]:
        """Digest the calls that passed, less those in which these cards found a hidden failure."""
        failed = {(card.file, card.line) for card in cards}
        calls = {call for place, call in self._passed.items() if place not in failed}
        return frozenset(digest for call in calls for digest in same_call.shown_to_pass(*call))

    def add_text(
        self, source: Source, text: str, event: Event, args: str, was_typed: bool
    ) -> LoadedFile:
        taken = self._unworked
        if taken and _was_only_its_name(taken.source, source):
            self._runs.remove(self._latest.pop(taken.source))
        self._note_surroundings(event)
        run = self._unworked = self._latest[source] = self._start(source, event, was_typed)
        loaded = LoadedText(source, text, args, self._surroundings, self._is_local)
        self.files_in_context.append(LoadedFile(run, loaded, run.skill.entry, loaded.text))
        return self.files_in_context[-1]

    def only_read(self, folder: str, text: str, is_whole: bool, event: Event) -> LoadedFile:
        """A `SKILL.md` that the agent opened itself. It is no run unless it is `followed`."""
        source = Source.of_skill(folder)
        loaded = LoadedText(source, files.body_in(text.split("\n")), "", [], self._is_local)
        run = self._run(source, event, NO_SKILL)
        return LoadedFile(run, loaded, source.entry, loaded.text, is_whole, was_loaded=False)

    def followed(self, loaded_file: LoadedFile) -> None:
        loaded_file.run.skill = self.skill_of(loaded_file.run.source)
        loaded_file.run.was_typed = False
        self._runs.append(loaded_file.run)
        self.files_in_context.append(loaded_file)

    def add_failed(self, name: str, event: Event, command: str) -> StepMatch | None:
        """A load that a load-time command stopped. Only the skill's file can show the line."""
        candidates = location.candidates(name, event.cwd) if self._is_local else ()
        source = next(filter(files.is_there, candidates), None)
        if source is None:
            return None
        body = files.body_of(source.entry_path)
        is_as_it_was = command in body
        loaded = LoadedText(source, body if is_as_it_was else command, "", [])
        run = self._start(source, event, type(event) is LoadFailure)
        self.files_in_context.append(
            LoadedFile(run, loaded, run.skill.entry, loaded.text, is_as_it_was)
        )
        lines = enumerate(loaded.text.split("\n"))
        step = next((Step(n, [line.strip()]) for n, line in lines if command in line), None)
        return StepMatch(Reason.LOAD, self.files_in_context[-1], step)

    def counted(self, source: Source, event: Event, is_copy: bool) -> None:
        """A fork that works on under a skill that it copied has a run of its own, from then."""
        self._unworked = None
        if self._copied and not is_copy and type(event) is ToolCall:
            self.take_up(source, event)

    def take_up(self, source: Source, event: Event) -> None:
        """Make a run that a fork copied the fork's own, from this event on."""
        run = self._latest.get(source)
        if run and run in self._copied:
            self._copied.remove(run)
            run.at, run.record = times.seconds(event.timestamp) or run.at, event.uuid

    def all_were_copied(self, event: Event) -> None:
        self._note_surroundings(event)
        self.is_a_fork = True
        self._passed.clear()
        self._copied.update(self._runs)

    def outline(self) -> tuple[Run, ...]:
        """With no version and no steps."""
        return merged(self._runs)

    def runs(self, cards: Sequence[Card]) -> tuple[Run, ...]:
        """With the steps that each reached, and what these cards say of it."""
        tied = [card for card in cards if card.is_tied and not card.is_copy]
        failing = {(card.owner, card.version) for card in tied}
        blamed = {(card.blame.version, card.blame.index) for card in tied if card.blame}
        # A check that finds a fault in the code has done its job.
        for card in (each for each in cards if each.reason is Reason.RED_GREEN):
            note_passing(self.stopped.get((card.file, card.line), ()))
        for loaded_file in self.files_in_context:
            version, run = loaded_file.version, loaded_file.run
            failed = frozenset(index for each, index in blamed if each == version.id)
            unproven = (
                frozenset(_in_version(loaded_file, loaded_file.reached - loaded_file.passed))
                - failed
            )
            run.passages += (
                LineCoverage(version.id, failed | _reached(loaded_file), failed, unproven),
            )
            if loaded_file.is_entry and loaded_file.is_whole:
                run.version = version.id
        costs = self.meter.costs()
        for run in self._runs:
            run.cost = costs.get(run, run.cost)
            run.until = max(run.at, times.seconds(self.last_events.get(run.source, "")))
            run.is_failing = (run.source, run.version) in failing
        return merged(run for run in self._runs if run not in self._copied or run.is_failing)

    def _start(self, source: Source, event: Event, was_typed: bool) -> Run:
        self._runs.append(self._run(source, event, self.skill_of(source)))
        self._runs[-1].was_typed = was_typed
        self._has_a_kit |= bool(source.kit)
        return self._runs[-1]

    def _run(self, source: Source, event: Event, skill: Skill) -> Run:
        at = times.seconds(event.timestamp) or self._session.touched
        return Run(self._session.id, skill, source, at, event.uuid)

    def _note_surroundings(self, event: Event) -> None:
        for value in (*event.session_ids, event.cwd):
            if value not in self._surroundings:
                self._surroundings.append(value)


def _was_only_its_name(earlier: Source, source: Source) -> bool:
    """Tell whether the hook, which has only a name, took this for a kit or a plugin's command."""
    if earlier.kind == KIT:
        return source.is_one_file and source.name.startswith(f"{earlier.owner}-")
    if not earlier.is_a_plugins_command:
        return False
    # A skill is called by the name in its frontmatter, and its folder can be a version's.
    is_in_that_plugin = source.kind == SKILL and earlier.owner in paths.parts(source.path)
    if is_in_that_plugin or earlier.name.endswith(f":{source.name}"):
        return True
    return source.kind == SKILL and earlier.name.endswith(f":{files.name_of(source.entry_path)}")


def note_passing(reached: Iterable[StepMatch]) -> None:
    for match in reached:
        match.loaded_file.passed.update(match.step.span if match.step else ())


def _in_version(loaded_file: LoadedFile, lines: set[int]) -> set[int]:
    return {n for n in map(loaded_file.index_in_version, lines) if n is not None}


def _reached(loaded_file: LoadedFile) -> set[int]:
    found = _in_version(loaded_file, loaded_file.reached)
    text = loaded_file.version.wording.text
    if loaded_file.is_entry and "!`" in text:  # every load runs these
        found.update(n for n, line in enumerate(text.split("\n")) if "!`" in line)
    return found
