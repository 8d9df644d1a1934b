"""Puts a session in the store, never losing what was kept of it before. Inside `Store.writing`."""

from __future__ import annotations

import json
from collections.abc import Container, Iterator
from dataclasses import replace

from retrofit_watch.rules import RULES
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Session, of_both_readings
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

MAX_CARDS = 300  # of one session
MAX_CARDS_OF_AN_ENTRY = 5000


def anchors(store: Store) -> set[str]:
    """The records whose cards a mute, a lesson, a note or a finding's pattern depend on."""
    needing = (each for each in store.decisions.values() if each.needs_its_cards)
    reviewed = (each for each in store.sessions.values() if each.reviews)
    named = {card.same_as for session in reviewed for card in session.cards}
    return named.union(record.id for decision in needing for record in decision.records)


def keep(store: Store, reading: SessionReading, anchored: Container[str]) -> Session:
    """Returns it in full: with the prose, and the cards of unwatched skills, which are not kept."""
    full = versions.placed(store, reading)
    if kept := store.sessions.get(full.id):
        full = _with_what_it_lacks(full, kept, anchored)
    sources = {run.source: run.skill for run in full.runs}
    for source, skill in {**{card.owner: card.skill for card in full.cards}, **sources}.items():
        if store.sources.get(source.key) != skill:
            store.sources.put(source.key, skill)

    def must_stay(card: Card) -> bool:
        return card.is_finding or card.record in anchored

    watched = set(full.watched)
    own = [e for e in full.cards if e.is_orphan or not watched.isdisjoint((e.owner, e.source))]
    limit = MAX_CARDS_OF_AN_ENTRY if full.watches else MAX_CARDS
    best = set(sorted(own, key=lambda each: each.thinness)[:limit])
    cards = [each for each in full.cards if each in best or must_stay(each)]
    bare = tuple(map(stored_cards.without_prose, cards))
    job = full.job if cards or full.watches else replace(full.job, name="")
    lacks_prose = bare != tuple(cards)
    store.sessions.put(full.id, replace(full, cards=bare, job=job, lacks_prose=lacks_prose))
    return full


def add_review(store: Store, found: SessionReading) -> Session:
    """Returns what was added."""
    news = versions.placed(store, found)
    news = replace(news, cards=tuple(map(stored_cards.without_prose, news.cards)))
    store.sessions.put(news.id, store.sessions[news.id].with_reviews_of(news))
    return news


def findings_here(imported: Session, local: Session) -> Iterator[Card]:
    """Give imported findings the files and the sources that the session has on this machine."""
    sources = {each.skill: each.source for each in local.runs}
    subagents = {paths.base_name(each): each for each in files.subagents_of(local.transcript)}
    for card in (each for each in imported.cards if each.is_finding):
        source = sources.get(card.skill, card.source)
        file = subagents.get(card.file, local.transcript)
        yield replace(card, file=file, owner=source, source=source)


def is_outdated(session: Session) -> bool:
    return max(session.rules, session.redone_by) < RULES


def redone(session: Session) -> Session:
    """Under today's rules, without its transcript."""
    texts = [session.job.name, *(e for card in session.cards for e in stored_cards.texts_of(card))]
    known = {value for text in texts for value in secrets_in(text)}
    withheld = [stored_cards.withheld(each) for each in session.cards]
    known.update(value for _, values in withheld for value in values)

    def masked(text: str) -> str:
        return hide(mask(text), known)

    cards = tuple(stored_cards.redone(each, masked) for each, _ in withheld)
    requests = tuple(stored_cards.redone(each, masked) for each in session.requests)
    job = replace(session.job, name=shorten_ids(masked(session.job.name)))
    unknown = (json.dumps(codec.map_strings(json.loads(e), masked)) for e in session.unknown_cards)
    session = replace(session, requests=requests)
    return replace(session, cards=cards, job=job, unknown_cards=tuple(unknown), redone_by=RULES)


