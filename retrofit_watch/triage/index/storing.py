"""Puts a session, or a review of it, in the store.

Call the functions that write only inside `Store.writing`.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from retrofit_watch.runs.session import Session
from retrofit_watch.triage.index import merging, stored_cards, versions
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.store.store import Store


def find_anchored_records(store: Store) -> set[str]:
    """Return the records whose cards a mute, a lesson, a note or a finding's pattern depends on."""
    records: set[str] = set()
    for session in store.sessions.values():
        if session.reviews:
            records.update(card.same_as for card in session.cards)
    for decision in store.decisions.values():
        if decision.needs_its_cards:
            records.update(record.id for record in decision.records)
    return records


def store_session(store: Store, reading: SessionReading, anchored: Container[str]) -> Session:
    """Store the session that was read, merged with what was stored of it, and return it in full.

    The full session has what is not stored: the prose, and the cards of unwatched skills. A card
    whose record is in `anchored` is always stored.
    """
    full = versions.store_versions(store, reading)
    if stored := store.sessions.get(full.id):
        full = merging.merge_with_stored(full, stored, anchored)
    skills_by_source = {card.owner: card.skill for card in full.cards}
    skills_by_source.update({run.source: run.skill for run in full.every_run})
    for source, skill in skills_by_source.items():
        if store.sources.get(source.key) != skill:
            store.sources.put(source.key, skill)

    cards = stored_cards.choose(full, anchored)
    stripped = tuple(map(stored_cards.without_prose, cards))
    job = full.job if cards or full.watches else replace(full.job, name="")
    lacks_prose = stripped != tuple(cards)
    store.sessions.put(full.id, replace(full, cards=stripped, job=job, lacks_prose=lacks_prose))
    return full


def add_review(store: Store, reading: SessionReading) -> Session:
    """Add a reading's reviews and findings to the stored session, and return what was added."""
    added = versions.store_versions(store, reading)
    added = replace(added, cards=tuple(map(stored_cards.without_prose, added.cards)))
    store.sessions.put(added.id, store.sessions[added.id].with_reviews_of(added))
    return added
