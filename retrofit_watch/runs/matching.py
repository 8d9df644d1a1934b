"""Which steps of the loaded skills a call came from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from retrofit_watch.runs.card import Blame, Reason
from retrofit_watch.runs.page import Page
from retrofit_watch.skills import steps, templates
from retrofit_watch.skills.steps import Command, Step, Steps
from retrofit_watch.skills.templates import Fit
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment

Fits = dict[int, tuple[Command, Fit]]  # by the call's segment
DISTINCTIVE = 2  # the least rarity


@dataclass(eq=False)
class Match:
    """What ties an event to a skill. With no step, it is not known which line."""

    reason: Reason
    page: Page
    step: Step | None = None
    offset: int = 0  # the line within the step
    fits: Fits = field(default_factory=dict)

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
        return self.page.blame(step.index + offset, step.lines[offset]) if step else None

    @property
    def context(self) -> str:
        """What the skill says around the step, where it may say what to do on failure."""
        return self.page.steps.context_of(self.step) if self.step else ""


def of_command(pages: Sequence[Page], segments: list[Segment]) -> list[Match]:
    """For each segment that came from a step, the step that explains the most of the call."""
    found = []
    for page in pages:
        by_step: dict[Step, Fits] = {}
        for number, segment in enumerate(segments):
            for step, best in _fitting(page.steps, tuple(segment.words)).items():
                by_step.setdefault(step, {})[number] = best
        found += [
            Match(Reason.STEP, page, step, 0, fits)
            for step, fits in by_step.items()
            if _is_most_of(step, fits)
        ]
    chosen, explained = [], set[int]()
    for match in sorted(found, key=_closeness):
        for number in explained.intersection(match.fits):
            del match.fits[number]
        if match.step and match.fits and _is_most_of(match.step, match.fits):
            chosen.append(match)
            explained.update(match.fits)
    return chosen


def of_path(pages: Sequence[Page], path: str) -> Iterator[Match]:
    """The steps that give this path."""
    name = base_name(path)
    for page in pages:
        for step, written in page.steps.giving(name):
            if templates.is_same_path(written, path):
                yield Match(Reason.PATH, page, step)


def of_name(pages: Sequence[Page], name: str) -> Match | None:
    """The first step that names a tool, an agent type or a skill."""
    short = name.rpartition("__")[2]
    forms = {name, f"/{name}", *([short] if "_" in short or "-" in short else [])}
    for page in pages:
        for step in page.steps.having(short):
            if any(each in forms or each.rpartition(":")[2] in forms for each in step.names):
                return Match(Reason.NAME, page, step)
    return None


@lru_cache(maxsize=4096)  # agents repeat themselves
def _fitting(text: Steps, words: tuple[str, ...]) -> dict[Step, tuple[Command, Fit]]:
    """Each step that has this command, with its best fit."""
    given, line = list(words), " ".join(words)
    keys = dict.fromkeys([steps.program_of(given), *words[1:2]])
    found: dict[Step, tuple[Command, Fit]] = {}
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


def _closeness(match: Match) -> tuple[int, int]:
    fits = [fit for _, fit in match.fits.values()]
    unused = len(match.step.commands if match.step else ()) - len(fits)
    dropped = sum(len(fit.dropped) for fit in fits)
    return dropped - match.weight, unused + sum(abs(len(fit.added) - fit.holes) for fit in fits)
