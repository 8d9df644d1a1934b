"""A skill's real source: the author's own checkout, never a copy that an update replaces."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from retrofit_watch.skills import files, history, location, plugins
from retrofit_watch.skills.identity import Identifier, Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import KIT_FINDINGS, Watch
from retrofit_watch.system import git, jsonl, paths


@dataclass(frozen=True)
class Location:
    folder: str
    file: str  # the one to edit
    is_copy: bool = False  # the client's copy of a plugin, for want of a source: never written

    @classmethod
    def of_skill(cls, folder: str) -> Location:
        return cls(folder, files.main_file(folder), plugins.is_the_clients(folder))

    @classmethod
    def of_kit(cls, repo: str) -> Location:
        return cls(repo, os.path.join(repo, KIT_FINDINGS))


class Finder:
    """Git is asked once a repo."""

    def __init__(self, identifier: Identifier) -> None:
        self._identifier = identifier
        self._main_trees: dict[str, str] = {}

    def find(self, skill: Skill, loaded: Iterable[Source], repos: Iterable[str]) -> Location | None:
        """`loaded` are the sources that ran as this skill, and `repos` any that may hold it."""
        refs = (location.surviving(each).ref for each in loaded if each.kind == "skill")
        ran = [folder for ref in refs if (folder := location.in_repos(ref, []))]
        own = [folder for folder in ran if not plugins.is_the_clients(folder)]
        added_from = plugins.added_from(skill.plugin[0]) if skill.plugin else ""
        for folders in (
            self.within(skill, [added_from] if os.path.isabs(added_from) else []),
            map(self._in_main_tree, own),
            self.within(skill, repos),
        ):
            if found := sorted(set(folders)):
                return Location.of_skill(max(found, key=_changed) if found[1:] else found[0])
        return Location.of_skill(max(ran, key=_changed)) if ran else None

    def within(self, skill: Skill, repos: Iterable[str]) -> Iterator[str]:
        """The skill's folder in each of these that is a clone of its repo or marketplace."""
        for repo in repos:
            for folder in self._places(skill, repo):
                real = paths.real(folder) or ""
                is_inside = plugins.parts_below(real, repo) is not None
                if (
                    is_inside
                    and os.path.isfile(files.main_file(real))
                    and not plugins.is_the_clients(real)
                ):
                    yield self._in_main_tree(real)

    def _places(self, skill: Skill, repo: str) -> list[str]:
        if skill.plugin:
            marketplace, plugin, folder = skill.plugin
            name, offered = plugins.offered_by(repo)
            manifest = jsonl.read_object(os.path.join(repo, ".claude-plugin", "plugin.json"))
            if name == marketplace and self._is_its_origin(marketplace, repo):
                return [os.path.join(offered.get(plugin) or f"{repo}/plugins/{plugin}", folder)]
            # A marketplace can also list a plugin that has a repo of its own.
            is_its_own = not name and jsonl.text(manifest, "name") == plugin
            return [os.path.join(repo, folder)] if is_its_own else []
        if not (skill.id.startswith("repo:") and git.root(repo)):
            return []
        _, is_it, inside = skill.id.partition(f"repo:{self._identifier.origin_of(repo)}/")
        return [os.path.join(repo, inside)] if is_it else []

    def _is_its_origin(self, marketplace: str, repo: str) -> bool:
        """A fork keeps the repo's name, and two unrelated marketplaces can share theirs."""
        address = git.address(plugins.added_from(marketplace)).lower()
        origin = self._identifier.origin_of(repo) if address else ""
        return paths.base_name(address) == paths.base_name(origin)

    def _in_main_tree(self, folder: str) -> str:
        """A linked worktree is there for one job, and may be behind."""
        repo = git.root(folder)
        if repo is None or os.path.isdir(os.path.join(repo, ".git")):
            return folder
        if repo not in self._main_trees:
            self._main_trees[repo] = git.worktrees(repo)[0]
        same = os.path.normpath(os.path.join(self._main_trees[repo], os.path.relpath(folder, repo)))
        return same if os.path.isfile(files.main_file(same)) else folder


def _changed(folder: str) -> float:
    return history.changed_at(files.main_file(folder))


def by_name(watch: Watch, cwd: str) -> Location | None:
    """For an entry whose transcript was gone before it could be read."""
    repo = watch.repo or ""
    if watch.mode == "kit":
        return Location.of_kit(repo) if os.path.isdir(repo) else None
    folders = [
        *location.candidates(watch.arg, repo or cwd),
        location.in_repos(f"skills/{watch.arg}", [repo]) or "",
    ]
    found = (each for each in folders if each and os.path.isfile(files.main_file(each)))
    return next((Location.of_skill(os.path.realpath(each)) for each in found), None)
