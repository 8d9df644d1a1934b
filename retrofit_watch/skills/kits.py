"""Finds a kit's repo, and the kit's file that a command or an agent links to or is a copy of."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from functools import lru_cache

from retrofit_watch.skills import files, git_history, loaded_text, plugins, versions
from retrofit_watch.skills.source import Source
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import MASK


def find_installed_kits(names: Iterable[str]) -> list[Source]:
    """Find the repo of each named kit, by where its program on `PATH` leads."""
    kits = []
    for name in names:
        program = shutil.which(name)
        if program and (repo := git.root(os.path.realpath(program))):
            kits.append(Source.for_kit(name, repo))
    return kits


def find_kit_by_prefix(name: str, kits: Iterable[Source]) -> Source | None:
    """Find the kit with the longest name that `name` begins with, followed by a hyphen.

    So `sdd-web-qa` belongs to `sdd-web` rather than to `sdd`.
    """
    matching = (kit for kit in kits if name.startswith(f"{kit.owner}-"))
    return max(matching, key=lambda kit: len(kit.owner), default=None)


def contains_path(kit: Source, path: str) -> bool:
    """Tell whether a path leads into the kit's checkout."""
    return plugins.parts_below(paths.resolve_links(path) or "", kit.root) is not None


def files_named(kit: Source, kind: str, name: str) -> list[Source]:
    """List the kit's files for a command or an agent: the original, then its copies in that repo.

    If there are none, the list holds the path where a deleted file would have been.
    """
    candidates = set(_list_tracked_files(kit.root, kind, git_history.git_cache_key(kit.root)))
    for parent in ("", ".claude"):  # files in the usual folders count even if they are untracked
        candidates.update(paths.children(os.path.join(kit.root, parent, f"{kind}s")))

    real_paths = set()
    for path in candidates:
        source = Source(kind, path, kit.owner)
        if (
            path.endswith(".md")
            and files.name_in_client(source) == name
            and files.source_exists(source)
        ):
            real_paths.add(paths.resolve_links(path) or "")
    kit_paths = [path for path in real_paths if contains_path(kit, path)]
    kit_paths.sort(key=lambda path: _rank_as_original(kit, path))
    if not kit_paths and paths.is_plain_name(name):
        kit_paths = [os.path.join(kit.root, f"{kind}s", f"{name}.md")]
    return [Source(kind, path, kit.owner) for path in kit_paths]


def has_ever_matched(file: Source, text: str) -> bool:
    """Tell whether a loaded text matches a file as it is now, or as it once was on any branch."""
    return _has_had_cached(file.path, text, git_history.git_cache_key(file.path))


def original_of(kit: Source, kind: str, name: str, text: str) -> Source | None:
    """Find the kit's file that a text was loaded or copied from."""
    kit_files = files_named(kit, kind, name)
    return kit_files[0] if any(has_ever_matched(file, text) for file in kit_files) else None


def _rank_as_original(kit: Source, path: str) -> tuple[bool, int, str]:
    """Return a sort key that puts files outside `.claude` first, and then the least nested.

    `.claude` holds the kit's copies for its own use.
    """
    parts = plugins.parts_below(path, kit.root) or []
    return ".claude" in parts, len(parts), path


@lru_cache(maxsize=16)
def _list_tracked_files(repo: str, kind: str, _state: object) -> list[str]:
    """List the tracked Markdown files in folders named for `kind`. `_state` keys the cache."""
    output = git.run(repo, "ls-files", "-z", "--", f":(glob)**/{kind}s/**/*.md") or ""
    return [os.path.normpath(os.path.join(repo, name)) for name in output.split("\0") if name]


@lru_cache(maxsize=256)  # a night's phases load the same few texts
def _has_had_cached(path: str, text: str, state: object) -> bool:
    """Tell whether a loaded text matches any version of a file. `state` keys the cache."""
    if _is_loaded_from(text, files.read_body(path)):
        return True
    return any(_is_loaded_from(text, body) for body in _read_committed_bodies(path, state))


def _is_loaded_from(text: str, body: str) -> bool:
    """Tell whether a loaded text, which may have been masked, is `body` filled in."""
    if MASK in text:
        body = loaded_text.mask_skill_text(body)
    return versions.is_filled_in(body, text)


@lru_cache(maxsize=16)
def _read_committed_bodies(path: str, _state: object) -> list[str]:
    """List a file's texts on every branch, without frontmatter. `_state` keys the cache."""
    return git_history.committed_bodies(path, "--all")
