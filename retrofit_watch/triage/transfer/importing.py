"""Merges exports into this machine's data, with the same result in any order, however often."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from retrofit_watch import queue
from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.triage import scan
from retrofit_watch.triage.decisions.lessons import record_of_entry
from retrofit_watch.triage.index import kit_files, merging, storing
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import Edit, EditState, record_of_skill
from retrofit_watch.triage.store.store import Store
from retrofit_watch.triage.transfer import foreign_paths, skill_matching
from retrofit_watch.triage.transfer.export_file import Export


@dataclass
class ImportCounts:
    """The runs, decisions and pending entries that an import added to this machine."""

    runs: list[Run] = field(default_factory=list)
    decisions: int = 0
    entries: list[Entry] = field(default_factory=list)


def import_exports(exports: list[Export], triage: Triage) -> ImportCounts:
    """Merge the exports into the store and the queue, and return what was new."""
    store = triage.store
    added = ImportCounts()
    offered: dict[str, list[Entry]] = {}  # by session, the entries that came with its best copy
    with triage.lock, store.exclusive_lock():
        triage.refresh()
        with store.writing():
            for export in exports:
                local_skills = _match_skills(export, triage)
                added.decisions += _add_decisions(export, local_skills, store)
                offered.update(_add_sessions(export, local_skills, store, added))
        kit_files.adopt(store, triage.skills)

        to_queue: dict[str, list[Entry]] = {}
        for export in exports:
            for session in export.sessions:
                if session.reviews:  # A review's findings may have earned the session an entry.
                    to_queue[session.id] = []
        to_queue.update(offered)
        queued = _queue_entries(to_queue, triage)

        done_entries = [entry for export in exports for entry in export.entries if entry.done_ts]
        _finish_entries(done_entries, triage)
        _store_finishings(exports, triage)
        board = triage.refresh()
    added.entries = [entry for entry in queued if entry.id in board.pending]
    return added


def _match_skills(export: Export, triage: Triage) -> dict[Skill, Skill]:
    """Map each skill of an export to the same skill on this machine, or else to itself."""
    wordings = {version.id: version.wording for version in export.versions}
    versions_run: dict[Skill, set[str]] = {}
    for session in export.sessions:
        for card in session.cards:
            versions_run.setdefault(card.skill, set())
    for session in export.sessions:
        for run in session.runs:
            version_ids = versions_run.setdefault(run.skill, set())
            if run.version in wordings:
                version_ids.add(run.version)
    local_skills = {}
    for skill, version_ids in versions_run.items():
        ran = [wordings[id_] for id_ in version_ids]
        local_skills[skill] = skill_matching.match_skill(skill, ran, triage.skills, triage.store)
    return local_skills


def _add_decisions(export: Export, local_skills: dict[Skill, Skill], store: Store) -> int:
    """Merge an export's decisions into the store, and return how many were new."""
    local_records = {
        record_of_skill(imported): record_of_skill(local)
        for imported, local in local_skills.items()
    }
    count_before = len(store.decisions)
    for decision in export.decisions:
        stored = store.decisions.get(decision.id, replace(decision, records=frozenset()))
        records = stored.records.union(
            local_records.get(record, record) for record in decision.records
        )
        edit = stored.edit
        if edit and decision.edit:
            edit = max(edit, decision.edit, key=_rank_edit)
        merged = replace(stored, records=records, edit=edit)
        if merged != stored:
            store.decisions.put(decision.id, merged)
    return len(store.decisions) - count_before


def _rank_edit(edit: Edit) -> tuple[float, ...]:
    """Return a sort key that is higher for the copy of an edit that has come further."""
    return (
        bool(edit.written),  # An edit that was written here wins, so that it can be taken back.
        edit.applied_at,
        edit.fate is EditState.REJECTED,
        edit.fate is EditState.UNDONE,
        edit.fate is EditState.APPLIED,
        edit.is_replaced,
    )


