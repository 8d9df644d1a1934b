"""Removes from an export all that could be taken for a path of this machine."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import replace

from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import MAX_TEXT, Card
from retrofit_watch.runs.session import Session
from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import KIT, Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import paths
from retrofit_watch.text.masking import clip, one_line
from retrofit_watch.triage.index import masking_after_upgrade
from retrofit_watch.triage.store.codec import LAST_MOMENT
from retrofit_watch.triage.store.documents import Decision
from retrofit_watch.triage.transfer.export_file import Export


def clean_export(export: Export, file_name: str) -> Export:
    """Return the export with nothing in it that could be taken for a path of this machine.

    `file_name` names the file or folder that the export came in, and becomes part of its origin.
    """
    sessions = {session.id: _clean_session(session, file_name) for session in export.sessions}
    origins = {id_: session.origin for id_, session in sessions.items()}
    return Export(
        list(sessions.values()),
        [replace(version, file=_clean_file_name(version.file)) for version in export.versions],
        [_clean_decision(decision) for decision in export.decisions],
        export.finished,
        [_clean_entry(entry, origins.get(entry.session, file_name)) for entry in export.entries],
    )


def with_skills(session: Session, skill_of: Callable[[Skill], Skill]) -> Session:
    """Return the session with its skills mapped by `skill_of`, and placeholders for sources."""
    session = session.with_skills(skill_of)
    skills = [run.skill for run in session.runs] + [card.skill for card in session.cards]
    sources = {skill: _make_placeholder_source(skill) for skill in skills}
    runs = tuple(
        replace(run, session=session.id, source=sources[run.skill]) for run in session.runs
    )
    cards = tuple(
        replace(card, session=session.id, owner=sources[card.skill], source=sources[card.skill])
        for card in session.cards
    )
    # There is no transcript to read on demand, so the cards of unwatched skills are kept too.
    return replace(session, runs=runs, cards=cards, watched=tuple(sorted(sources.values())))


def _clean_session(foreign: Session, file_name: str) -> Session:
    """Copy the fields of a foreign session that are safe here, and update it to today's rules."""
    session = Session(
        id=_clean_session_id(foreign.id),
        transcript="",
        origin=one_line(f"{file_name}, {foreign.origin}" if foreign.origin else file_name),
        rules=foreign.rules,
        redone_by=foreign.redone_by,
        written=foreign.written,
        cwd=foreign.cwd,
        branch=one_line(foreign.branch),
        job=replace(foreign.job, has_exited=True, retry_of=_clean_session_id(foreign.job.retry_of)),
        routes=tuple(one_line(route) for route in foreign.routes),
        projects_provider=one_line(foreign.projects_provider or ""),
        tallies=tuple(_clean_tally(tally) for tally in foreign.tallies),
        taught=foreign.taught,
        runs=foreign.runs,
        cards=tuple(_clean_card(card, foreign.transcript) for card in foreign.cards),
        passed_calls=foreign.passed_calls,
        reviews=foreign.reviews,
    )
    if masking_after_upgrade.is_outdated(session):
        session = masking_after_upgrade.redo_session(session)
    return with_skills(session, _clean_skill)


def _clean_card(card: Card, transcript: str) -> Card:
    """Return the card with its paths reduced to names, and its texts cut to their limits."""
    blame = card.blame
    if blame:
        file = _clean_file_name(blame.file)
        blame = replace(blame, file=file, path=file, line=None)
    return replace(
        card,
        file="" if card.file == transcript else paths.base_name(card.file),
        blame=blame,
        summary=one_line(card.summary),
        text=clip(card.text, MAX_TEXT),
        input=clip(card.input, MAX_TEXT),
        quote=one_line(card.quote),
        advice=one_line(card.advice, MAX_TEXT),
        is_orphan=False,
    )


def _clean_decision(decision: Decision) -> Decision:
    """Return the decision without its retro's session, or the files that its edit wrote."""
    edit = replace(decision.edit, written=()) if decision.edit else None
    return replace(decision, retro=None, edit=edit)


def _clean_entry(foreign: Entry, origin: str) -> Entry:
    """Rebuild a foreign entry without its paths. Raise `ValueError` if a time is impossible."""
    if max(foreign.ts, foreign.done_ts) >= LAST_MOMENT:
        raise ValueError("not a time")
    session = _clean_session_id(foreign.session)
    entry = Entry.create(
        session=session,
        transcript="",
        cwd="",
        phase=one_line(foreign.phase) or None,
        tallies=[_clean_tally(tally) for tally in foreign.skills],
        now=foreign.ts,
    )
    number = foreign.id.rpartition(":")[2]
    is_plain_number = number.isascii() and number.isdecimal() and len(number) < 20
    id_ = f"{session}:{number}" if is_plain_number else entry.id
    record = {**entry.record, "id": id_, "imported_from": origin}
    if foreign.done_ts:
        record["done_ts"] = foreign.done_ts
        record["outcome"] = foreign.outcome.value if foreign.outcome else None
    return Entry(record)


def _clean_session_id(session_id: str) -> str:
    """Return the id if it is empty or a plain name, or else its digest."""
    if not session_id or paths.is_plain_name(session_id):
        return session_id
    return _digest(session_id)


def _clean_tally(tally: Tally) -> Tally:
    """Return the tally with no path in its watch, and each of the watch's texts on one line."""
    watch = tally.watch
    cleaned = Watch(one_line(watch.mode), one_line(watch.label), one_line(watch.arg), None)
    return Tally(cleaned, tally.work, tally.friction)


def _clean_skill(skill: Skill) -> Skill:
    """Return the skill with one-line names, and with a digest in place of an unsafe id."""
    id_kind, _, place = skill.id.partition(":")
    if id_kind == "kit":
        is_id_safe = paths.is_plain_name(place)
    else:
        is_id_safe = id_kind in ("repo", "plugin", "path") and ".." not in paths.parts(place)
    id_ = one_line(skill.id, 1000) if is_id_safe else f"path:{_digest(skill.id)}"
    name = one_line(skill.name) or "skill"
    home = one_line(skill.home)
    if id_.startswith("kit:"):
        return Skill(id_, name, home, KIT)
    if skill.is_instructions:
        return Skill(id_, name, home, skill.kind)
    if not skill.is_one_file:
        return Skill(id_, name, home)
    kit = skill.kit if paths.is_plain_name(skill.kit) else ""
    return Skill(id_, name, home, skill.kind, kit)


def _make_placeholder_source(skill: Skill) -> Source:
    """Make a source for an imported skill, which names no folder of this machine."""
    if skill.kind == KIT:
        return Source.for_kit(skill.owning_kit)
    name = paths.base_name(skill.name).rpartition(":")[2]
    if skill.is_one_file:
        name += ".md"
    return Source(skill.kind, f"imported/{_digest(skill.id)}/{name}", skill.kit)


def _clean_file_name(name: str) -> str:
    """Return a file's name within its skill's folder, or a placeholder if it could lead outside."""
    parts = paths.parts(name)
    is_inside = ".." not in parts and not name.startswith(("/", "\\", "~")) and ":" not in name
    if parts and is_inside:
        return "/".join(parts)
    return f"elsewhere-{_digest(name)}"


def _digest(text: str) -> str:
    """Return a short hash of a text, which is safe in a file's name."""
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:12]
