"""Finds a skill in its author's own checkout, as opposed to a copy that an update replaces."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Iterator

from retrofit_watch.skills import files, git_history, layout, location, plugins
from retrofit_watch.skills.identity import Skill, SkillIdentifier
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import git, paths


def is_installed_copy(source: Source) -> bool:
    """Tell whether a source is in the client's copy of a plugin, which is never written to."""
    return plugins.is_in_plugin_dirs(source.path)


class CloneFinder:
    """Finds skills in the user's checkouts. It asks git about each repo only once."""

    def __init__(self, identifier: SkillIdentifier) -> None:
        self._identifier = identifier
        self._main_tree_by_repo: dict[str, str] = {}

    def find(
        self,
        skill: Skill,
        loaded: Iterable[Source],
        repos: Iterable[str],
        worked_in: Container[str | None],
    ) -> Source | None:
        """Find the copy of a skill that the user most likely works on.

        `loaded` are the sources that ran as this skill, and `repos` are the repos that may hold
        it. A checkout that is in `worked_in` is preferred.
        """
        ran = []
        for source in loaded:
            if existing := location.locate_in_repos(location.relocate_if_gone(source), []):
                ran.append(existing)
        ran_in_checkouts = {
            self._prefer_main_tree(source) for source in ran if not is_installed_copy(source)
        }

        candidates: set[Source] = set()
        added_from = plugins.marketplace_origin(skill.plugin[0]) if skill.plugin else ""
        if os.path.isabs(added_from):
            candidates.update(map(self._prefer_main_tree, self.find_in_repos(skill, [added_from])))
        if not candidates:
            candidates.update(ran_in_checkouts)
            candidates.update(map(self._prefer_main_tree, self.find_in_repos(skill, repos)))

        def rank(source: Source) -> tuple[object, ...]:
            """Return a sort key that is greatest for the likeliest checkout."""
            repo = git.root(source.path) or ""
            return (
                repo in worked_in,
                not _is_ci_checkout(repo),
                source in ran_in_checkouts,
                _find_change_time(source),
            )

        if not candidates:
            return max(ran, key=_find_change_time, default=None)
        if len(candidates) == 1:
            return candidates.pop()
        return max(sorted(candidates), key=rank)

    def find_in_repos(self, skill: Skill, repos: Iterable[str]) -> Iterator[Source]:
        """Yield the skill's source in each of `repos` that clones its repo or marketplace."""
        for repo in repos:
            path = self._find_expected_path(skill, repo)
            if path is None:
                continue
            source = Source(skill.kind, paths.resolve_links(path) or "", skill.kit)
            is_inside = plugins.parts_below(source.path, repo) is not None
            if is_inside and files.source_exists(source) and not is_installed_copy(source):
                yield source

    def _find_expected_path(self, skill: Skill, repo: str) -> str | None:
        """Return where a skill would lie in `repo`, or None if that is no clone of its home."""
        if skill.plugin:
            marketplace, plugin, folder = skill.plugin
            repo_marketplace, plugin_folders = plugins.read_marketplace(repo)
            if repo_marketplace == marketplace and self._is_marketplace_clone(marketplace, repo):
                plugin_folder = plugin_folders.get(plugin) or f"{repo}/plugins/{plugin}"
                return os.path.join(plugin_folder, folder)
            # A marketplace can also list a plugin that has a repo of its own.
            if not repo_marketplace and layout.name_of_plugin(repo) == plugin:
                return os.path.join(repo, folder)
            return None
        if not (skill.id.startswith("repo:") and git.root(repo)):
            return None
        _, prefix, relative = skill.id.partition(f"repo:{self._identifier.origin_of(repo)}/")
        if not prefix:
            return None
        return repo if skill.is_instructions else os.path.join(repo, relative)

    def _is_marketplace_clone(self, marketplace: str, repo: str) -> bool:
        """Tell whether `repo`'s origin has the name of the repo that a marketplace came from.

        A fork keeps the repo's name, whereas two unrelated marketplaces can share a name.
        """
        address = git.address(plugins.marketplace_origin(marketplace)).lower()
        origin = self._identifier.origin_of(repo) if address else ""
        return paths.base_name(address) == paths.base_name(origin)

    def _prefer_main_tree(self, source: Source) -> Source:
        """Return the main checkout's copy of a source if there is one, or else the source.

        A linked worktree is there for one job, and may be behind.
        """
        repo = git.root(source.path)
        if repo is None or os.path.isdir(os.path.join(repo, ".git")):
            return source
        # When git gives no answer, a worktree seems to be the main one, so git is asked again.
        if self._main_tree_by_repo.get(repo, repo) == repo:
            self._main_tree_by_repo[repo] = git.worktrees(repo)[0]
        path = os.path.join(self._main_tree_by_repo[repo], os.path.relpath(source.path, repo))
        main_copy = source.with_path(os.path.normpath(path))
        return main_copy if files.source_exists(main_copy) else source


def _is_ci_checkout(repo: str) -> bool:
    """Tell whether a repo looks like a CI job's: shallow, on no branch, or in a runner's folder."""
    if "_work" in paths.parts(repo) or os.path.exists(os.path.join(repo, ".git", "shallow")):
        return True
    return bool(repo) and not git.branch(repo)


def _find_change_time(source: Source) -> float:
    """Return when a source's entry file last changed, or 0 if that is not known."""
    return git_history.changed_at(files.entry_file(source))


def find_source_by_name(watch: Watch, cwd: str) -> Source | None:
    """Find a watched skill's or kit's source by its name alone.

    This serves an entry whose transcript was gone before it could be read.
    """
    repo = watch.repo or ""
    if watch.mode == "kit":
        return Source.for_kit(watch.arg, repo) if os.path.isdir(repo) else None
    candidates = [
        *location.candidate_sources(watch.arg, repo or cwd),
        location.locate_in_repos(Source.for_skill(f"skills/{watch.arg}"), [repo]),
    ]
    for source in candidates:
        if source and files.source_exists(source):
            return source.with_path(os.path.realpath(source.path))
    return None
