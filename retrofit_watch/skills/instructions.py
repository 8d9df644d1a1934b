"""Finds a repo's instruction files: `CLAUDE.md`, `AGENTS.md`, its rules and what they import.

Only the files that the repo tracks count. Any other is private, and is never stored or edited.
"""

from __future__ import annotations

import os
import posixpath
import re

from retrofit_watch.skills import plugins
from retrofit_watch.skills.source import INSTRUCTIONS_FILE, PROSE
from retrofit_watch.system import disk, git, paths

# Every session loads the first of these that a repo has.
ROOT_FILES = (INSTRUCTIONS_FILE, f".claude/{INSTRUCTIONS_FILE}", "AGENTS.md")
MAX_FILES = 200
MAX_BYTES = 1 << 20

_IMPORT = re.compile(r"(?<![^\s*_])@([\w./-]*[^\W_])")  # it may be in bold or italics
_RULE = re.compile(r"\.claude/rules/.+\.md")
_IN_A_WORKTREE = re.compile(r"^(?:\.claude/worktrees|\.worktrees)/[^/]+/")
# The files of prose that each repo tracks, after the stamp of its index when git listed them.
_tracked: dict[str, tuple[object, frozenset[str]]] = {}


def name_if_tracked(repo: str, path: str) -> str:
    """Return the name in the repo of a file that a session loaded; empty if the file is private.

    A file that has since been deleted counts if the repo ever tracked it, and does not ignore it.
    """
    folders = plugins.parts_below(paths.resolve_links(os.path.dirname(path)) or "", repo)
    if folders is None or not os.path.isabs(path):
        return ""
    parts = [*folders, paths.base_name(path)]
    name = _IN_A_WORKTREE.sub("", "/".join(parts))
    worktree = git.root(path) if name != "/".join(parts) and os.path.lexists(path) else None
    if worktree or os.path.lexists(os.path.join(repo, name)):
        return name if is_public(worktree or repo, name) else ""
    was_tracked = git.run(repo, "--literal-pathspecs", "rev-list", "-1", "--all", "--", name)
    return name if was_tracked and not git.ignores(repo, name) else ""


def has_path_ending(repo: str, ending: str) -> bool:
    """Tell whether a repo tracks a file or a folder whose path ends in these names."""
    return bool(git.run(repo, "ls-files", "--", f":(glob)**/{ending}", f":(glob)**/{ending}/**"))


def is_public(repo: str, name: str) -> bool:
    """Tell whether a repo tracks a file and, if it is a link, the file that it leads to."""
    tracked = _list_tracked(repo)
    real_path = paths.resolve_links(os.path.join(repo, name)) or ""
    target = "/".join(plugins.parts_below(real_path, repo) or ())
    return name in tracked and target in tracked and not name.endswith(".local.md")


def root_file(repo: str) -> str:
    """Return the name of the file that every session loads, or else of the one to create."""
    for name in ROOT_FILES:
        if os.path.lexists(os.path.join(repo, name)):
            return name
    return INSTRUCTIONS_FILE


def list_files(repo: str) -> list[str]:
    """List the names of a repo's instruction files, the root file first."""
    names = [root_file(repo)]
    for name in sorted(_list_tracked(repo)):
        if paths.base_name(name) in ROOT_FILES or _RULE.fullmatch(name):
            names.append(name)
    found: list[str] = []
    for name in names:  # the list grows as imports are found
        if name not in found and len(found) < MAX_FILES and is_public(repo, name):
            found.append(name)
            names += _list_imports(repo, name)
    return found


def _list_imports(repo: str, name: str) -> list[str]:
    """List the names, within the repo, of the files that an instruction file imports with `@`."""
    try:
        text = disk.read_bytes(os.path.join(repo, name), MAX_BYTES).decode("utf-8-sig", "replace")
    except OSError:
        return []
    folder = posixpath.dirname(name)
    return [posixpath.normpath(posixpath.join(folder, each)) for each in _IMPORT.findall(text)]


def _list_tracked(repo: str) -> frozenset[str]:
    """Return the names of the files of prose that a repo tracks, asking git once per index."""
    stamp = [disk.stamp(os.path.join(folder, "index")) for folder in git.find_git_dirs(repo) or ()]
    if repo not in _tracked or _tracked[repo][0] != stamp:
        listing = git.run(repo, "ls-files", "-z", "--", *(f"*{suffix}" for suffix in PROSE))
        if listing is None:  # no answer must not be remembered as "none"
            return frozenset()
        _tracked[repo] = stamp, frozenset(listing.split("\0")) - {""}
    return _tracked[repo][1]
