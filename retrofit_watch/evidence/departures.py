"""Departures: with no error to show for it, the agent left the skill's command or path."""

from __future__ import annotations

import re
from typing import NamedTuple

from retrofit_watch.evidence import expected
from retrofit_watch.evidence.attempts import Attempt
from retrofit_watch.evidence.playbook import Page
from retrofit_watch.skills import templates
from retrofit_watch.skills.steps import Command, Step
from retrofit_watch.skills.templates import HOLE
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment

# Every folder may have one of these.
_COMMON_STEMS = frozenset(
    "readme skill claude agents index main __init__ package config settings types utils".split()  # noqa: SIM905
)
_SENDS_TO_READ = re.compile(r"\b(?:read|load|open|see|consult|follow|leia|veja|abra|siga)\b", re.I)


class Departure(NamedTuple):
    page: Page
    step: Step
    written: str
    used: str


def find(pages: list[Page], attempt: Attempt) -> Departure | None:
    matched = {number for match in attempt.matches for number in match.fits}
    own = [s for n, s in enumerate(attempt.segments) if n not in matched and shell_words.is_core(s)]
    for page in pages:
        for segment in own:
            if found := _other_command(page, segment):
                return found
        if attempt.call.tool == "Read" and (found := _other_path(page, attempt.call.file)):
            return found
    return None


def _other_command(page: Page, segment: Segment) -> Departure | None:
    program = segment.program
    rivals = shell_words.rivals_of(program)
    if not (paths.base_name(program) in page.text if "/" in program else rivals):
        return None
    if rivals and re.search(rf"(?<![\w-]){re.escape(program)} ", page.text):  # it is allowed for
        return None
    for step in page.steps:
        for command in step.commands:
            written = command.words[0]
            is_other = written in rivals if rivals else _has_moved(written, program)
            if is_other and _has_the_same_arguments(command, segment, needs_some=bool(rivals)):
                return Departure(page, step, written, program)
    return None


def _has_the_same_arguments(command: Command, segment: Segment, needs_some: bool) -> bool:
    words = [word for word in segment.words if word != "run"]  # which `pnpm test` can do without
    fit = templates.fit([words[0], *(w for w in command.words[1:] if w != "run")], words)
    return fit is not None and not fit.dropped and len(fit.kept) > needs_some


def _other_path(page: Page, given: str) -> Departure | None:
    name = paths.base_name(given)
    if name not in page.text or name.partition(".")[0].lower() in _COMMON_STEMS:
        return None
    namesakes = [(s, path) for s in page.steps for path in s.paths if paths.base_name(path) == name]
    if all(_has_moved(path, given) for _, path in namesakes):
        for step, written in namesakes:
            if _SENDS_TO_READ.search(step.text) and not expected.is_optional(step.text):
                return Departure(page, step, written, given)
    return None


def _has_moved(written: str, given: str) -> bool:
    """The same name in another folder, and not the same place reached from elsewhere."""
    wanted, steps = (templates.steps_of(path) for path in (written, given))
    if len(wanted) < 2 or len(steps) < 2 or wanted[-1] != steps[-1]:
        return False
    shared = zip(reversed(wanted[:-1]), reversed(steps[:-1]))
    for place, used in shared:
        if HOLE in place or "$" in used or ".." in (place, used):
            return False
        if place != used:
            return True
    return False
