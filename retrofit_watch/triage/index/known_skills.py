"""The skills that have run: whether each is watched, and where its source lies."""

from __future__ import annotations

import os
from functools import cache

from retrofit_watch import UserError
from retrofit_watch.skills import files, kits, location, ownership
from retrofit_watch.skills.clones import CloneFinder
from retrofit_watch.skills.identity import Skill, SkillIdentifier
from retrofit_watch.skills.source import KIT, Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, git, paths
from retrofit_watch.triage.index.owners import Owners
from retrofit_watch.triage.store.store import Store


class KnownSkills:
    def __init__(self, store: Store) -> None:
        self.owners = Owners(config.Config(), {})
        self.config_fault = ""
        self.git_fault = ""  # why a skill may be the user's own, though it is not watched
        self.watches: dict[str, Watch] = {}  # by skill
        self.kits: list[Source] = []  # those whose repos are here
        self.repos: list[str] = []  # that the user named, a session ran in, or we were started in
        self._store = store
        self._finder = CloneFinder(SkillIdentifier())
        self._repo_of = cache(location.enclosing_repo)
        self._locations: dict[Skill, tuple[object, Source | None]] = {}
        self._worked_in: set[str | None] = set()  # the repos of sessions with a person at them
        self._config_stamp: object = None
        self._seen: object = None

    @property
    def has_news(self) -> bool:
        return disk.stamp(paths.config_file()) != self._config_stamp

    @property
    def skills(self) -> list[Skill]:
        return list(dict.fromkeys(self.owners.known.values()))

    def catch_up(self) -> None:
        """Take in the config, and the store's sources."""
        store = self._store
        if self.has_news:
            self._config_stamp, self.config_fault = disk.stamp(paths.config_file()), ""
            try:
                self.owners = Owners(config.load(), {})
            except UserError as problem:  # the last verdicts stand
                self.config_fault = str(problem)
        elif self._seen == store.changes and not self.git_fault:
            return
        self._seen = store.changes
        self.owners.known = {Source.from_key(key): skill for key, skill in store.sources.items()}
        folders = {each.cwd for each in store.sessions.values() if not each.origin}
        repos = map(self._repo_of, filter(os.path.isabs, {*folders, os.path.realpath(os.curdir)}))
        self.kits = kits.find_installed_kits(self.owners.config.kits)
        self.repos = sorted({*store.clones, *filter(None, repos), *(e.root for e in self.kits)})
        attended = {each.cwd for each in store.sessions.values() if each.job.was_attended}
        self._worked_in = set(map(self._repo_of, attended & folders))
        before = git.silence.count
        self.watches = self._watches()
        self.git_fault = git.silence.cause_since(before)

    def sources_of(self, skill: Skill) -> list[Source]:
        return [source for source, each in self.owners.known.items() if each == skill]

    def locate(self, skill: Skill) -> Source | None:
        if skill.kind == KIT:
            return self.locate_kit(skill)
        sources = self.sources_of(skill)
        if skill.kit:  # a copy in another repo is never its source
            sources = [each for each in sources if each.kit]
            if own := next((e for e in sources if self._is_in_its_kit(e)), None):
                return own
        preferred = [*self._store.clones, *filter(None, [git.root(os.path.realpath(os.curdir))])]
        clues = sources, self.repos, preferred, git.silence.count
        if self._locations.get(skill, (None,))[0] != clues:
            found = next(self._finder.find_in_repos(skill, preferred), None)
            found = found or self._finder.find(skill, sources, self.repos, self._worked_in)
            self._locations[skill] = clues, found
        return self._locations[skill][1]

    def checkouts(self, skill: Skill) -> list[Source]:
        """List the skill in every known clone and worktree. A kit's file has only the kit's."""
        if skill.owning_kit:
            return []
        found = (
            *self._finder.find_in_repos(skill, self.repos),
            *self.sources_of(skill),
            self.locate(skill),
        )
        repos = set(filter(None, (git.root(each.path) for each in found if each)))
        trees = {tree for repo in repos for tree in git.worktrees(repo)}
        return sorted(set(self._finder.find_in_repos(skill, trees)))

    def locate_kit(self, skill: Skill) -> Source | None:
        """Find the repo of the kit that a skill is, or is part of."""
        name = skill.owning_kit
        if installed := next((each for each in self.kits if each.owner == name), None):
            return installed
        file = self.locate(skill) if skill.kit else None
        repo = git.root(file.path) if file else None
        return Source.for_kit(name, repo) if repo else None

    def name_clone(self, skill: Skill, folder: str) -> None:
        if skill.owning_kit and self.locate_kit(skill) in self.kits:
            raise UserError(f"A kit is edited where `{skill.owning_kit}` on PATH leads.")
        real = paths.resolve_links(os.path.expanduser(folder.strip().strip("'\""))) or ""
        if not os.path.isdir(real):
            raise UserError(f"{folder} is not a folder.")
        for root in filter(None, (git.root(real), real)):
            if next(self._finder.find_in_repos(skill, [root]), None):
                with self._store.writing():
                    for other in list(self._store.clones):  # the latest choice stands
                        if next(self._finder.find_in_repos(skill, [other]), None):
                            self._store.clones.remove(other)
                    return self._store.clones.put(root, True)
        raise UserError(f"{folder} is not a clone of {skill.home} that has {skill.name}.")

    def _is_in_its_kit(self, file: Source) -> bool:
        its_kits = (kit for kit in self.kits if kit.owner == file.kit)
        return files.source_exists(file) and any(
            kits.contains_path(kit, file.path) for kit in its_kits
        )

    def _watches(self) -> dict[str, Watch]:
        known, settings = self.owners.known, self.owners.config
        verdicts = {source: self.owners.watch_of(source) for source in sorted(known)}
        # A kit's file may also be known by a link to it, from before it was known as the kit's.
        in_order = sorted(verdicts, key=lambda source: bool(source.kit))
        found = {known[source].id: watch for source in in_order if (watch := verdicts[source])}
        at_hand = {skill for source, skill in known.items() if _is_here(source)}
        for skill in set(known.values()) - at_hand:
            of_its_kit = skill.kit and self.owners.watch_of(Source.for_kit(skill.kit))
            if of_its_kit and not ownership.barred_by([skill.name], settings):
                found[skill.id] = of_its_kit
            elif watch := found.get(skill.id) or _by_id(skill, settings):
                found[skill.id] = watch
        return found


def _is_here(source: Source) -> bool:
    return source.kind == "kit" or (os.path.isabs(source.path) and os.path.exists(source.path))


def _by_id(skill: Skill, settings: config.Config) -> Watch | None:
    """For a skill that ran elsewhere, or whose folders are all gone."""
    marketplace, plugin, _ = skill.plugin or ("", "", "")
    if ownership.barred_by([skill.name, plugin], settings):
        return None
    if marketplace in settings.marketplaces:
        return skill.as_watch
    is_own = ownership.is_watched_owner(skill.owner, settings) and "/.agents/" not in skill.id
    if is_own or skill.name in settings.include:
        return Watch("lean", skill.name, skill.name, None)
    return None
