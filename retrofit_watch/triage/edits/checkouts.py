"""Chooses the checkout in which to edit a skill."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.line_numbers import find_blamed_line
from retrofit_watch.skills import files
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths
from retrofit_watch.triage.patterns.pattern import Pattern


def choose_checkout(
    pattern: Pattern | None, usual: Source, list_checkouts: Callable[[], Iterable[Source]]
) -> Source:
    """Choose the checkout to edit: the usual one, unless only another worktree has the blamed line.

    Worktrees in which the skill ran come first. A mended pattern always gets the usual checkout.
    """
    if not pattern or pattern.mend:
        return usual
    cards = [card for card in pattern.cards if card.blame]
    if not cards or _has_blamed_line(usual, cards):
        return usual
    repo = git.root(usual.path)
    if not repo:
        return usual
    paths_that_ran = {paths.resolve_links(card.owner.path) for card in cards}
    worktrees = git.worktrees(repo)
    candidates = [source for source in list_checkouts() if git.root(source.path) in worktrees]
    candidates.sort(key=lambda source: source.path not in paths_that_ran)
    for source in candidates:
        if _has_blamed_line(source, cards):
            return source
    return usual


def _has_blamed_line(source: Source, cards: list[Card]) -> bool:
    """Tell whether this copy of the skill has a line that any of the cards blames."""
    for card in cards:
        assert card.blame
        path = files.resolve_in_source(source, card.blame.file)
        if path and find_blamed_line(card, "\n".join(files.read_lines(path))):
            return True
    return False
