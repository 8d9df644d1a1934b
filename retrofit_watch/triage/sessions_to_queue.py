"""Decides which of a session's skills deserve an entry, whether or not the hook saw them."""

from __future__ import annotations

from collections.abc import Container, Mapping

from retrofit_watch.runs.session import Session
from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.skills.watch import Watch


def find_tallies_to_queue(
    session: Session, watches: Mapping[str, Watch], only: Container[str] | None = None
) -> list[Tally]:
    """List a tally for each watched skill that the hook would queue, or that has a tied card.

    `watches` and `only` go by the skill's id. With `only`, a skill must be in it and have a tied
    card.
    """
    args = {watches[run.skill.id].arg for run in session.runs if run.skill.id in watches}
    hook_tallies = {tally.watch.arg: tally for tally in session.tallies if tally.watch.arg in args}
    to_queue = {}
    if only is None:
        for arg, tally in hook_tallies.items():
            if tally.is_due and tally.friction and arg not in session.taught:
                to_queue[arg] = tally

    own_cards = [card for card in session.cards if not (card.is_copy or card.skill.is_instructions)]
    for skill in dict.fromkeys(card.skill for card in own_cards if card.is_tied):
        watch = watches.get(skill.id)
        if not watch or watch.arg in session.taught:
            continue
        if only is not None and skill.id not in only:
            continue
        hook_tally = hook_tallies.get(watch.arg)
        if hook_tally and hook_tally.friction:
            to_queue[watch.arg] = hook_tally
        else:
            points = sum(card.kind.is_point for card in own_cards if card.skill == skill)
            to_queue[watch.arg] = Tally(watch, points, points)
    return list(to_queue.values())