def redo_all(store: Store) -> None:
    """After an upgrade, no text stays as older rules masked it."""
    for session in list(filter(is_outdated, store.sessions.values())):
        store.sessions.put(session.id, redone(session))
    for version in list(store.versions.values()):
        text, values = loaded_text.mask_skill_text(version.wording.text), version.wording.values
        if text != version.wording.text:
            store.versions.put(
                version.id, replace(version, wording=Wording.from_candidates(text, values))
            )
    for decision in list(store.decisions.values()):
        lessons = tuple(Lesson(*map(mask, vars(each).values())) for each in decision.lessons)
        masked = replace(decision, note=mask(decision.note), lessons=lessons)
        if decision.edit:
            masked = replace(masked, edit=_masked_again(decision.edit))
        if masked != decision:
            store.decisions.put(decision.id, masked)


def _masked_again(edit: Edit) -> Edit:
    """One that turns out to hold a secret can no longer be taken back."""
    texts = codec.map_strings(codec.encode(replace(edit, written=())), mask)
    masked = codec.decode(Edit, texts)
    return replace(masked, written=edit.written * (masked.replacements == edit.replacements))


def _with_what_it_lacks(fresh: Session, kept: Session, anchored: Container[str]) -> Session:
    """Reading again replaces only what the rules made, and only if the files still have it all."""
    if not kept.origin:
        moved = _moved(kept, fresh.transcript)
        fresh = _with_changed_definitions(fresh, moved)
    else:  # another machine's files and sources are not those of this one
        moved = kept if fresh.origin else replace(kept, cards=tuple(findings_here(kept, fresh)))
    before, now = ({name: size for name, (size, _) in e.stamps.items()} for e in (kept, fresh))
    is_poorer = (
        bool(fresh.unreadable)
        or (fresh.skipped_lines > kept.skipped_lines and now == before)
        or any(now.get(name, -1) < size for name, size in before.items())
    )
    found, cards = {card.record for card in fresh.cards if not card.is_finding}, list(fresh.cards)
    for card in (each for each in kept.cards if not (each.is_finding or each.record in found)):
        if is_poorer:
            cards.append(replace(card, is_orphan=True))
        elif card.is_orphan or card.record in anchored:
            cards.append(card)
    has_lost = is_poorer or kept.has_lost_records
    whole = replace(
        fresh,
        cards=tuple(cards),
        unknown_cards=kept.unknown_cards,
        runs=of_both_readings(kept.runs + fresh.runs) if has_lost else fresh.runs,
        requests=tuple({e.record: e for e in kept.requests * has_lost + fresh.requests}.values()),
        passed_calls=fresh.passed_calls | kept.passed_calls if has_lost else fresh.passed_calls,
        has_lost_records=has_lost,
        routes=tuple(sorted({*kept.routes, *fresh.routes})),
        projects_provider=(fresh if kept.projects_provider is None else kept).projects_provider,
    )
    return whole.with_reviews_of(moved)


def _moved(kept: Session, transcript: str) -> Session:
    """A transcript moves when its session changes worktree."""
    was, is_now = (each.removesuffix(".jsonl") for each in (kept.transcript, transcript))
    cards = (replace(each, file=each.file.replace(was, is_now, 1)) for each in kept.cards)
    return kept if was == is_now else replace(kept, cards=tuple(cards))


def _with_changed_definitions(fresh: Session, kept: Session) -> Session:
    """A command or an agent is known by its file, which may have been edited since it was read."""
    lost = {each.source for each in kept.runs if each.source.is_one_file and each.version}
    lost -= {each.source for each in fresh.runs if each.version}
    runs = [each for each in fresh.runs if each.source not in lost]
    runs += (each for each in kept.runs if each.source in lost)
    own = {each.record: each for each in kept.cards if each.owner in lost and not each.is_finding}
    cards = *(each for each in fresh.cards if each.record not in own), *own.values()
    watched = sorted(lost.intersection(kept.watched).union(fresh.watched))
    return replace(fresh, runs=tuple(runs), cards=cards, watched=tuple(watched))
