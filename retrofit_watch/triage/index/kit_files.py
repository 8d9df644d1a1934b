"""Credits a kit with stored runs of its commands and agents that were not known to be the kit's.

Such runs were read by an older release, on a runner, while the kit's program was not on `PATH`, or
before the kit moved that file.
"""

from __future__ import annotations

from dataclasses import replace

from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Session
from retrofit_watch.skills import files, kits
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git
from retrofit_watch.triage.index import merged_skills
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.store.store import Store


def adopt(store: Store, known: KnownSkills) -> None:
    """Credit each installed kit with the stored runs of its commands and agents."""
    silences_before = git.silence.count
    moved = _find_moved_files(known)
    originals_by_session = {
        session_id: _find_originals(session, store, known, moved)
        for session_id, session in store.sessions.items()
    }
    if not any(originals_by_session.values()) or git.silence.cause_since(silences_before):
        return
    with store.writing(is_optional=True):
        for session_id, originals in originals_by_session.items():
            if originals and session_id in store.sessions:
                _reassign_to_kits(store, known, store.sessions[session_id], originals)
    known.catch_up()


def _find_moved_files(known: KnownSkills) -> dict[Skill, Source]:
    """Find, by its name, the new place of each kit's file that is no longer where it ran."""
    moved = {}
    for source, skill in known.owners.known.items():
        kit = next((kit for kit in known.kits if kit.owner == source.kit), None)
        if not kit or not source.is_one_file or files.source_exists(source):
            continue
        candidates = kits.files_named(kit, skill.kind, skill.name)
        if not candidates:
            continue
        original = candidates[0]
        if files.source_exists(original) and known.owners.skill_of(original) != skill:
            moved[skill] = original
    return moved


def _find_originals(
    session: Session, store: Store, known: KnownSkills, moved: dict[Skill, Source]
) -> dict[Skill, Source]:
    """Find the kit's file for each command or agent of a session that should be reassigned.

    Either the file is among those that have `moved`, or the text that ran came from it.
    """
    originals = {run.skill: moved[run.skill] for run in session.runs if run.skill in moved}
    for run in session.runs:
        skill = run.skill
        if not skill.is_one_file or skill.kit or run.version not in store.versions:
            continue
        kit = kits.find_kit_by_prefix(skill.name, known.kits)
        if not kit:
            continue
        text = store.versions[run.version].wording.text
        if original := kits.original_of(kit, skill.kind, skill.name, text):
            originals[skill] = original
    return originals


def _reassign_to_kits(
    store: Store, known: KnownSkills, session: Session, originals: dict[Skill, Source]
) -> None:
    """Move a session, and the stored sources and notes, from each skill to its kit's file."""
    renamed = {skill: known.owners.skill_of(original) for skill, original in originals.items()}
    for skill, original in originals.items():
        kit_sources = [source for source in known.sources_of(skill) if source.kit]
        for source in (original, *kit_sources):
            store.sources.put(source.key, renamed[skill])
    merged_skills.rename_in_session(store, _replace_sources(session, originals), renamed)
    merged_skills.rename_in_notes(store, renamed)


def _replace_sources(session: Session, originals: dict[Skill, Source]) -> Session:
    """Return the session with its runs and cards pointing at the kits' files.

    An imported session keeps its own paths, as it must have none of this machine's.
    """
    moved = {}
    for run in session.runs:
        if original := originals.get(run.skill):
            moved[run.source] = original.with_path(run.source.path) if session.origin else original

    def move(card: Card) -> Card:
        if card.owner not in moved:
            return card
        owner = moved[card.owner]
        blame = card.blame
        if blame and not session.origin:
            blame = replace(blame, path=owner.path)
        return replace(card, owner=owner, source=moved.get(card.source, card.source), blame=blame)

    return replace(
        session,
        runs=tuple(replace(run, source=moved.get(run.source, run.source)) for run in session.runs),
        cards=tuple(map(move, session.cards)),
        requests=tuple(map(move, session.requests)),
        watched=tuple(sorted(moved.get(source, source) for source in session.watched)),
    )
