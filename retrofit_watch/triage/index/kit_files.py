"""Gives a kit the stored runs of its commands and agents that were read without it.

They were read by an older release, on a runner, while the kit's program was not on `PATH`, or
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
from retrofit_watch.triage.index import renaming
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.store.store import Store


def adopt(store: Store, known: KnownSkills) -> None:
    before, moved = git.silence.count, _moved_files(known)
    found = {id_: _originals(each, store, known, moved) for id_, each in store.sessions.items()}
    if not any(found.values()) or git.silence.cause_since(before):
        return
    with store.writing(is_optional=True):
        for id_, originals in found.items():
            if originals and id_ in store.sessions:
                _hand_over(store, known, store.sessions[id_], originals)
    known.catch_up()


def _moved_files(known: KnownSkills) -> dict[Skill, Source]:
    """Find by its name each of a kit's files that is no longer where it ran."""
    found = {}
    for source, skill in known.owners.known.items():
        kit = next((each for each in known.kits if each.owner == source.kit), None)
        if kit and source.is_one_file and not files.source_exists(source):
            for named in filter(
                files.source_exists, kits.files_named(kit, skill.kind, skill.name)[:1]
            ):
                if known.owners.skill_of(named) != skill:
                    found[skill] = named
    return found


def _originals(
    session: Session, store: Store, known: KnownSkills, moved: dict[Skill, Source]
) -> dict[Skill, Source]:
    found = {run.skill: moved[run.skill] for run in session.runs if run.skill in moved}
    for run in session.runs:
        skill = run.skill
        if skill.is_one_file and not skill.kit and run.version in store.versions:
            kit, text = (
                kits.find_kit_by_prefix(skill.name, known.kits),
                store.versions[run.version].wording,
            )
            if original := kit and kits.original_of(kit, skill.kind, skill.name, text.text):
                found[skill] = original
    return found


def _hand_over(
    store: Store, known: KnownSkills, session: Session, originals: dict[Skill, Source]
) -> None:
    renamed = {skill: known.owners.skill_of(original) for skill, original in originals.items()}
    for skill, original in originals.items():
        for source in (original, *(each for each in known.sources_of(skill) if each.kit)):
            store.sources.put(source.key, renamed[skill])
    renaming.in_session(store, _with_sources(session, originals), renamed)
    renaming.in_notes(store, renamed)


def _with_sources(session: Session, originals: dict[Skill, Source]) -> Session:
    """Point its runs and cards at the kit's files. An imported session gets no path of ours."""
    moved = {}
    for run in session.runs:
        if original := originals.get(run.skill):
            moved[run.source] = original.with_path(run.source.path) if session.origin else original

    def move(card: Card) -> Card:
        if card.owner not in moved:
            return card
        owner, blame = moved[card.owner], card.blame
        if blame and not session.origin:
            blame = replace(blame, path=owner.path)
        return replace(card, owner=owner, source=moved.get(card.source, card.source), blame=blame)

    return replace(
        session,
        runs=tuple(replace(run, source=moved.get(run.source, run.source)) for run in session.runs),
        cards=tuple(map(move, session.cards)),
        requests=tuple(map(move, session.requests)),
        watched=tuple(sorted(moved.get(each, each) for each in session.watched)),
    )
