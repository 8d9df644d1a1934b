"""Puts a session in the store, never losing what was stored of it before.

Call the functions that write only inside `Store.writing`.
"""

from __future__ import annotations

import json
from collections.abc import Container, Iterator
from dataclasses import replace

from retrofit_watch.rules import RULES
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Session, merge_runs_of_both_readings
from retrofit_watch.skills import loaded_text
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system import paths
from retrofit_watch.text.masking import hide, mask, secrets_in, shorten_ids
from retrofit_watch.transcript import files
from retrofit_watch.triage.index import stored_cards, versions
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.store import codec
from retrofit_watch.triage.store.documents import Edit, Lesson
from retrofit_watch.triage.store.store import Store

MAX_CARDS = 300  # the most that are stored of a session with no entry
MAX_CARDS_OF_AN_ENTRY = 5000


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
        full = _merge_with_stored(full, stored, anchored)
    skills_by_source = {card.owner: card.skill for card in full.cards}
    skills_by_source.update({run.source: run.skill for run in full.every_run})
    for source, skill in skills_by_source.items():
        if store.sources.get(source.key) != skill:
            store.sources.put(source.key, skill)

    cards = _choose_cards_to_store(full, anchored)
    stripped = tuple(map(stored_cards.without_prose, cards))
    job = full.job if cards or full.watches else replace(full.job, name="")
    lacks_prose = stripped != tuple(cards)
    store.sessions.put(full.id, replace(full, cards=stripped, job=job, lacks_prose=lacks_prose))
    return full


def _choose_cards_to_store(session: Session, anchored: Container[str]) -> list[Card]:
    """List the findings, the anchored cards, and the best of the watched and orphaned cards."""
    watched = set(session.watched)
    candidates = [
        card
        for card in session.cards
        if card.is_orphan or card.owner in watched or card.source in watched
    ]
    limit = MAX_CARDS_OF_AN_ENTRY if session.watches else MAX_CARDS
    best = set(sorted(candidates, key=lambda card: card.detail_rank)[:limit])
    return [
        card for card in session.cards if card in best or card.is_finding or card.record in anchored
    ]


def add_review(store: Store, reading: SessionReading) -> Session:
    """Add a reading's reviews and findings to the stored session, and return what was added."""
    added = versions.store_versions(store, reading)
    added = replace(added, cards=tuple(map(stored_cards.without_prose, added.cards)))
    store.sessions.put(added.id, store.sessions[added.id].with_reviews_of(added))
    return added


def localize_findings(imported: Session, local: Session) -> Iterator[Card]:
    """Yield the imported findings, with the files and sources that the session has locally."""
    sources = {run.skill: run.source for run in local.runs}
    subagents = {paths.base_name(path): path for path in files.subagents_of(local.transcript)}
    for card in imported.cards:
        if card.is_finding:
            source = sources.get(card.skill, card.source)
            file = subagents.get(card.file, local.transcript)
            yield replace(card, file=file, owner=source, source=source)


def is_outdated(session: Session) -> bool:
    """Tell whether today's rules have neither read a session nor redone its cards."""
    return max(session.rules, session.redone_by) < RULES


def redo_session(session: Session) -> Session:
    """Return the session masked and summed up under today's rules, without its transcript."""
    secrets = set(secrets_in(session.job.name))
    withheld_cards = []
    for card in session.cards:
        for text in stored_cards.texts_of(card):
            secrets.update(secrets_in(text))
        withheld_card, values = stored_cards.withhold_secrets(card)
        withheld_cards.append(withheld_card)
        secrets.update(values)

    def redact(text: str) -> str:
        return hide(mask(text), secrets)

    def redact_json(encoded: str) -> str:
        return json.dumps(codec.map_strings(json.loads(encoded), redact))

    return replace(
        session,
        cards=tuple(stored_cards.redo_card(card, redact) for card in withheld_cards),
        requests=tuple(stored_cards.redo_card(card, redact) for card in session.requests),
        job=replace(session.job, name=shorten_ids(redact(session.job.name))),
        unknown_cards=tuple(map(redact_json, session.unknown_cards)),
        redone_by=RULES,
    )


def redo_all(store: Store) -> None:
    """Mask the stored sessions, versions and decisions again under today's rules.

    After an upgrade, no text may stay as older rules masked it.
    """
    for session in list(store.sessions.values()):
        if is_outdated(session):
            store.sessions.put(session.id, redo_session(session))
    for version in list(store.versions.values()):
        text = loaded_text.mask_skill_text(version.wording.text)
        if text != version.wording.text:
            wording = Wording.from_candidates(text, version.wording.values)
            store.versions.put(version.id, replace(version, wording=wording))
    for decision in list(store.decisions.values()):
        lessons = tuple(_mask_lesson(lesson) for lesson in decision.lessons)
        masked = replace(decision, note=mask(decision.note), lessons=lessons)
        if decision.edit:
            masked = replace(masked, edit=_mask_edit(decision.edit))
        if masked != decision:
            store.decisions.put(decision.id, masked)


