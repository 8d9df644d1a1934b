"""Where a skill lies today, given its name or the folder that it was loaded from."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from retrofit_watch.skills import files, layout, plugins
from retrofit_watch.skills.source import COMMAND, SKILL, Source
from retrofit_watch.system import git, paths


def candidates(name: str, cwd: str) -> Iterator[Source]:
    """Where the client looks for what is typed or called by this name: folders, then files."""
    plugin, _, skill = name.rpartition(":")
    if paths.is_plain_name(skill) and paths.is_plain_name(plugin or skill):
        roots = list(plugin_roots(plugin, cwd))
        folders = [os.path.join(root, "skills", skill) for root in roots]
        folders += (os.path.join(root, "skills", name) for root in homes(cwd))
        yield from map(Source.of_skill, folders)
        elsewhere = (each for root in roots for each in layout.all_in(root, SKILL))
        yield from (e for e in elsewhere if skill in (e.name, files.name_of(e.entry_path)))
    yield from commands(name, cwd)


def commands(name: str, cwd: str) -> Iterator[Source]:
    """`a:b` is a plugin's, or lies in a folder of its own."""
    names = name.split(":")
    if all(map(paths.is_plain_name, names)):
        for root in plugin_roots(names[0], cwd) if names[1:] else ():
            for place in layout.places(root, COMMAND):
                is_it = names[1:] == [os.path.basename(place).removesuffix(".md")]
                if place.endswith(".md") and is_it:
                    yield Source(COMMAND, place)
                yield Source(COMMAND, os.path.join(place, *names[1:]) + ".md")
        for root in homes(cwd):
            yield Source(COMMAND, os.path.join(root, "commands", *names) + ".md")


def homes(cwd: str) -> Iterator[str]:
    """The user's own folder of the client, and each project's from here up."""
    yield paths.config_dir()
    while os.path.isabs(cwd) and os.path.dirname(cwd) != cwd:
        yield os.path.join(cwd, ".claude")
        cwd = os.path.dirname(cwd)


def plugin_roots(plugin: str, cwd: str) -> Iterator[str]:
    """A marketplace that was added from a folder runs in place, as does a plugin among skills."""
    if not plugin:
        return
    installed = {key: roots for key, roots in plugins.installed().items() if key[0] == plugin}
    for _, marketplace in installed:
        if os.path.isabs(folder := plugins.added_from(marketplace)):
            yield from filter(None, [plugins.offered_by(folder)[1].get(plugin)])
    yield from (root for roots in installed.values() for root in roots)
    yield from filter(None, (layout.plugins_in(home).get(plugin) for home in homes(cwd)))


def in_repos(loaded: Source, repos: Sequence[str]) -> Source | None:
    """Find it where it was or, if its worktree is gone, at that place in a repo that is left."""
    steps = [step for step in paths.parts(loaded.path) if step != ".."][-20:]
    places = [os.path.join(root, *steps[n:]) for root in repos if root for n in range(len(steps))]
    for place in (loaded.path, *places):
        if os.path.isabs(place) and files.is_there(loaded.at(place)):
            return loaded.at(os.path.realpath(place))
    return None


def enclosing_repo(path: str) -> str | None:
    """The repo that holds a path, or held it before it was removed."""
    while not os.path.exists(path) and os.path.dirname(path) != path:
        path = os.path.dirname(path)
    return git.root(path)


def project_of(cwd: str) -> str:
    return (os.path.isabs(cwd) and enclosing_repo(cwd)) or cwd


def surviving(source: Source) -> Source:
    """The source or, if it was in a worktree that is gone, the same skill in the repo around it."""
    if not os.path.isabs(source.path) or os.path.exists(source.path):
        return source
    return in_repos(source, [enclosing_repo(source.path) or ""]) or source
