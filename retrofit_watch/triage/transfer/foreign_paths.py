"""Leaves nothing in an export that could be taken for a path of this machine."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import replace

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import MAX_TEXT, Card
from retrofit_watch.runs.session import Session
from retrofit_watch.signals.tally import Tally
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import KIT, Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import paths
from retrofit_watch.text.masking import clip, one_line
from retrofit_watch.triage.index import storing
from retrofit_watch.triage.store.codec import LAST_MOMENT
from retrofit_watch.triage.store.documents import Decision
from retrofit_watch.triage.transfer.export_file import Export


def cleaned(export: Export, name: str) -> Export:
    """`name` is that of the file or the folder that it came in."""
    sessions = {each.id: _session(each, name) for each in export.sessions}
    origins = {id_: each.origin for id_, each in sessions.items()}
    return Export(
        list(sessions.values()),
        [replace(each, file=_file(each.file)) for each in export.versions],
        list(map(_decision, export.decisions)),
        export.finished,
        [_entry(each, origins.get(each.session, name)) for each in export.entries],
    )


def with_skills(session: Session, skill_of: Callable[[Skill], Skill]) -> Session:
    """Each run and card with that skill, and with a source that is no folder here."""
    session = session.with_skills(skill_of)
    runs = [replace(each, session=session.id) for each in session.runs]
    cards = [replace(each, session=session.id) for each in session.cards]
    sources = {each.skill: _source(each.skill) for listed in (runs, cards) for each in listed}
    return replace(
        session,
        runs=tuple(replace(run, source=sources[run.skill]) for run in runs),
        cards=tuple(replace(e, owner=sources[e.skill], source=sources[e.skill]) for e in cards),
        # With no transcript to read on demand, the cards of unwatched skills are kept too.
        watched=tuple(sorted(sources.values())),
    )


def _session(given: Session, name: str) -> Session:
    session = Session(
        id=_id(given.id),
        transcript="",
        origin=one_line(f"{name}, {given.origin}" if given.origin else name),
        rules=given.rules,
        redone_by=given.redone_by,
        written=given.written,
        cwd=given.cwd,
        branch=one_line(given.branch),
        job=replace(given.job, has_exited=True, retry_of=_id(given.job.retry_of)),
        routes=tuple(map(one_line, given.routes)),
        projects_provider=one_line(given.projects_provider or ""),
        tallies=tuple(map(_tally, given.tallies)),
        taught=given.taught,
        runs=given.runs,
        cards=tuple(_card(each, given.transcript) for each in given.cards),
        passed_calls=given.passed_calls,
        reviews=given.reviews,
    )
    return with_skills(storing.redone(session) if storing.is_outdated(session) else session, _skill)


def _card(card: Card, transcript: str) -> Card:
    file = _file(card.blame.file) if card.blame else ""
    return replace(
        card,
        file="" if card.file == transcript else paths.base_name(card.file),
        blame=card.blame and replace(card.blame, file=file, path=file, line=None),
        summary=one_line(card.summary),
        text=clip(card.text, MAX_TEXT),
        input=clip(card.input, MAX_TEXT),
        quote=one_line(card.quote),
        advice=one_line(card.advice, MAX_TEXT),
        is_orphan=False,
    )


def _decision(given: Decision) -> Decision:
    edit = given.edit and replace(given.edit, written=())
    return replace(given, retro=None, edit=edit)


def _entry(given: Entry, origin: str) -> Entry:
    if max(given.ts, given.done_ts) >= LAST_MOMENT:
        raise ValueError("not a time")
    session, number = _id(given.session), given.id.rpartition(":")[2]
    tallies, phase = list(map(_tally, given.skills)), one_line(given.phase) or None
    entry = Entry.create(
        session=session, transcript="", cwd="", phase=phase, tallies=tallies, now=given.ts
    )
    is_plain = number.isascii() and number.isdecimal() and len(number) < 20
    own = {"id": f"{session}:{number}" if is_plain else entry.id, "imported_from": origin}
    verdict = {"done_ts": given.done_ts, "outcome": given.outcome and given.outcome.value}
    return Entry({**entry.record, **own, **(verdict if given.done_ts else {})})


def _id(session: str) -> str:
    return session if not session or paths.is_plain_name(session) else _digest(session)


def _tally(tally: Tally) -> Tally:
    mode, label, arg = map(one_line, (tally.watch.mode, tally.watch.label, tally.watch.arg))
    return Tally(Watch(mode, label, arg, None), tally.work, tally.friction)


def _skill(skill: Skill) -> Skill:
    kind, _, place = skill.id.partition(":")
    is_plain = paths.is_plain_name(place) if kind == "kit" else ".." not in paths.parts(place)
    is_usable = kind in ("repo", "plugin", "kit", "path") and is_plain
    id_ = one_line(skill.id, 1000) if is_usable else f"path:{_digest(skill.id)}"
    name, home = one_line(skill.name) or "skill", one_line(skill.home)
    if id_.startswith("kit:"):
        return Skill(id_, name, home, KIT)
    if not skill.is_one_file:
        return Skill(id_, name, home)
    return Skill(id_, name, home, skill.kind, skill.kit if paths.is_plain_name(skill.kit) else "")


def _source(skill: Skill) -> Source:
    if skill.kind == KIT:
        return Source.of_kit(skill.owning_kit)
    name = paths.base_name(skill.name).rpartition(":")[2] + (".md" if skill.is_one_file else "")
    return Source(skill.kind, f"imported/{_digest(skill.id)}/{name}", skill.kit)


def _file(name: str) -> str:
    """Within its skill's folder."""
    parts = paths.parts(name)
    is_inside = ".." not in parts and not name.startswith(("/", "\\", "~")) and ":" not in name
    return "/".join(parts) if parts and is_inside else f"elsewhere-{_digest(name)}"


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:12]
