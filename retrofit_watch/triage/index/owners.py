"""Tells which skill a source is, and whether it is the user's."""

from __future__ import annotations

import os
import shutil

from retrofit_watch.skills import git_history, location, ownership
from retrofit_watch.skills.identity import Skill, SkillIdentifier
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import disk, git, paths
from retrofit_watch.system.config import Config
from retrofit_watch.triage.store import cache


class Owners:
    """A cache of each source's skill and watch. Git is slow, so it is asked once for each."""

    def __init__(self, config: Config, known: dict[Source, Skill]) -> None:
        self.config = config
        self.known = known  # each source's skill, as learned while its folder existed
        self.stamps: dict[str, tuple[int, int]] = {}  # the files that the verdicts depend on
        self._identifier = SkillIdentifier()
        self._identified: dict[Source, Skill] = {}
        self._verdicts: dict[Source, Watch | None] = {}
        self._watches_by_skill: dict[str, Watch] = {}

    def copy(self, watches: dict[str, Watch]) -> Owners:
        """Make a copy for a reader in another thread or process. `watches` are by skill id."""
        other = Owners(self.config, self.known)
        other._watches_by_skill = watches
        other._identified = self._identified
        other._verdicts = dict(self._verdicts)
        return other

    def forget_identities(self) -> None:
        """Forget which skill each source was identified as, so that it is identified again."""
        self._identified = {}

    def watch_of_any_copy(self, source: Source) -> Watch | None:
        """Return a source's watch or, if the source is gone and has none, its skill's watch."""
        is_gone = _is_gone(source)
        if watch := self.watch_of(source):
            return watch
        return self._watches_by_skill.get(self.skill_of(source).id) if is_gone else None

    def skill_of(self, source: Source) -> Skill:
        """Return the skill that a source is a copy of.

        The stored identity stands if the source is gone, or if only its path identifies it now.
        """
        if source in self._identified:
            return self._identified[source]
        stored = self.known.get(source)
        silences_before = git.silence.count
        if stored and _is_gone(source):
            skill = stored
        else:
            skill = self._identifier.identify(source)
            if stored and skill.is_known_by_path:
                skill = stored
        if not git.silence.cause_since(silences_before):
            self._identified[source] = skill
        return skill

    def watch_of(self, source: Source) -> Watch | None:
        """Return a source's watch, or None if the source is not watched.

        A source in a removed worktree goes by the same skill in the repo around it.
        """
        if source in self._verdicts:
            return self._verdicts[source]
        silences_before = git.silence.count
        relocated = location.relocate_if_gone(source)
        self.stamps[source.path] = disk.stamp(source.path)
        verdict = self._judge(source) if relocated == source else self.watch_of(relocated)
        if verdict or not git.silence.cause_since(silences_before):
            self._verdicts[source] = verdict
        return verdict

    def _judge(self, source: Source) -> Watch | None:
        """Work out a source's watch, using the cache on disk if the source is in a repo."""
        place = source.path
        if source.kit:
            place = shutil.which(source.kit) or ""
            self.stamps.update({folder: disk.stamp(folder) for folder in os.get_exec_path()})
        repo = git.root(place)
        if repo is None:
            return ownership.watch_of(source, self.config)
        repo_files = [*git_history.files_to_watch(repo), os.path.join(repo, "skills-lock.json")]
        stamps = {path: disk.stamp(path) for path in (source.path, *repo_files)}
        self.stamps.update(stamps)
        name = f"watch {source.key}"
        question = repr((self.config.as_json(), paths.resolve_links(place)))
        if (cached := cache.get(name, question)) is not None:
            return Watch(**cached) if cached else None
        watch = ownership.watch_of(source, self.config)
        cache.put_from_git(name, question, watch.as_json() if watch else {}, stamps)
        return watch


def _is_gone(source: Source) -> bool:
    """Tell whether a source has a path at which nothing exists any more."""
    return bool(source.path) and not os.path.exists(source.path)
