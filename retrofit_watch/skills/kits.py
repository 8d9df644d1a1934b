"""A kit's repo, and which of its files a command or an agent is, by link or by copy."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from functools import lru_cache

from retrofit_watch.skills import files, history, loaded_text, plugins, versions
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import MASK


def installed(names: Iterable[str]) -> list[Source]:
    """Find the repo of each kit, by where its program on `PATH` leads."""
    found = []
    for name in names:
        program = shutil.which(name)
        if program and (repo := git.root(os.path.realpath(program))):
            found.append(Source.of_kit(name, repo))
    return found


def by_prefix(name: str, kits: Iterable[Source]) -> Source | None:
    """Find the kit that a name begins with: `sdd-web-qa` is of `sdd-web` before `sdd`."""
    fitting = (kit for kit in kits if name.startswith(f"{kit.owner}-"))
    return max(fitting, key=lambda kit: len(kit.owner), default=None)


def holds(kit: Source, path: str) -> bool:
    """Tell whether a path leads into the kit's checkout."""
    return plugins.parts_below(paths.real(path) or "", kit.root) is not None


def files_named(kit: Source, kind: str, name: str) -> list[Source]:
    """List the kit's files for a command or an agent: the original, then its copies in that repo.

    With none, it is where a deleted one would have been.
    """
    stamps = history.state_of(kit.root)
    usual = (os.path.join(kit.root, holder, f"{kind}s") for holder in ("", ".claude"))
    untracked = [path for folder in usual for path in paths.children(folder)]
    sources = (Source(kind, e, kit.owner) for e in {*_tracked(kit.root, kind, stamps), *untracked})
    named = [each for each in sources if each.path.endswith(".md") and files.called(each) == name]
    real = {paths.real(each.path) or "" for each in named if files.is_there(each)}
    found = sorted((each for each in real if holds(kit, each)), key=lambda e: _distance(kit, e))
    if not found and paths.is_plain_name(name):
        found = [os.path.join(kit.root, f"{kind}s", f"{name}.md")]
    return [Source(kind, path, kit.owner) for path in found]


def has_had(file: Source, text: str) -> bool:
    """Tell whether a loaded text is, or on any branch once was, this file's."""
    return _has_had(file.path, text, history.state_of(file.path))


def original_of(kit: Source, kind: str, name: str, text: str) -> Source | None:
    """Find the kit's file that a text was loaded or copied from."""
    named = files_named(kit, kind, name)
    return named[0] if any(has_had(each, text) for each in named) else None


def _distance(kit: Source, path: str) -> tuple[bool, int, str]:
    """Sort first what lies outside `.claude`, which has the kit's copies for its own use."""
    names = plugins.parts_below(path, kit.root) or []
    return ".claude" in names, len(names), path


@lru_cache(maxsize=16)
def _tracked(repo: str, kind: str, _stamps: object) -> list[str]:
    listed = git.run(repo, "ls-files", "-z", "--", f":(glob)**/{kind}s/**/*.md") or ""
    return [os.path.normpath(os.path.join(repo, name)) for name in listed.split("\0") if name]


@lru_cache(maxsize=256)  # a night's phases load the same few texts
def _has_had(path: str, text: str, stamps: object) -> bool:
    def is_it(body: str) -> bool:
        return versions.is_filled_in(loaded_text.masked(body) if MASK in text else body, text)

    return is_it(files.body_of(path)) or any(map(is_it, _earlier_bodies(path, stamps)))


@lru_cache(maxsize=16)
def _earlier_bodies(path: str, _stamps: object) -> list[str]:
    return history.bodies(path, "--all")