def _add_sessions(
    export: Export, local_skills: dict[Skill, Skill], store: Store, added: ImportCounts
) -> dict[str, list[Entry]]:
    """Merge an export's sessions into the store, and note their new runs in `added`.

    A session of this machine gains only reviews. One that was imported before may have gone on
    since, so a fuller copy replaces it. Return the export's pending entries by session, except for
    sessions of which the store has a fuller copy.
    """
    versions = {version.id: version for version in export.versions}
    anchored = storing.find_anchored_records(store)
    offered: dict[str, list[Entry]] = {}
    for imported in export.sessions:
        if not (imported.runs or imported.cards):
            continue
        stored = store.sessions.get(imported.id)
        session = foreign_paths.with_skills(imported, lambda skill: local_skills[skill])
        if stored is None or (stored.origin and _rank_session(session) > _rank_session(stored)):
            known_runs = {(run.skill, run.record) for run in stored.runs} if stored else set()
            kept = storing.store_session(store, SessionReading(session, versions), anchored)
            added.runs.extend(run for run in kept.runs if (run.skill, run.record) not in known_runs)
        elif session.reviews:  # The poorer copy may be the one that was reviewed.
            cards = session.cards if stored.origin else tuple(_find_new_findings(session, stored))
            reviewed = replace(session, runs=(), cards=cards)
            storing.add_review(store, SessionReading(reviewed, versions))
        elif not imported.id:  # The empty id holds the cards that belong to no session.
            known_cards = {card.record for card in stored.cards}
            new_cards = tuple(card for card in session.cards if card.record not in known_cards)
            store.sessions.put("", replace(stored, cards=stored.cards + new_cards))
        if _rank_session(session) >= _rank_session(store.sessions[imported.id]):
            offered[imported.id] = []
    for entry in export.entries:
        if not entry.done_ts and (entry.session in offered or entry.session not in store.sessions):
            offered.setdefault(entry.session, []).append(entry)
    return offered


def _find_new_findings(imported: Session, local: Session) -> Iterator[Card]:
    """Yield the findings of an imported session that this machine's copy of it lacks."""
    known_records = {card.record for card in local.cards if card.is_finding}
    for card in merging.localize_findings(imported, local):
        if card.record not in known_records:
            yield card


def _rank_session(session: Session) -> tuple[float, ...]:
    """Return a sort key that is higher for the later or fuller copy of a session."""
    rule_cards = [card for card in session.cards if not card.is_finding]
    fixed_cards = [card for card in rule_cards if card.fix is not None]
    return session.written, len(session.runs), len(fixed_cards), len(rule_cards)


def _queue_entries(offered: dict[str, list[Entry]], triage: Triage) -> list[Entry]:
    """Queue the entries offered for each imported session, and return those that were added.

    An unattended session that came with no entry may be given one. An entry that came with a
    poorer copy of its session is withdrawn, unless it has a note.
    """
    board = triage.refresh()
    entries = []
    stale_ids = []
    for session_id, offered_entries in offered.items():
        session = board.sessions.get(session_id)
        if session and not session.origin:
            continue
        new_entries = offered_entries
        if session and not new_entries:
            new_entries = scan.make_entry_if_unattended(session, board)
        entries += new_entries
        new_ids = {entry.id for entry in new_entries}
        newest = max((entry.ts for entry in new_entries), default=0)
        for entry in board.by_session.get(session_id, ()):
            is_pending_import = entry.origin and not entry.done_ts
            is_superseded = entry.ts < newest and entry.id not in new_ids
            has_note = record_of_entry(entry).id in board.decisions_on
            if is_pending_import and is_superseded and not has_note:
                stale_ids.append(entry.id)
    queue.withdraw(board.data_dirs, stale_ids, triage.patience)
    return triage.add(entries) if entries else []


def _finish_entries(entries: list[Entry], triage: Triage) -> None:
    """Record imported entries as done in the queue. Of two verdicts on one, the later holds."""
    board = triage.refresh()
    local_entries = {entry.id: entry for entry in board.listing.entries}
    latest = {entry.id: entry for entry in sorted(entries, key=lambda entry: entry.done_ts)}
    finished = []
    for entry in latest.values():
        local = local_entries.get(entry.id)
        if local and local.done_ts >= entry.done_ts:
            continue
        record = local.record if local else entry.record  # A local entry keeps its paths.
        verdict = {"done_ts": entry.done_ts, "outcome": entry.record["outcome"]}
        finished.append(Entry({**record, **verdict}))
    if finished:
        folder = scan.choose_data_dir(board.data_dirs or triage.named_dirs or [])
        queue.record_finished(folder, board.data_dirs, finished, triage.patience)


def _store_finishings(exports: list[Export], triage: Triage) -> None:
    """Store which act finished each imported entry, which `done.jsonl` does not say."""
    store = triage.store
    done_entries = {entry.id: entry for entry in triage.refresh().listing.finished}
    with store.writing():
        for export in exports:
            for finished in export.finished:
                entry = done_entries.get(finished.entry)
                if entry and entry.origin and entry.done_ts == finished.at:
                    store.finished.put(finished.entry, replace(finished, data_dir=entry.data_dir))
