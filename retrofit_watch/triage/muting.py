"""Muting: a pattern counts as noise from then on, in every session, until it is unmuted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from retrofit_watch.triage.model import Change, Role
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.verdicts import Receipt, decision_on, new_id


def mute(patterns: Sequence[Pattern], now: float) -> Receipt:
    act = new_id()
    mutes = [
        replace(decision_on(each, act, now), role=Role.MUTE) for each in patterns if not each.mutes
    ]
    return Receipt(Change(add=tuple(mutes)))


def unmute(patterns: Sequence[Pattern]) -> Receipt:
    return Receipt(Change(remove=tuple(each for pattern in patterns for each in pattern.mutes)))
