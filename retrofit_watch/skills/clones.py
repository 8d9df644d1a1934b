"""A skill's real source: the author's own checkout, never a copy that an update replaces."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator

from retrofit_watch.skills import files, history, layout, location, plugins
from retrofit_watch.skills.identity import Skill, SkillIdentifier
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import git, paths


def is_installed_copy(source: Source) -> bool:
    """Tell whether it is the client's copy of a plugin, which is never written."""
    return plugins.is_the_clients(source.path)


class CloneFinder:
    """Git is asked once a repo."""

    def __init__(self, identifier: SkillIdentifier) -> None:
        self._identifier = identifier
        self._main_trees: dict[str, str] = {}

    def find(
        self,
        skill: Skill,
        loaded: Iterable[Source],
        repos: Iterable[str],
        worked_in: Container[str | None],
    ) -> Source | None:
        """Choose the checkout that the user works in.

        `loaded` are the sources that ran as this skill, and `repos` any that may hold it.
        """
        still_there = (location.in_repos(location.surviving(each), []) for each in loaded)
        ran = list(filter(None, still_there))
        own = {self._in_main_tree(each) for each in ran if not is_installed_copy(each)}
        added_from = plugins.added_from(skill.plugin[0]) if skill.plugin else ""
        added = self.within(skill, [added_from] if os.path.isabs(added_from) else [])
        found = set(map(self._in_main_tree, added))
        found = found or own.union(map(self._in_main_tree, self.within(skill, repos)))

        def likelihood(source: Source) -> tuple[object, ...]:
            repo = git.root(source.path) or ""
            return repo in worked_in, not _is_a_runners(repo), source in own, _changed(source)

        if len(found) > 1:
            return max(sorted(found), key=likelihood)
        return found.pop() if found else max(ran, key=_changed, default=None)

    def within(self, skill: Skill, repos: Iterable[str]) -> Iterator[Source]:
        """Find the skill in each of these that is a clone of its repo or marketplace."""
        for repo in repos:
            for place in self._places(skill, repo):
                source = Source(skill.kind, paths.real(place) or "", skill.kit)
                is_inside = plugins.parts_below(source.path, repo) is not None
                if is_inside and files.is_there(source) and not is_installed_copy(source):
                    yield source

    def _places(self, skill: Skill, repo: str) -> list[str]:
        if skill.plugin:
            marketplace, plugin, folder = skill.plugin
            name, offered = plugins.offered_by(repo)
            if name == marketplace and self._is_its_origin(marketplace, repo):
                return [os.path.join(offered.get(plugin) or f"{repo}/plugins/{plugin}", folder)]
            # A marketplace can also list a plugin that has a repo of its own.
            is_its_own = not name and layout.name_of_plugin(repo) == plugin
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

    def _in_main_tree(self, source: Source) -> Source:
        """Prefer the main checkout: a linked worktree is there for one job, and may be behind."""
        repo = git.root(source.path)
        if repo is None or os.path.isdir(os.path.join(repo, ".git")):
            return source
        if self._main_trees.get(repo, repo) == repo:  # as it seems when git gives no answer
            self._main_trees[repo] = git.worktrees(repo)[0]
        place = os.path.join(self._main_trees[repo], os.path.relpath(source.path, repo))
        same = source.at(os.path.normpath(place))
        return same if files.is_there(same) else source


def _is_a_runners(repo: str) -> bool:
    """Tell a CI job's checkout: it has no history, or no branch, or lies in a runner's folder."""
    if "_work" in paths.parts(repo) or os.path.exists(os.path.join(repo, ".git", "shallow")):
        return True
    return bool(repo) and not git.branch(repo)


def _changed(source: Source) -> float:
    return history.changed_at(source.entry_path)


def by_name(watch: Watch, cwd: str) -> Source | None:
    """Find the source for an entry whose transcript was gone before it could be read."""
    repo = watch.repo or ""
    if watch.mode == "kit":
        return Source.of_kit(watch.arg, repo) if os.path.isdir(repo) else None
    candidates = [
        *location.candidates(watch.arg, repo or cwd),
        location.in_repos(Source.of_skill(f"skills/{watch.arg}"), [repo]),
    ]
    found = (each for each in candidates if each and files.is_there(each))
    return next((each.at(os.path.realpath(each.path)) for each in found), None)
