"""Takes exports in. The result is the same in any order, and however often."""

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
from retrofit_watch.triage.index import kit_files, storing
from retrofit_watch.triage.index.reading import SessionReading
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.documents import Edit, EditState, record_of_skill
from retrofit_watch.triage.store.store import Store
from retrofit_watch.triage.transfer import foreign_paths, skill_matching
from retrofit_watch.triage.transfer.export_file import Export


@dataclass
class ImportCounts:
    """What was news."""

    runs: list[Run] = field(default_factory=list)
    decisions: int = 0
    entries: list[Entry] = field(default_factory=list)


def take_in(exports: list[Export], triage: Triage) -> ImportCounts:
    store, news = triage.store, ImportCounts()
    offered: dict[str, list[Entry]] = {}  # for each session, those that came with its best copy
    with triage.lock, store.exclusively():
        triage.refresh()
        with store.writing():
            for export in exports:
                skills = _skills(export, triage)
                news.decisions += _add_decisions(export, skills, store)
                offered.update(_add_sessions(export, skills, store, news))
        kit_files.adopt(store, triage.skills)
        reviewed = (each.id for export in exports for each in export.sessions if each.reviews)
        _requeue({**{id_: [] for id_ in reviewed}, **offered}, triage, news)
        _finish([each for export in exports for each in export.entries if each.done_ts], triage)
        done = {each.id: each for each in triage.refresh().listing.finished}
        with store.writing():  # who decided what, which `done.jsonl` does not say
            for each in (each for export in exports for each in export.finished):
                entry = done.get(each.entry)
                if entry and entry.origin and entry.done_ts == each.at:
                    store.finished.put(each.entry, replace(each, data_dir=entry.data_dir))
        board = triage.refresh()
    news.entries = [each for each in news.entries if each.id in board.pending]
    return news


def _skills(export: Export, triage: Triage) -> dict[Skill, Skill]:
    texts = {each.id: each.wording for each in export.versions}
    ran: dict[Skill, set[str]] = {card.skill: set() for e in export.sessions for card in e.cards}
    for run in (run for each in export.sessions for run in each.runs):
        ran.setdefault(run.skill, set()).update(texts.keys() & {run.version})
    return {
        skill: skill_matching.ours(
            skill, [texts[each] for each in versions], triage.skills, triage.store
        )
        for skill, versions in ran.items()
    }


def _add_decisions(export: Export, skills: dict[Skill, Skill], store: Store) -> int:
    renamed = {record_of_skill(theirs): record_of_skill(ours) for theirs, ours in skills.items()}
    before = len(store.decisions)
    for given in export.decisions:
        kept = store.decisions.get(given.id, replace(given, records=frozenset()))
        records = kept.records.union(renamed.get(each, each) for each in given.records)
        edit = max(kept.edit, given.edit, key=_progress) if kept.edit and given.edit else kept.edit
        if (merged := replace(kept, records=records, edit=edit)) != kept:
            store.decisions.put(given.id, merged)
    return len(store.decisions) - before


def _progress(edit: Edit) -> tuple[float, ...]:
    """How far it has come. One that is written here stays, so that it can be taken back."""
    ends = (
        edit.fate is EditState.REJECTED,
        edit.fate is EditState.UNDONE,
        edit.fate is EditState.APPLIED,
    )
    return bool(edit.written), edit.applied_at, *ends, edit.is_replaced


def _add_sessions(
    export: Export, skills: dict[Skill, Skill], store: Store, news: ImportCounts
) -> dict[str, list[Entry]]:
    """A session of this machine gains only reviews. An imported one may have gone on."""
    versions, anchored = {each.id: each for each in export.versions}, storing.anchors(store)
    offered: dict[str, list[Entry]] = {}
    for given in (each for each in export.sessions if each.runs or each.cards):
        kept, session = (
            store.sessions.get(given.id),
            foreign_paths.with_skills(given, skills.__getitem__),
        )
        if kept is None or (kept.origin and _richness(session) > _richness(kept)):
            known = {(run.skill, run.record) for run in (kept.runs if kept else ())}
            added = storing.keep(store, SessionReading(session, versions), anchored)
            news.runs += (run for run in added.runs if (run.skill, run.record) not in known)
        elif session.reviews:  # the poorer copy may be the one that was reviewed
            cards = session.cards if kept.origin else tuple(_new_findings(session, kept))
            storing.add_review(
                store, SessionReading(replace(session, runs=(), cards=cards), versions)
            )
        elif not given.id:  # cards that belong to no session
            known_cards = {card.record for card in kept.cards}
            more = tuple(card for card in session.cards if card.record not in known_cards)
            store.sessions.put("", replace(kept, cards=kept.cards + more))
        if _richness(session) >= _richness(store.sessions[given.id]):
            offered[given.id] = []
    for entry in export.entries:
        if not entry.done_ts and (entry.session in offered or entry.session not in store.sessions):
            offered.setdefault(entry.session, []).append(entry)
    return offered


def _new_findings(imported: Session, local: Session) -> Iterator[Card]:
    known = {each.record for each in local.cards if each.is_finding}
    return (each for each in storing.findings_here(imported, local) if each.record not in known)


def _richness(session: Session) -> tuple[float, ...]:
    cards = [each for each in session.cards if not each.is_finding]
    return session.written, len(session.runs), sum(e.fix is not None for e in cards), len(cards)


def _requeue(offered: dict[str, list[Entry]], triage: Triage, news: ImportCounts) -> None:
    """An entry that came with a poorer copy of its session gives way, unless it has a note."""
    board, entries, stale = triage.refresh(), [], list[str]()
    for id_, given in offered.items():
        session = board.sessions.get(id_)
        if session is None or session.origin:
            own = given or (scan.entry_if_unattended(session, board) if session else [])
            entries += own
            newest = max((each.ts for each in given or own), default=0)
            waiting = (e for e in board.by_session.get(id_, ()) if e.origin and not e.done_ts)
            older = (e for e in waiting if e.ts < newest and e.id not in {o.id for o in own})
            stale += (e.id for e in older if record_of_entry(e).id not in board.decisions_on)
    queue.withdraw(board.data_dirs, stale, triage.patience)
    news.entries = triage.add(entries) if entries else []


def _finish(entries: list[Entry], triage: Triage) -> None:
    """Of two verdicts on one entry, the later holds."""
    board = triage.refresh()
    here = {each.id: each for each in board.listing.entries}
    latest = {each.id: each for each in sorted(entries, key=lambda each: each.done_ts)}
    new = [e for e in latest.values() if e.id not in here or here[e.id].done_ts < e.done_ts]
    records = [  # one that is here already keeps its paths
        {**here.get(e.id, e).record, "done_ts": e.done_ts, "outcome": e.record["outcome"]}
        for e in new
    ]
    if records:
        folder = scan.target_of(board.data_dirs or triage.named_dirs or [])
        queue.record_finished(folder, board.data_dirs, list(map(Entry, records)), triage.patience)
