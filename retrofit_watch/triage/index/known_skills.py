"""Tracks the skills that have run: whether each is watched, and where its source lies."""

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
    """The skills that the store has seen run, with their watches and their places on disk."""

    def __init__(self, store: Store) -> None:
        self.owners = Owners(config.Config(), {})
        self.config_fault = ""
        self.git_fault = ""  # why a skill may be the user's own, though it is not watched
        self.watches: dict[str, Watch] = {}  # by the skill's id
        self.kits: list[Source] = []  # the kits whose repos are on this machine
        # The repos of kits, and those that the user named, a session ran in, or we started in.
        self.repos: list[str] = []
        self._store = store
        self._finder = CloneFinder(SkillIdentifier())
        self._repo_of = cache(location.enclosing_repo)
        # Where each skill was found, after the clues that it was found with.
        self._locations: dict[Skill, tuple[object, Source | None]] = {}
        self._worked_in: set[str | None] = set()  # the repos of sessions with a person at them
        self._config_stamp: object = None
        self._store_changes: object = None  # `store.changes` as of the last catch-up

    @property
    def has_news(self) -> bool:
        """Whether the config file has changed since it was last loaded."""
        return disk.stamp(paths.config_file()) != self._config_stamp

    @property
    def skills(self) -> list[Skill]:
        """Every skill that has a known source, each once."""
        return list(dict.fromkeys(self.owners.known.values()))

    def catch_up(self) -> None:
        """Take in the config and the store's sources, and decide anew which skills are watched."""
        store = self._store
        if self.has_news:
            self._config_stamp = disk.stamp(paths.config_file())
            self.config_fault = ""
            try:
                self.owners = Owners(config.load(), {})
            except UserError as problem:  # the last good config stays in force
                self.config_fault = str(problem)
        elif self._store_changes == store.changes and not self.git_fault:
            return
        self._store_changes = store.changes
        self.owners.known = {Source.from_key(key): skill for key, skill in store.sources.items()}
        self.kits = kits.find_installed_kits(self.owners.config.kits)

        sessions = store.sessions.values()
        local_folders = {session.cwd for session in sessions if not session.origin}
        repos = {*store.clones, *(kit.root for kit in self.kits)}
        for folder in {*local_folders, os.path.realpath(os.curdir)}:
            if os.path.isabs(folder) and (repo := self._repo_of(folder)):
                repos.add(repo)
        self.repos = sorted(repos)
        attended_folders = {session.cwd for session in sessions if session.job.was_attended}
        self._worked_in = {self._repo_of(folder) for folder in attended_folders & local_folders}

        silences_before = git.silence.count
        self.watches = self._find_watches()
        self.git_fault = git.silence.cause_since(silences_before)

    def sources_of(self, skill: Skill) -> list[Source]:
        """List the sources that a skill is known by, whether or not they still exist."""
        return [source for source, its_skill in self.owners.known.items() if its_skill == skill]

    def locate(self, skill: Skill) -> Source | None:
        """Find a skill's source on this machine, preferring a named clone or the current repo."""
        if skill.kind == KIT:
            return self.locate_kit(skill)
        sources = self.sources_of(skill)
        if skill.kit:  # a copy in another repo is never the source of a kit's file
            sources = [source for source in sources if source.kit]
            for source in sources:
                if self._is_in_its_kit(source):
                    return source
        preferred = list(self._store.clones)
        if current_repo := git.root(os.path.realpath(os.curdir)):
            preferred.append(current_repo)
        clues = sources, self.repos, preferred, git.silence.count
        if skill not in self._locations or self._locations[skill][0] != clues:
            place = next(self._finder.find_in_repos(skill, preferred), None)
            if not place:
                place = self._finder.find(skill, sources, self.repos, self._worked_in)
            self._locations[skill] = clues, place
        return self._locations[skill][1]

    def checkouts(self, skill: Skill) -> list[Source]:
        """List a skill's source in every known clone and worktree.

        The list is empty for a kit or a kit's file, which has only the kit's checkout.
        """
        if skill.owning_kit:
            return []
        sources = [
            *self._finder.find_in_repos(skill, self.repos),
            *self.sources_of(skill),
            self.locate(skill),
        ]
        repos = set()
        for source in sources:
            if source and (repo := git.root(source.path)):
                repos.add(repo)
        trees = {tree for repo in repos for tree in git.worktrees(repo)}
        return sorted(set(self._finder.find_in_repos(skill, trees)))

    def locate_kit(self, skill: Skill) -> Source | None:
        """Find the repo of the kit that a skill is, or is part of."""
        name = skill.owning_kit
        if installed := next((kit for kit in self.kits if kit.owner == name), None):
            return installed
        file = self.locate(skill) if skill.kit else None
        repo = git.root(file.path) if file else None
        return Source.for_kit(name, repo) if repo else None

    def name_clone(self, skill: Skill, folder: str) -> None:
        """Store a folder as the clone to use for a skill. Raise `UserError` if it cannot serve."""
        if skill.owning_kit and self.locate_kit(skill) in self.kits:
            raise UserError(f"A kit is edited where `{skill.owning_kit}` on PATH leads.")
        real_path = paths.resolve_links(os.path.expanduser(folder.strip().strip("'\""))) or ""
        if not os.path.isdir(real_path):
            raise UserError(f"{folder} is not a folder.")
        for root in (git.root(real_path), real_path):
            if root and self._has_skill(root, skill):
                with self._store.writing():
                    for earlier in list(self._store.clones):  # the latest choice replaces these
                        if self._has_skill(earlier, skill):
                            self._store.clones.remove(earlier)
                    self._store.clones.put(root, True)
                return
        raise UserError(f"{folder} is not a clone of {skill.home} that has {skill.name}.")

    def _has_skill(self, repo: str, skill: Skill) -> bool:
        """Tell whether a repo holds a skill's source."""
        return any(self._finder.find_in_repos(skill, [repo]))

    def _is_in_its_kit(self, file: Source) -> bool:
        """Tell whether a kit's file exists, and lies in the repo of that kit as installed."""
        its_kits = (kit for kit in self.kits if kit.owner == file.kit)
        return files.source_exists(file) and any(
            kits.contains_path(kit, file.path) for kit in its_kits
        )

    def _find_watches(self) -> dict[str, Watch]:
        """Return the watch of each watched skill, by the skill's id."""
        known = self.owners.known
        settings = self.owners.config
        verdicts = {source: self.owners.watch_of(source) for source in sorted(known)}
        watches = {}
        # A kit's file may also be known by a link to it, from before it was known as the kit's.
        # The kit's source comes last, so that its watch wins.
        for source in sorted(verdicts, key=lambda source: bool(source.kit)):
            if watch := verdicts[source]:
                watches[known[source].id] = watch
        local_skills = {skill for source, skill in known.items() if _is_on_this_machine(source)}
        for skill in set(known.values()) - local_skills:
            kit_watch = self.owners.watch_of(Source.for_kit(skill.kit)) if skill.kit else None
            if kit_watch and not ownership.barred_by([skill.name], settings):
                watches[skill.id] = kit_watch
            elif skill.id not in watches and (watch := _find_watch_by_id(skill, settings)):
                watches[skill.id] = watch
        return watches


def _is_on_this_machine(source: Source) -> bool:
    """Tell whether a source exists on this machine. A kit always counts as existing."""
    return source.kind == "kit" or (os.path.isabs(source.path) and os.path.exists(source.path))


def _find_watch_by_id(skill: Skill, settings: config.Config) -> Watch | None:
    """Return a skill's watch, if it has one, judging by its identity and the config alone.

    This serves for a skill that ran elsewhere, or whose folders are all gone.
    """
    marketplace, plugin, _ = skill.plugin or ("", "", "")
    if ownership.barred_by([skill.name, plugin], settings):
        return None
    if marketplace in settings.marketplaces:
        return skill.as_watch
    is_own = ownership.is_watched_owner(skill.owner, settings) and "/.agents/" not in skill.id
    if is_own or skill.name in settings.include:
        return Watch("lean", skill.name, skill.name, None)
    return None
