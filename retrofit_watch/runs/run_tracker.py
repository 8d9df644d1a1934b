"""Collects the runs of one session. Each load of a skill, a command or an agent starts one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from retrofit_watch.runs import call_digests
from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.runs.cost_meter import CostMeter
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.session import LineCoverage, Run, Session, merge_runs
from retrofit_watch.runs.step_matching import StepMatch
from retrofit_watch.skills import files, location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.loaded_text import LoadedText
from retrofit_watch.skills.source import KIT, SKILL, Source
from retrofit_watch.skills.steps import Step
from retrofit_watch.system import paths
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import Event, LoadFailure, SkillText, ToolCall, ToolResult
from retrofit_watch.transcript.extra_events import InjectedText
from retrofit_watch.transcript.failures import FailedResult

NO_SKILL = Skill("", "", "")

Place = tuple[str, int]  # a transcript file, and a line of it


class RunTracker:
    def __init__(self, session: Session, identify: Callable[[Source], Skill]) -> None:
        self.identify = identify
        self.loaded_files: list[LoadedFile] = []
        self.meter = CostMeter()
        self.is_a_fork = False
        self.bare_run: Run | None = None  # of the repo's instructions, until any are recorded
        self.steps_at_failure: dict[Place, Sequence[StepMatch]] = {}
        self._session = session
        self._is_local = not session.origin
        self._runs: list[Run] = []
        self._latest: dict[Source, Run] = {}
        self._task_ends: dict[Source, str] = {}  # timestamps
        self._copied: set[Run] = set()  # by a fork, which has not worked under them since
        self._unworked: Run | None = None  # the latest run, until anything is counted for it
        self._has_a_kit = False
        self._passed_calls: dict[Place, tuple[str, str]] = {}  # each one's tool and input
        self._surroundings: list[str] = []  # the ids and folders that the client may put in a text

    # Starting a run.

    def start_by_name(self, source: Source, event: Event, was_typed: bool) -> None:
        """Start the run of a kit or a plugin's command, which has no text, unless it has one."""
        if source not in self._latest:
            self._unworked = self._latest[source] = self._start(source, event, was_typed)

    def start_with_text(
        self, source: Source, event: SkillText | InjectedText, arguments: str, was_typed: bool
    ) -> LoadedFile:
        """Start a run with the text that this event loaded, and return its entry file."""
        if self._unworked and _was_only_its_name(self._unworked.source, source):
            self._runs.remove(self._latest.pop(self._unworked.source))
        self._note_surroundings(event)
        run = self._unworked = self._latest[source] = self._start(source, event, was_typed)
        loaded = LoadedText(source, event.text, arguments, self._surroundings, self._is_local)
        self.loaded_files.append(LoadedFile(run, loaded, run.skill.entry, loaded.text))
        return self.loaded_files[-1]

    def start_agent(self, source: Source, prompt: InjectedText) -> LoadedFile:
        """Start an agent's run, and return its file. With no text, it has no version or steps."""
        loaded_file = self.start_with_text(source, prompt, "", was_typed=False)
        loaded_file.is_whole = bool(prompt.text)
        return loaded_file

    def start_failed_load(self, name: str, error: LoadFailure | ToolResult) -> list[StepMatch]:
        """Start the run of a skill that a load-time command stopped, and return that step.

        Only the skill's file can show the line, so there is no run if the file is not here.
        """
        command, _ = FailedResult(error.text).failed_at_load
        if not (command and self._is_local):
            return []
        source = next(
            filter(files.source_exists, location.candidate_sources(name, error.cwd)), None
        )
        if source is None:
            return []
        body = files.read_body(source.entry_path)
        is_as_it_was = command in body
        loaded = LoadedText(source, body if is_as_it_was else command, "", [])
        run = self._start(source, error, was_typed=type(error) is LoadFailure)
        loaded_file = LoadedFile(run, loaded, run.skill.entry, loaded.text, is_as_it_was)
        self.loaded_files.append(loaded_file)
        for index, line in enumerate(loaded.text.split("\n")):
            if command in line:
                return [StepMatch(Reason.LOAD, loaded_file, Step(index, [line.strip()]))]
        return [StepMatch(Reason.LOAD, loaded_file)]

    def note_repo(self, instructions: Source, event: Event) -> None:
        """Note the repo that the session began in, whether or not it has instruction files."""
        self.bare_run = self._new_run(instructions, event, self.identify(instructions))

    def start_instructions(self, source: Source, event: Event) -> Run:
        """Start a run of the repo's instructions. Nobody asks for one, and it has no cost."""
        run = self._latest[source] = self._new_run(source, event, self.identify(source))
        self._runs.append(run)
        self.bare_run = None
        return run

    def add_instruction_file(self, run: Run, name: str, text: str, is_root: bool) -> LoadedFile:
        """Add one file to a run of instructions, and return it."""
        loaded = LoadedText(run.source, text, "", [], is_local=False)
        loaded_file = LoadedFile(run, loaded, name, loaded.text, is_root_of_instructions=is_root)
        self.loaded_files.append(loaded_file)
        return loaded_file

    def opened_skill(self, folder: str, text: str, is_whole: bool, event: Event) -> LoadedFile:
        """Describe a `SKILL.md` that the agent opened by itself. That alone starts no run."""
        source = Source.for_skill(folder)
        loaded = LoadedText(
            source, files.strip_frontmatter(text.split("\n")), "", [], self._is_local
        )
        run = self._new_run(source, event, NO_SKILL)
        return LoadedFile(run, loaded, source.entry, loaded.text, is_whole, was_loaded=False)

    def start_opened_skill(self, loaded_file: LoadedFile) -> None:
        """Start the run of an `opened_skill`, now that the agent follows it."""
        loaded_file.run.skill = self.identify(loaded_file.run.source)
        loaded_file.run.was_typed = False
        self._runs.append(loaded_file.run)
        self.loaded_files.append(loaded_file)

    def run_for_kit_call(self, kit: Source, event: Event, is_copy: bool) -> Run:
        """Return the run for a call of the kit's program. A fork's copy of one starts none."""
        if kit not in self._latest and not is_copy:
            self._latest[kit] = self._start(kit, event, was_typed=False)
        return self._latest.get(kit) or self._new_run(kit, event, self.identify(kit))

    # Following it.

    def latest(self, source: Source) -> Run | None:
        """Return the latest run of a source."""
        return self._latest.get(source)

    def make_latest(self, run: Run) -> None:
        """Go back to an earlier run. A subagent's file is read after all of its parent's."""
        self._latest[run.source] = run

    def extend_task(self, source: Source, timestamp: str) -> None:
        """Note that a source's task lasted at least until this time."""
        if timestamp > self._task_ends.get(source, ""):
            self._task_ends[source] = timestamp

    def note_passed_call(self, place: Place, call: ToolCall) -> None:
        """Remember a call that passed, if a kit has run: only such a call can prove its mend."""
        if self._has_a_kit:
            self._passed_calls[place] = call.tool, call.command or call.file

    def note_work(self, source: Source, event: Event, is_copy: bool) -> None:
        """Note work or friction under a source. With it, a fork adopts a run that it copied."""
        self._unworked = None
        if self._copied and not is_copy and type(event) is ToolCall:
            self.adopt_copied_run(source, event)

    def adopt_copied_run(self, source: Source, event: Event) -> None:
        """Make a run that a fork copied the fork's own, from this event on."""
        run = self._latest.get(source)
        if run and run in self._copied:
            self._copied.remove(run)
            run.at = times.to_seconds(event.timestamp) or run.at
            run.record = event.uuid

    def mark_all_as_copied(self, event: Event) -> None:
        """Note that the session is a fork, which copied all its runs and calls up to this event."""
        self._note_surroundings(event)
        self.is_a_fork = True
        self._passed_calls.clear()
        self._copied.update(self._runs)

    # What came of it.

    @property
    def has_skill_runs(self) -> bool:
        """Whether anything has run, other than the repo's instructions."""
        return any(not run.skill.is_instructions for run in self._runs)

    def bare_runs(self) -> tuple[Run, ...]:
        """Return the runs without their versions, steps or costs."""
        return merge_runs([*self._runs, self.bare_run] if self.bare_run else self._runs)

    def note_checks_that_worked(self, places: Iterable[Place]) -> None:
        """Count the steps that failed at these places as passed: they found a fault in the code."""
        for place in places:
            for match in self.steps_at_failure.get(place, ()):
                match.mark_passed()

    def finished_runs(self, cards: Sequence[Card]) -> tuple[Run, ...]:
        """Return the runs with their versions, steps and costs, failing where these cards say."""
        tied = [card for card in cards if card.is_tied and not card.is_copy]
        failing = {(card.owner, card.version) for card in tied}
        blamed = {(card.blame.version, card.blame.index) for card in tied if card.blame}
        for loaded_file in self.loaded_files:
            run = loaded_file.run
            run.passages += (_coverage(loaded_file, blamed),)
            if loaded_file.is_entry and loaded_file.is_whole:
                run.version = loaded_file.version.id
        costs = self.meter.costs()
        for run in self._runs:
            run.cost = costs.get(run, run.cost)
            run.until = max(run.at, times.to_seconds(self._task_ends.get(run.source, "")))
            run.is_failing = (run.source, run.version) in failing
        return merge_runs(run for run in self._runs if run not in self._copied or run.is_failing)

    def passed_call_digests(
        self, failures: set[Place], hide_secrets: Callable[[str], str]
    ) -> frozenset[str]:
        """Digest the calls that passed, less those that turned out to be these failures."""
        calls = {call for place, call in self._passed_calls.items() if place not in failures}
        digests: set[str] = set()
        for tool, call_input in calls:
            digests |= call_digests.digest_passed_parts(tool, hide_secrets(call_input))
        return frozenset(digests)

    def _start(self, source: Source, event: Event, was_typed: bool) -> Run:
        """Add a run that begins at this event."""
        run = self._new_run(source, event, self.identify(source))
        run.was_typed = was_typed
        self._runs.append(run)
        if source.kit:
            self._has_a_kit = True
        return run

    def _new_run(self, source: Source, event: Event, skill: Skill) -> Run:
        at = times.to_seconds(event.timestamp) or self._session.touched
        return Run(self._session.id, skill, source, at, event.uuid)

    def _note_surroundings(self, event: Event) -> None:
        """Remember the event's session ids and folder, which the client may put in a text."""
        for value in (*event.session_ids, event.cwd):
            if value not in self._surroundings:
                self._surroundings.append(value)


