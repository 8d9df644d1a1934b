"""The checkouts in which a skill could be edited."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from retrofit_watch.runs.line_numbers import line_in
from retrofit_watch.skills import files
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths
from retrofit_watch.triage.patterns.pattern import Pattern


def with_the_line(
    pattern: Pattern | None, usual: Source, others: Callable[[], Iterable[Source]]
) -> Source:
    """Choose the usual one, unless the failing line is only on a branch where the skill ran."""
    cards = [each for each in pattern.cards if each.blame] if pattern and not pattern.mend else []

    def has_it(source: Source) -> bool:
        named = ((card, files.inside(source, card.blame.file)) for card in cards if card.blame)
        return any(line_in(card, "\n".join(files.lines_of(path))) for card, path in named if path)

    if not cards or has_it(usual) or not (repo := git.root(usual.path)):
        return usual
    ran = {paths.real(each.owner.path) for each in cards}
    trees = git.worktrees(repo)
    branches = (each for each in others() if git.root(each.path) in trees)
    return next(filter(has_it, sorted(branches, key=lambda each: each.path not in ran)), usual)
