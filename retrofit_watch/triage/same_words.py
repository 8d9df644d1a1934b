"""Finds the other lines of the user's files in which a pattern's failing words still stand."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import KIT, Source
from retrofit_watch.system import git
from retrofit_watch.text.masking import mask
from retrofit_watch.triage.edits import other_lines, swaps
from retrofit_watch.triage.edits.other_lines import OtherLine
from retrofit_watch.triage.edits.swaps import Swap
from retrofit_watch.triage.patterns import failing_words
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.patterns.status import list_applied_edits
from retrofit_watch.triage.service import Triage


def find_for_pattern(triage: Triage, pattern: Pattern) -> list[OtherLine]:
    """List the lines, other than the blamed one, that have the words on which a pattern failed."""
    edits = [edit for edit in list_applied_edits(pattern) if not edit.is_a_finding]
    if not (pattern.trail or edits) or pattern.skill.id not in triage.board.watches:
        return []
    location = triage.line_history(pattern.skill).location
    if location is None or location.kind == KIT or plugins.is_in_plugin_dirs(location.path):
        return []
    roots = list_roots(location)
    card = triage.with_current_line(pattern.example)
    wanted = [swap for edit in edits for swap in swaps.find(edit.replacements, roots)]
    if not wanted and (words := _widen(failing_words.find_in_blamed_line(card), roots)):
        wanted = [Swap(words)]
    lines = [line for swap in wanted for line in find(triage, location, pattern, swap)]
    blamed = (card.blame.file, card.blame.line) if card.blame else None
    return list(
        {
            line.place: line
            for line in lines
            if line.source != location or (line.name_in_source, line.number) != blamed
        }.values()
    )


def find(
    triage: Triage, location: Source, pattern: Pattern | None, swap: Swap
) -> Iterator[OtherLine]:
    """Yield the lines in a skill's repo for which a swap holds, less those that a run passed."""
    since = pattern.first_seen if pattern else 0
    for line in other_lines.find(swap, location, triage.skills.owners.config):
        if not _has_passed(triage, line, since):
            yield line


def list_roots(location: Source) -> list[str]:
    """List the folders at which a relative path in a skill may start."""
    return [location.root, git.root(location.root) or location.root]


def _widen(words: str, roots: list[str]) -> str:
    """Return the highest folder of a missing path that is missing too, or else the words."""
    widest = words
    folder = posixpath.dirname(words) if " " not in words else ""
    while "/" in folder.lstrip("/") and not swaps.exists(folder, roots):
        if swaps.exists(posixpath.dirname(folder), roots):
            widest = folder + "/"
        folder = posixpath.dirname(folder)
    return widest if swaps.is_a_command(widest) else ""


def _has_passed(triage: Triage, line: OtherLine, since: float) -> bool:
    """Tell whether the last run that tried a line passed it.

    A pass from before the first failure proves nothing, since the path may have moved after it.
    """
    with triage.lock:
        skill = triage.skills.owners.skill_of(line.source)
    runs = [run for run in triage.board.runs.get(skill, ()) if run.at >= since]
    if not runs:
        return False
    history = triage.line_history(skill)
    [key] = history.keys_in(mask(line.text))[:1]
    for run in reversed(runs):
        for coverage in run.passages:
            if key in history.keys_at(coverage.version, coverage.reached - coverage.unproven):
                return key not in history.keys_at(coverage.version, coverage.failed)
    return False