def _was_only_its_name(earlier: Source, source: Source) -> bool:
    """Tell whether the hook, from a name alone, took `source` for the kit or command `earlier`."""
    if earlier.kind == KIT:
        return source.is_one_file and source.name.startswith(f"{earlier.owner}-")
    if not earlier.is_pathless_command:
        return False
    # A skill is called by the name in its frontmatter, and its folder can be a version's.
    is_in_that_plugin = source.kind == SKILL and earlier.owner in paths.parts(source.path)
    if is_in_that_plugin or earlier.name.endswith(f":{source.name}"):
        return True
    return source.kind == SKILL and earlier.name.endswith(
        f":{files.read_declared_name(source.entry_path)}"
    )


def _coverage(loaded_file: LoadedFile, blamed: set[tuple[str, int]]) -> LineCoverage:
    """Return the lines of a file that its run reached, given the blamed lines of every version."""

    def in_version(lines: set[int]) -> set[int]:
        return {index for index in map(loaded_file.index_in_version, lines) if index is not None}

    version = loaded_file.version
    failed = frozenset(index for version_id, index in blamed if version_id == version.id)
    reached = in_version(loaded_file.reached)
    is_a_skills_entry = loaded_file.is_entry and not loaded_file.run.skill.is_instructions
    if is_a_skills_entry and "!`" in version.wording.text:  # every load runs these commands
        lines = enumerate(version.wording.text.split("\n"))
        reached.update(index for index, line in lines if "!`" in line)
    unproven = frozenset(in_version(loaded_file.reached - loaded_file.passed)) - failed
    return LineCoverage(version.id, failed | reached, failed, unproven)
