"""Which steps of the loaded skills a call came from."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from retrofit_watch.runs.card import Blame, Reason
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.skills import steps, templates
from retrofit_watch.skills.steps import Step, StepCommand, Steps
from retrofit_watch.skills.templates import TemplateFit
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.events import ToolCall

Fits = dict[int, tuple[StepCommand, TemplateFit]]  # by the call's segment
MAX_PATHS = 10  # of one call
DISTINCTIVE = 2  # the least rarity

_AS_THE_PLACE = (  # "In api/:", or a heading that is the name
    r"(?:^[\W\d]*|\b(?:in|inside|under|within|from|for|cd|em|n[oa]) (?:the )?\W*)"
    r"(?:\S{0,99}/)?"
)


@dataclass(eq=False)
class StepMatch:
    """What ties an event to a skill. With no step, it is not known which line."""

    reason: Reason
    loaded_file: LoadedFile
    step: Step | None = None
    offset: int = 0  # the line within the step
    fits: Fits = field(default_factory=dict)
    has_a_twin: bool = False  # another step fits as well, and nothing tells the two apart

    @property
    def weight(self) -> int:
        return sum(fit.weight for _, fit in self.fits.values())

    @property
    def is_distinctive(self) -> bool:
        """Whether the agent could hardly have typed this without the skill."""
        return sum(fit.rarity for _, fit in self.fits.values()) >= DISTINCTIVE

    @property
    def blame(self) -> Blame | None:
        step, offset = self.step, self.offset
        return self.loaded_file.blame(step.index + offset, step.lines[offset]) if step else None

    @property
    def context(self) -> str:
        """What the skill says around the step, where it may say what to do on failure."""
        return self.loaded_file.steps.context_of(self.step) if self.step else ""


def of_command(files_in_context: Sequence[LoadedFile], call: ToolCall) -> list[StepMatch]:
    """For each segment that came from a step, the step that explains the most of the call."""
    found = [
        StepMatch(Reason.STEP, loaded_file, step, 0, fits)
        for loaded_file in files_in_context
        for step, fits in _candidates(loaded_file.steps, call.command)
    ]
    chosen, explained = [], set[int]()
    for _, group in itertools.groupby(sorted(found, key=_closeness), _closeness):
        equals = list(group)
        for match in equals:
            if not explained.issuperset(match.fits):
                twins = [
                    e
                    for e in equals
                    if (e.loaded_file, *e.fits) == (match.loaded_file, *match.fits)
                ]
                best = _told_apart(twins, call) if twins[1:] else match
                best.fits = {n: each for n, each in best.fits.items() if n not in explained}
                if best.step and best.fits and _is_most_of(best.step, best.fits):
                    chosen.append(best)
                    explained.update(best.fits)
    return chosen


def of_things(files_in_context: Sequence[LoadedFile], call: ToolCall) -> Iterator[StepMatch]:
    """The steps that give a path which the call has, or that name its tool, agent or skill."""
    segments = shell_words.commands(call.command) if call.command else []
    given = [word for each in segments for word in each.words[1:] if "/" in word]
    for path in filter(None, [call.sought, *given[:MAX_PATHS]]):
        yield from of_path(files_in_context, path)
    name = call.agent_type or call.skill or (call.tool.startswith("mcp__") and call.tool)
    if match := name and of_name(files_in_context, name):
        yield match


def of_path(files_in_context: Sequence[LoadedFile], path: str) -> Iterator[StepMatch]:
    """The steps that give this path."""
    name = base_name(path)
    for loaded_file in files_in_context:
        for step, written in loaded_file.steps.giving(name):
            if templates.is_same_path(written, path):
                yield StepMatch(Reason.PATH, loaded_file, step)


def of_name(files_in_context: Sequence[LoadedFile], name: str) -> StepMatch | None:
    """The first step that names a tool, an agent type or a skill."""
    short = name.rpartition("__")[2]
    forms = {name, f"/{name}", *([short] if "_" in short or "-" in short else [])}
    for loaded_file in files_in_context:
        for step in loaded_file.steps.having(short):
            if any(each in forms or each.rpartition(":")[2] in forms for each in step.names):
                return StepMatch(Reason.NAME, loaded_file, step)
    return None


def _told_apart(twins: list[StepMatch], call: ToolCall) -> StepMatch:
    """Of steps that fit equally, the one that is said to be for the folder of the call."""
    segments = shell_words.commands(call.command)
    entered = [each.words[-1] for each in segments if each.program in ("cd", "pushd")]
    folder = base_name(entered[-1] if entered else call.cwd)
    names_it = re.compile(rf"(?im){_AS_THE_PLACE}{re.escape(folder)}(?![\w-])").search
    there = [
        e for e in twins if e.step and folder and names_it(e.loaded_file.steps.lead_in(e.step))
    ]
    best = (there or twins)[0]
    best.has_a_twin = len(there) != 1
    return best


@lru_cache(maxsize=1024)  # agents repeat their commands
def _candidates(text: Steps, command: str) -> list[tuple[Step, Fits]]:
    by_step: dict[Step, Fits] = {}
    for number, segment in enumerate(shell_words.commands(command)):
        for step, fit in _fitting(text, tuple(segment.words)).items():
            by_step.setdefault(step, {})[number] = fit
    return [(step, fits) for step, fits in by_step.items() if _is_most_of(step, fits)]


@lru_cache(maxsize=4096)  # and the parts of them far more often
def _fitting(text: Steps, words: tuple[str, ...]) -> dict[Step, tuple[StepCommand, TemplateFit]]:
    """Each step that has this command, with its best fit."""
    given, line = list(words), " ".join(words)
    keys = dict.fromkeys([steps.program_of(given), *words[1:2]])
    found: dict[Step, tuple[StepCommand, TemplateFit]] = {}
    for step, command in (each for key in keys for each in text.running(key)):
        fit = templates.fit(command.words, given) if command.clue in line else None
        # `tool` alone names a program. It is a command only if it is a script, or was run alone.
        if fit and (fit.kept[1:] or shell_words.is_path(command.words[0]) or fit.is_only_filled):
            best = found.setdefault(step, (command, fit))
            found[step] = best if best[1].weight >= fit.weight else (command, fit)
    return found


def _is_most_of(step: Step, fits: Fits) -> bool:
    """A step is not reached by its `cd` or its `| head` alone."""
    rarity = 0
    for command, fit in fits.values():
        if command.is_core:
            return True
        rarity += fit.rarity
    if rarity < DISTINCTIVE:
        return False
    words = (word for each in step.commands for word in each.words if not templates.is_hole(word))
    return 2 * sum(fit.weight for _, fit in fits.values()) >= sum(map(templates.weight_of, words))


def _closeness(match: StepMatch) -> tuple[int, int]:
    fits = [fit for _, fit in match.fits.values()]
    unused = len(match.step.commands if match.step else ()) - len(fits)
    dropped = sum(len(fit.dropped) for fit in fits)
    return dropped - match.weight, unused + sum(abs(len(fit.added) - fit.holes) for fit in fits)
