"""Finds where a skill lies today, given its name or the folder that it was loaded from."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from retrofit_watch.skills import files, layout, plugins
from retrofit_watch.skills.source import COMMAND, SKILL, Source
from retrofit_watch.system import git, paths


def candidate_sources(name: str, cwd: str) -> Iterator[Source]:
    """Yield each place where the client looks for `name`: skills' folders, then commands' files."""
    plugin, _, skill = name.rpartition(":")
    if paths.is_plain_name(skill) and paths.is_plain_name(plugin or skill):
        roots = list(plugin_roots(plugin, cwd))
        for root in roots:
            yield Source.for_skill(os.path.join(root, "skills", skill))
        for home in claude_folders(cwd):
            yield Source.for_skill(os.path.join(home, "skills", name))
        for root in roots:
            for source in layout.list_sources_of_kind(root, SKILL):
                if skill in (source.name, files.read_declared_name(source.entry_path)):
                    yield source
    yield from candidate_commands(name, cwd)


def candidate_commands(name: str, cwd: str) -> Iterator[Source]:
    """Yield each file in which the client looks for the command `name`.

    `a:b` is either the command `b` of the plugin `a`, or the file `b.md` in a folder `a`.
    """
    parts = name.split(":")
    if not all(map(paths.is_plain_name, parts)):
        return
    plugin, *rest = parts
    if rest:
        for root in plugin_roots(plugin, cwd):
            for place in layout.list_search_paths(root, COMMAND):
                stem = os.path.basename(place).removesuffix(".md")
                if place.endswith(".md") and rest == [stem]:
                    yield Source(COMMAND, place)
                yield Source(COMMAND, os.path.join(place, *rest) + ".md")
    for home in claude_folders(cwd):
        yield Source(COMMAND, os.path.join(home, "commands", *parts) + ".md")


def claude_folders(cwd: str) -> Iterator[str]:
    """Yield the user's own `.claude` folder, then the one in `cwd` and in each of its parents."""
    yield paths.config_dir()
    while os.path.isabs(cwd) and os.path.dirname(cwd) != cwd:
        yield os.path.join(cwd, ".claude")
        cwd = os.path.dirname(cwd)


def plugin_roots(plugin: str, cwd: str) -> Iterator[str]:
    """Yield each folder that the named plugin may run from.

    A plugin runs in place if its marketplace was added from a folder, or if it lies among skills.
    """
    if not plugin:
        return
    roots_by_marketplace = {
        marketplace: roots
        for (name, marketplace), roots in plugins.list_installed_plugins().items()
        if name == plugin
    }
    for marketplace in roots_by_marketplace:
        added_from = plugins.marketplace_origin(marketplace)
        if os.path.isabs(added_from):
            _, plugin_folders = plugins.read_marketplace(added_from)
            if folder := plugin_folders.get(plugin):
                yield folder
    for roots in roots_by_marketplace.values():
        yield from roots
    for home in claude_folders(cwd):
        if folder := layout.plugins_in(home).get(plugin):
            yield folder


def locate_in_repos(loaded: Source, repos: Sequence[str]) -> Source | None:
    """Find a loaded source at its own path or, if its worktree is gone, in one of `repos`.

    In each repo, ever shorter endings of the source's path are tried.
    """
    parts = [part for part in paths.parts(loaded.path) if part != ".."][-20:]
    places = [loaded.path]
    for repo in repos:
        if repo:
            places += [os.path.join(repo, *parts[start:]) for start in range(len(parts))]
    for place in places:
        if os.path.isabs(place) and files.source_exists(loaded.with_path(place)):
            return loaded.with_path(os.path.realpath(place))
    return None


def enclosing_repo(path: str) -> str | None:
    """Return the repo that holds a path, or that held the path before it was removed."""
    while not os.path.exists(path) and os.path.dirname(path) != path:
        path = os.path.dirname(path)
    return git.root(path)


def project_of(cwd: str) -> str:
    """Return the repo around a working folder, or the folder itself if it is in no repo."""
    if not os.path.isabs(cwd):
        return cwd
    return enclosing_repo(cwd) or cwd


def relocate_if_gone(source: Source) -> Source:
    """Return `source` or, if its worktree is gone, the same skill in the repo around it."""
    if not os.path.isabs(source.path) or os.path.exists(source.path):
        return source
    return locate_in_repos(source, [enclosing_repo(source.path) or ""]) or source
