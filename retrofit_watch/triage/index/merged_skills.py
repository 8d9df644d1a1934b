"""Moves what is stored of a skill to another skill, when the two turn out to be the same."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from retrofit_watch.runs.session import Session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage.index import versions
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.store.documents import record_of_skill
from retrofit_watch.triage.store.store import Store


def rename_in_session(store: Store, session: Session, renamed: Mapping[Skill, Skill]) -> None:
    """Store a session with each skill in `renamed` replaced by its new identity."""
    session = session.with_skills(lambda skill: renamed.get(skill, skill))
    reading = SessionReading(session, store.versions)
    store.sessions.put(session.id, versions.store_versions(store, reading))


def rename_in_notes(store: Store, renamed: Mapping[Skill, Skill]) -> None:
    """Move the notes and lessons that are about a whole skill to that skill's new identity."""
    new_records = {record_of_skill(old): record_of_skill(new) for old, new in renamed.items()}
    for decision in list(store.decisions.values()):
        if not decision.records.isdisjoint(new_records):
            records = frozenset(new_records.get(record, record) for record in decision.records)
            store.decisions.put(decision.id, replace(decision, records=records))
