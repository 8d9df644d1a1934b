"""A checkout that is gone belongs to the one known repo that has, or had, its text at that path."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from retrofit_watch.model import provider
from retrofit_watch.skills import files, history, loaded_text, location, versions
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system import disk, git
from retrofit_watch.triage.index import renaming
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.store import cache
from retrofit_watch.triage.store.store import Store


def rejoin(store: Store, known: KnownSkills) -> None:
    lost = {skill for source, skill in known.owners.known.items() if _is_lost(source, skill)}
    if not (lost and known.repos):
        return
    signs = [path for repo in known.repos for path in history.files_to_watch(repo)]
    entries = {skill.entry for skill in lost}
    texts = {each.id: each for each in store.versions.values() if each.file in entries}
    # Git is slow, so a search that found nothing more is not made again until anything changes.
    question = repr(sorted([*(each.id for each in lost), *texts, *known.repos]))
    if cache.get("removed checkouts", question):
        return
    stamps, heirs = {path: disk.stamp(path) for path in signs}, {}
    for skill in lost:
        ran = [each.wording for each in texts.values() if each.skill == skill.id]
        before = git.silence.count
        found = dict(_claims(skill, ran, known)) if ran else {}
        if len(found) == 1 and not git.silence.cause_since(before):
            [heirs[skill]] = found.items()
    if heirs:
        with store.writing(is_optional=True):
            _hand_over(store, heirs)
        known.owners.forget_identities()
        known.catch_up()
    else:
        cache.put_from_git("removed checkouts", question, True, stamps)


def _is_lost(source: Source, skill: Skill) -> bool:
    folder = skill.id.removeprefix("path:")
    is_local = skill.is_known_by_path and os.path.isabs(source.path) and skill.home != "personal"
    return is_local and not (os.path.exists(source.path) or location.enclosing_repo(folder))


def _claims(
    skill: Skill, ran: Sequence[Wording], known: KnownSkills
) -> Iterator[tuple[Skill, Source]]:
    lost = Source(skill.kind, skill.id.removeprefix("path:"))
    _, dot_claude, inside = lost.path.rpartition("/.claude/")
    for repo in known.repos:
        place = location.locate_in_repos(lost, [repo])
        if place is None and dot_claude:
            place = lost.with_path(f"{repo}/.claude/{inside}")
        if place and any(_is_one_of(ran, each) for each in _bodies(place.entry_path)):
            yield known.owners.skill_of(place), place


def _bodies(path: str) -> Iterator[str]:
    yield files.read_body(path)
    yield from history.committed_bodies(path, "--all")


def _is_one_of(ran: Sequence[Wording], body: str) -> bool:
    written = Wording(loaded_text.mask_skill_text(body))
    restored = (replace(each, text=versions.restore_placeholders(each.text, body)) for each in ran)
    return bool(body.strip()) and any(map(written.matches, restored))


def _hand_over(store: Store, heirs: dict[Skill, tuple[Skill, Source]]) -> None:
    renamed = {old: new for old, (new, _) in heirs.items()}
    for source, skill in [*store.sources.items(), *((e.key, skill) for skill, e in heirs.values())]:
        if store.sources.get(source) != renamed.get(skill, skill):
            store.sources.put(source, renamed.get(skill, skill))
    for session in list(store.sessions.values()):
        if repos := [git.root(heirs[e.skill][1].root) for e in session.runs if e.skill in heirs]:
            # If it was gone before it was read, its repo's settings are all that can tell.
            chosen = session.projects_provider or provider.find_project_provider(repos[0] or "")
            session = replace(session, projects_provider=chosen)
            renaming.in_session(store, session, renamed)
    renaming.in_notes(store, renamed)
