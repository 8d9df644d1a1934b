"""Which of a session's skills deserve an entry, whether or not the hook saw them."""

from __future__ import annotations

from collections.abc import Container, Mapping

from retrofit_watch.runs.session import Session
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills.watch import Watch


def worth_an_entry(
    session: Session, watches: Mapping[str, Watch], only: Container[str] | None = None
) -> list[Tally]:
    """List the skills that the hook would queue, or that have a tied card.

    `watches` and `only` go by the skill's id. With `only`, it takes a tied card of one of those.
    """
    args = {watches[run.skill.id].arg for run in session.runs if run.skill.id in watches}
    counted = {each.watch.arg: each for each in session.tallies if each.watch.arg in args}
    due = (each for each in counted.values() if each.is_due and each.friction and only is None)
    found = {each.watch.arg: each for each in due if each.watch.arg not in session.taught}
    for skill in {card.skill: None for card in session.cards if card.is_tied and not card.is_copy}:
        watch = watches.get(skill.id)
        if watch and watch.arg not in session.taught and (only is None or skill.id in only):
            own = [each for each in session.cards if each.skill == skill and not each.is_copy]
            points = sum(each.kind.is_point for each in own)
            tally = counted.get(watch.arg)
            found[watch.arg] = tally if tally and tally.friction else Tally(watch, points, points)
    return list(found.values())
