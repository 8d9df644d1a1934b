"""Finds which steps of the loaded skills a tool call came from."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.skills import steps, templates
from retrofit_watch.skills.steps import Step, StepCommand, Steps
from retrofit_watch.skills.templates import Template, TemplateFit
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.events import ToolCall

Fits = dict[int, tuple[StepCommand, TemplateFit]]  # by the number of the call's segment
MAX_PATHS = 10  # of one call
DISTINCTIVE = 2  # the least rarity of a match that the agent would not have made unprompted

# Matches what comes before a folder's name where a step says "In api/:", or has it as a heading.
_BEFORE_A_FOLDER = (
    r"(?:^[\W\d]*|\b(?:in|inside|under|within|from|for|cd|em|n[oa]) (?:the )?\W*)"
    r"(?:\S{0,99}/)?"
)


@dataclass(eq=False)
class StepMatch:
    """What ties an event to a skill. With no step, the line is not known."""

    reason: Reason
    loaded_file: LoadedFile
    step: Step | None = None
    offset: int = 0  # the line within the step
    fits: Fits = field(default_factory=dict)
    has_a_twin: bool = False  # another step fits as well, and nothing tells the two apart

    @property
    def is_distinctive(self) -> bool:
        """Whether the agent could hardly have typed this without the skill."""
        return sum(fit.rarity for _, fit in self.fits.values()) >= DISTINCTIVE

    @property
    def context(self) -> str:
        """What the skill says around the step, where it may say what to do on failure."""
        return self.loaded_file.steps.text_around(self.step) if self.step else ""

    def mark_reached(self) -> None:
        """Record in the loaded file that a call came from this step."""
        if self.step:
            self.loaded_file.reached.update(self.step.span)

    def mark_passed(self) -> None:
        """Record in the loaded file that a call of this step was seen to pass."""
        if self.step:
            self.loaded_file.passed.update(self.step.span)


def match_command(loaded_files: Sequence[LoadedFile], call: ToolCall) -> list[StepMatch]:
    """Match the segments of a shell call to steps, the step that explains the most first."""
    candidates = [
        StepMatch(Reason.STEP, loaded_file, step, 0, fits)
        for loaded_file in loaded_files
        for step, fits in _steps_fitting_call(loaded_file.steps, call.command)
    ]
    chosen = []
    explained: set[int] = set()
    for _, group in itertools.groupby(sorted(candidates, key=_distance), _distance):
        equals = list(group)
        for match in equals:
            if explained.issuperset(match.fits):
                continue
            twins = [each for each in equals if _fits_the_same_segments(each, match)]
            best = _choose_by_folder(twins, call) if len(twins) > 1 else match
            best.fits = {n: fit for n, fit in best.fits.items() if n not in explained}
            if best.step and best.fits and _is_most_of(best.step, best.fits):
                chosen.append(best)
                explained.update(best.fits)
    return chosen


def match_paths_and_names(loaded_files: Sequence[LoadedFile], call: ToolCall) -> list[StepMatch]:
    """Find the steps that give a path which the call has, or that name its tool, agent or skill."""
    paths = [call.sought_path] if call.sought_path else []
    if call.command:
        segments = shell_words.commands(call.command)
        paths += [word for each in segments for word in each.words[1:] if "/" in word][:MAX_PATHS]
    matches = [match for path in paths for match in match_path(loaded_files, path)]
    name = call.agent_type or call.skill or (call.tool if call.is_mcp else "")
    if name and (match := match_name(loaded_files, name)):
        matches.append(match)
    return matches


def match_path(loaded_files: Sequence[LoadedFile], path: str) -> Iterator[StepMatch]:
    """Yield the steps that give this path."""
    name = base_name(path)
    for loaded_file in loaded_files:
        for step, written in loaded_file.steps.find_paths_named(name):
            if templates.is_same_path(written, path):
                yield StepMatch(Reason.PATH, loaded_file, step)


def match_name(loaded_files: Sequence[LoadedFile], name: str) -> StepMatch | None:
    """Find the first step that names this tool, agent type or skill."""
    short_name = name.rpartition("__")[2]
    forms = {name, f"/{name}"}
    if "_" in short_name or "-" in short_name:
        forms.add(short_name)
    for loaded_file in loaded_files:
        for step in loaded_file.steps.find_by_word(short_name):
            if any(each in forms or each.rpartition(":")[2] in forms for each in step.names):
                return StepMatch(Reason.NAME, loaded_file, step)
    return None


def _fits_the_same_segments(one: StepMatch, other: StepMatch) -> bool:
    return one.loaded_file is other.loaded_file and list(one.fits) == list(other.fits)


def _choose_by_folder(twins: list[StepMatch], call: ToolCall) -> StepMatch:
    """Choose, of steps that fit equally, the one that is said to be for the folder of the call."""
    segments = shell_words.commands(call.command)
    entered = [each.words[-1] for each in segments if each.program in ("cd", "pushd")]
    folder = base_name(entered[-1] if entered else call.cwd)
    for_that_folder = [
        match
        for match in twins
        if match.step and folder and _names_folder(match.loaded_file.steps, match.step, folder)
    ]
    best = (for_that_folder or twins)[0]
    best.has_a_twin = len(for_that_folder) != 1
    return best


@lru_cache(maxsize=1024)
def _names_folder(text: Steps, step: Step, folder: str) -> bool:
    """Tell whether the lines that lead in to a step say that it is for this folder."""
    lead_in = text.text_with_lead_in(step)
    if folder.lower() not in lead_in.lower():
        return False
    return bool(re.search(rf"(?im){_BEFORE_A_FOLDER}{re.escape(folder)}(?![\w-])", lead_in))


@lru_cache(maxsize=1024)  # agents repeat their commands
def _steps_fitting_call(text: Steps, command: str) -> list[tuple[Step, Fits]]:
    """Return the steps of a text that a shell call may have come from, each with its fits."""
    by_step: dict[Step, Fits] = {}
    for number, segment in enumerate(shell_words.commands(command)):
        for step, fit in _steps_fitting_segment(text, tuple(segment.words)).items():
            by_step.setdefault(step, {})[number] = fit
    return [(step, fits) for step, fits in by_step.items() if _is_most_of(step, fits)]


@lru_cache(maxsize=4096)  # and they repeat the parts of their commands far more often
def _steps_fitting_segment(
    text: Steps, words: tuple[str, ...]
) -> dict[Step, tuple[StepCommand, TemplateFit]]:
    """Return each step that has this simple command, with its best fit."""
    line, known_fits = " ".join(words), _known_fits(words)
    found: dict[Step, tuple[StepCommand, TemplateFit]] = {}
    for key in dict.fromkeys([steps.program_name(words), *words[1:2]]):
        for step, command in text.find_commands_running(key):
            template = command.template
            if template.clue not in line:
                continue
            if template not in known_fits:
                known_fits[template] = template.fit(words)
            fit = known_fits[template]
            if fit and (step not in found or fit.weight > found[step][1].weight):
                found[step] = command, fit
    return found


@lru_cache(maxsize=4096)
def _known_fits(_words: tuple[str, ...]) -> dict[Template, TemplateFit | None]:
    """Return the place to remember how these words fit each template, whichever skill has it."""
    return {}


def _is_most_of(step: Step, fits: Fits) -> bool:
    """Tell whether these fits cover a step's work. Its `cd` or its `| head` alone does not."""
    if any(command.is_core for command, _ in fits.values()):
        return True
    if sum(fit.rarity for _, fit in fits.values()) < DISTINCTIVE:
        return False
    words = (word for each in step.commands for word in each.words if not templates.is_hole(word))
    return 2 * sum(fit.weight for _, fit in fits.values()) >= sum(map(templates.word_weight, words))


def _distance(match: StepMatch) -> tuple[int, int]:
    """Return a key that sorts the match which is closest to its step first."""
    unused_commands = len(match.step.commands if match.step else ()) - len(match.fits)
    lost_weight, misfits = 0, unused_commands
    for _, fit in match.fits.values():
        lost_weight += len(fit.dropped) - fit.weight
        misfits += abs(len(fit.added) - fit.holes)
    return lost_weight, misfits
