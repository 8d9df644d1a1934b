"""Merges a new reading of a session with the stored one, so that nothing stored is lost."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Session, merge_runs_of_both_readings
from retrofit_watch.system import paths
from retrofit_watch.transcript import files


def merge_with_stored(fresh: Session, stored: Session, anchored: Container[str]) -> Session:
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


def localize_findings(imported: Session, local: Session) -> Iterator[Card]:
    """Yield the imported findings, with the files and sources that the session has locally."""
    sources = {run.skill: run.source for run in local.runs}
    subagents = {paths.base_name(path): path for path in files.subagents_of(local.transcript)}
    for card in imported.cards:
        if card.is_finding:
            source = sources.get(card.skill, card.source)
            file = subagents.get(card.file, local.transcript)
            yield replace(card, file=file, owner=source, source=source)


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
