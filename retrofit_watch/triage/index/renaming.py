"""Moves what is stored from one skill to another, which it has turned out to be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from retrofit_watch.runs.session import Session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.index import versions
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.store.documents import record_of_skill
from retrofit_watch.triage.store.store import Store


def in_session(store: Store, session: Session, renamed: Mapping[Skill, Skill]) -> None:
    moved = SessionReading(
        session.with_skills(lambda skill: renamed.get(skill, skill)), store.versions
    )
    store.sessions.put(session.id, versions.placed(store, moved))


def in_notes(store: Store, renamed: Mapping[Skill, Skill]) -> None:
    """Move the notes and lessons that are about a whole skill."""
    records = {record_of_skill(old): record_of_skill(new) for old, new in renamed.items()}
    for each in [e for e in store.decisions.values() if not e.records.isdisjoint(records)]:
        own = frozenset(records.get(record, record) for record in each.records)
        store.decisions.put(each.id, replace(each, records=own))
