"""Finds the repo of a skill that ran in a checkout which has since been removed.

The skill belongs to a known repo if that repo alone has, or once had, its text at the same path.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from retrofit_watch.model import provider
from retrofit_watch.skills import files, git_history, loaded_text, location, versions
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system import disk, git
from retrofit_watch.triage.index import merged_skills
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.store import cache
from retrofit_watch.triage.store.store import Store


def rejoin(store: Store, known: KnownSkills) -> None:
    """Move what is stored of each skill of a removed checkout to the same skill in its repo."""
    lost = {skill for source, skill in known.owners.known.items() if _is_lost(source, skill)}
    if not (lost and known.repos):
        return
    repo_files = [path for repo in known.repos for path in git_history.files_to_watch(repo)]
    entry_files = {skill.entry for skill in lost}
    entry_versions = {
        version.id: version for version in store.versions.values() if version.file in entry_files
    }
    # Git is slow, so a search that found nothing more is not made again until anything changes.
    lost_ids = [skill.id for skill in lost]
    question = repr(sorted([*lost_ids, *entry_versions, *known.repos]))
    if cache.get("removed checkouts", question):
        return
    stamps = {path: disk.stamp(path) for path in repo_files}
    matches: dict[Skill, tuple[Skill, Source]] = {}
    for skill in lost:
        wordings = [
            version.wording for version in entry_versions.values() if version.skill == skill.id
        ]
        if not wordings:
            continue
        silences_before = git.silence.count
        candidates = dict(_find_candidates(skill, wordings, known))
        if len(candidates) == 1 and not git.silence.cause_since(silences_before):
            matches[skill] = candidates.popitem()
    if matches:
        with store.writing(is_optional=True):
            _reassign(store, matches)
        known.owners.forget_identities()
        known.catch_up()
    else:
        cache.put_from_git("removed checkouts", question, True, stamps)


def _is_lost(source: Source, skill: Skill) -> bool:
    """Tell whether a skill is known only by a local path that is gone, and that no repo holds."""
    folder = skill.id.removeprefix("path:")
    is_local = (
        skill.is_known_by_path
        and not skill.is_instructions
        and os.path.isabs(source.path)
        and skill.home != "personal"
    )
    return is_local and not (os.path.exists(source.path) or location.enclosing_repo(folder))


def _find_candidates(
    skill: Skill, wordings: Sequence[Wording], known: KnownSkills
) -> Iterator[tuple[Skill, Source]]:
    """Yield the skill and source in each known repo that ever had one of a lost skill's texts."""
    lost = Source(skill.kind, skill.id.removeprefix("path:"))
    _, dot_claude, inside = lost.path.rpartition("/.claude/")
    for repo in known.repos:
        place = location.locate_in_repos(lost, [repo])
        if place is None and dot_claude:
            place = lost.with_path(f"{repo}/.claude/{inside}")
        if place and any(_matches_any(body, wordings) for body in _read_bodies(place.entry_path)):
            yield known.owners.skill_of(place), place


def _read_bodies(path: str) -> Iterator[str]:
    """Yield a file's body as it is now, and then as it was in each commit on any branch."""
    yield files.read_body(path)
    yield from git_history.committed_bodies(path, "--all")


def _matches_any(body: str, wordings: Sequence[Wording]) -> bool:
    """Tell whether any of the wordings could have been loaded from a file with this body."""
    if not body.strip():
        return False
    written = Wording(loaded_text.mask_skill_text(body))
    for wording in wordings:
        restored = replace(wording, text=versions.restore_placeholders(wording.text, body))
        if written.matches(restored):
            return True
    return False


def _reassign(store: Store, matches: dict[Skill, tuple[Skill, Source]]) -> None:
    """Move the stored sources, sessions and notes of each lost skill to the skill it matched."""
    renamed = {old: new for old, (new, _) in matches.items()}
    places = {old: place for old, (_, place) in matches.items()}
    new_sources = [(place.key, skill) for skill, place in matches.values()]
    for key, skill in [*store.sources.items(), *new_sources]:
        new_skill = renamed.get(skill, skill)
        if store.sources.get(key) != new_skill:
            store.sources.put(key, new_skill)
    for session in list(store.sessions.values()):
        repos = [git.root(places[run.skill].root) for run in session.runs if run.skill in places]
        if repos:
            # If the checkout was gone before the session was read, only the settings of its repo
            # can tell which provider the project chose.
            chosen = session.projects_provider or provider.find_project_provider(repos[0] or "")
            merged_skills.rename_in_session(
                store, replace(session, projects_provider=chosen), renamed
            )
    merged_skills.rename_in_notes(store, renamed)
