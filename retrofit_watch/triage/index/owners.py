"""Which skill a source is, and whether it is the user's. Git is slow, so it is asked once."""

from __future__ import annotations

import os
import shutil

from retrofit_watch.skills import history, location, ownership
from retrofit_watch.skills.identity import Skill, SkillIdentifier
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import disk, git, paths
from retrofit_watch.system.config import Config
from retrofit_watch.triage.store import cache


class Owners:
    def __init__(self, config: Config, known: dict[Source, Skill]) -> None:
        self.config = config
        self.known = known  # what was learned while a folder was there
        self.stamps: dict[str, tuple[int, int]] = {}  # of the files that the verdicts came from
        self._identifier = SkillIdentifier()
        self._identified: dict[Source, Skill] = {}
        self._verdicts: dict[Source, Watch | None] = {}
        self._by_skill: dict[str, Watch] = {}

    def copy(self, watches: dict[str, Watch]) -> Owners:
        """For a reader in another thread or process. `watches` are by skill."""
        other = Owners(self.config, self.known)
        other._by_skill = watches
        other._identified, other._verdicts = self._identified, dict(self._verdicts)
        return other

    def forget_identities(self) -> None:
        self._identified = {}

    def watch_of_any_copy(self, source: Source) -> Watch | None:
        """A folder that is gone has no verdict of its own, and goes by its skill's."""
        is_gone = _is_gone(source)
        verdict = self.watch_of(source)
        return verdict or (self._by_skill.get(self.skill_of(source).id) if is_gone else None)

    def skill_of(self, source: Source) -> Skill:
        if source in self._identified:
            return self._identified[source]
        known, before = self.known.get(source), git.silence.count
        skill = known if known and _is_gone(source) else self._identifier.identify(source)
        skill = known if known and skill.is_known_by_path else skill
        if not git.silence.cause_since(before):
            self._identified[source] = skill
        return skill

    def watch_of(self, source: Source) -> Watch | None:
        if source in self._verdicts:
            return self._verdicts[source]
        before, alive = git.silence.count, location.relocate_if_gone(source)
        self.stamps[source.path] = disk.stamp(source.path)
        verdict = self._judge(source) if alive == source else self.watch_of(alive)
        if verdict or not git.silence.cause_since(before):
            self._verdicts[source] = verdict
        return verdict

    def _judge(self, source: Source) -> Watch | None:
        folder = source.path
        if source.kit:
            folder = shutil.which(source.kit) or ""
            self.stamps.update({each: disk.stamp(each) for each in os.get_exec_path()})
        repo = git.root(folder)
        if repo is None:
            return ownership.watch_of(source, self.config)
        signs = [*history.files_to_watch(repo), os.path.join(repo, "skills-lock.json")]
        stamps = {path: disk.stamp(path) for path in (source.path, *signs)}
        self.stamps.update(stamps)
        name, question = (
            f"watch {source.key}",
            repr((self.config.as_json(), paths.resolve_links(folder))),
        )
        if (kept := cache.get(name, question)) is not None:
            return Watch(**kept) if kept else None
        watch = ownership.watch_of(source, self.config)
        cache.put_from_git(name, question, watch.as_json() if watch else {}, stamps)
        return watch


def _is_gone(source: Source) -> bool:
    return bool(source.path) and not os.path.exists(source.path)