def _mask_lesson(lesson: Lesson) -> Lesson:
    """Mask every field of a lesson."""
    return Lesson(**{name: mask(text) for name, text in vars(lesson).items()})


def _mask_edit(edit: Edit) -> Edit:
    """Mask an edit's texts. An edit that turns out to hold a secret can no longer be taken back."""
    encoded = codec.map_strings(codec.encode(replace(edit, written=())), mask)
    masked = codec.decode(Edit, encoded)
    if masked.replacements == edit.replacements:
        return replace(masked, written=edit.written)
    return masked


def _merge_with_stored(fresh: Session, stored: Session, anchored: Container[str]) -> Session:
    """Add to a freshly read session whatever only its stored copy has.

    Reading again replaces only what the rules made, and only if the files still have it all.
    """
    if not stored.origin:
        relocated = _relocate_cards(stored, fresh.transcript)
        fresh = _keep_runs_of_edited_files(fresh, relocated)
    elif fresh.origin:
        relocated = stored
    else:  # another machine's files and sources are not those of this one
        relocated = replace(stored, cards=tuple(localize_findings(stored, fresh)))

    is_poorer = _is_poorer_reading(fresh, stored)
    fresh_slots = {_slot_of(card) for card in fresh.cards if not card.is_finding}
    cards = list(fresh.cards)
    for card in stored.cards:
        if card.is_finding or _slot_of(card) in fresh_slots:
            continue
        if is_poorer:
            cards.append(replace(card, is_orphan=True))
        elif card.is_orphan or card.record in anchored:
            cards.append(card)

    runs, requests, passed_calls = fresh.runs, fresh.requests, fresh.passed_calls
    has_lost_records = is_poorer or stored.has_lost_records
    if has_lost_records:
        runs = merge_runs_of_both_readings(stored.runs + fresh.runs)
        requests = stored.requests + fresh.requests
        passed_calls = fresh.passed_calls | stored.passed_calls
    projects_provider = stored.projects_provider
    if projects_provider is None:
        projects_provider = fresh.projects_provider
    combined = replace(
        fresh,
        cards=tuple(cards),
        unknown_cards=stored.unknown_cards,
        runs=runs,
        requests=tuple({request.record: request for request in requests}.values()),
        passed_calls=passed_calls,
        has_lost_records=has_lost_records,
        routes=tuple(sorted({*stored.routes, *fresh.routes})),
        projects_provider=projects_provider,
    )
    return combined.with_reviews_of(relocated)


def _slot_of(card: Card) -> tuple[str, bool]:
    """Say which earlier card this one replaces. An event has one for a skill, one for the repo."""
    return card.record, card.skill.is_instructions


def _is_poorer_reading(fresh: Session, stored: Session) -> bool:
    """Tell whether a fresh reading may lack records, as a file is unreadable, damaged or cut."""
    if fresh.unreadable:
        return True
    old_sizes = {name: size for name, (size, _) in stored.stamps.items()}
    new_sizes = {name: size for name, (size, _) in fresh.stamps.items()}
    if fresh.skipped_lines > stored.skipped_lines and new_sizes == old_sizes:
        return True
    return any(new_sizes.get(name, -1) < size for name, size in old_sizes.items())


def _relocate_cards(stored: Session, transcript: str) -> Session:
    """Return the stored session with its cards pointing at the transcript's present place.

    A transcript moves when its session changes worktree.
    """
    old_stem = stored.transcript.removesuffix(".jsonl")
    new_stem = transcript.removesuffix(".jsonl")
    if old_stem == new_stem:
        return stored
    cards = (replace(card, file=card.file.replace(old_stem, new_stem, 1)) for card in stored.cards)
    return replace(stored, cards=tuple(cards))


def _keep_runs_of_edited_files(fresh: Session, stored: Session) -> Session:
    """Put back the stored runs and cards of commands and agents that a fresh reading missed.

    A command or an agent is known by its file, which may have been edited since it was read. A
    repo's instructions are known by their checkout, which may have been removed.
    """
    lost = {run.source for run in stored.runs if run.source.is_one_file and run.version}
    lost -= {run.source for run in fresh.runs if run.version}
    if not any(run.skill.is_instructions for run in fresh.every_run):
        lost.update(run.source for run in stored.every_run if run.skill.is_instructions)
        fresh = replace(fresh, bare_run=stored.bare_run)
    runs = [run for run in fresh.runs if run.source not in lost]
    runs.extend(run for run in stored.runs if run.source in lost)
    lost_cards = {
        _slot_of(card): card for card in stored.cards if card.owner in lost and not card.is_finding
    }
    # What a skill is to blame for is no candidate for a pattern of the repo.
    blamed = {
        card.record
        for card in lost_cards.values()
        if not card.skill.is_instructions and card.is_tied
    }
    cards = [
        card
        for card in fresh.cards
        if _slot_of(card) not in lost_cards and card.record not in blamed
    ]
    cards.extend(lost_cards.values())
    watched = sorted(lost.intersection(stored.watched).union(fresh.watched))
    return replace(fresh, runs=tuple(runs), cards=tuple(cards), watched=tuple(watched))
