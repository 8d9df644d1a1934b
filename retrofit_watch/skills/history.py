"""The one reader of git's history. With no git, or no repo, it has nothing to tell.

It uses git's plumbing alone, whose output no config changes and which writes nothing in `.git`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from retrofit_watch.skills import files
from retrofit_watch.skills.location import enclosing_repo
from retrofit_watch.system import disk, git
from retrofit_watch.text.masking import safe_line

MAX_COMMITS = 200
_WHOLE_FILE = 1_000_000  # lines of context
_AT_A_TIME = 40  # commits
_SIGNS = ("HEAD", "logs/HEAD", "index", "config", "reftable/tables.list")


class Commit(NamedTuple):
    sha: str
    at: int  # 0 at the edge of a shallow clone, which hides when its files were written
    subject: str
    parent: str = ""

    def __str__(self) -> str:
        return f"{self.sha[:7]} {safe_line(self.subject)}"


class FileChange(NamedTuple):
    """What one commit did to a file."""

    commit: Commit
    added: str
    removed: str


def signs_of_change(path: str) -> list[str]:
    """The files that are written whenever an answer about this one changes."""
    repo = git.root(path)
    folders = git.folders(repo) if repo else []
    return [path, *(os.path.join(folder, name) for folder in folders for name in _SIGNS)]


def state_of(path: str) -> object:
    """Return a key for remembering an answer. If git gives none, that key is never met again."""
    return git.silence.count, *map(disk.stamp, signs_of_change(path))


def changed_at(path: str) -> float:
    """When a file, or a folder in git, came to be as it is; 0 if that is not known."""
    repo = git.root(path)
    if repo and (dirty := diff(path)):
        return max(disk.modified(os.path.join(repo, name)) for name, _ in dirty)
    if latest := commits(path, limit=1):
        return latest[0].at
    return disk.modified(path) if os.path.isfile(path) else 0


def is_as_at(path: str, moment: float) -> bool:
    """Whether git had it then as it is now, as after a revert."""
    return any(not diff(path, each.sha) for each in commits(path, 1, moment))


def commits(path: str, limit: int = MAX_COMMITS, until: float = 0) -> list[Commit]:
    """Those that changed a file or a folder, the newest first."""
    return _listed(path, f"-{limit}", *_until(until), "HEAD", "--", path)


def tip_at(repo: str, moment: float, branch: str) -> Commit | None:
    """Where a branch stood at that time; `HEAD`, if none is named."""
    tip = f"refs/heads/{branch}" if branch else "HEAD"
    return next(iter(_listed(repo, "-1", *_until(moment), tip, "--")), None)


def edits(path: str) -> list[FileChange]:
    """The oldest first."""
    return _edits(path, state_of(path))


def texts(path: str, tips: str = "HEAD") -> list[tuple[Commit, str]]:
    """The file as each commit left it, the newest first. `--all` is for every branch."""
    return [(each, _lines(patch, "+ ")) for each, patch in _patches(path, _WHOLE_FILE, tips)]


def revisions(path: str, tips: str) -> Iterator[tuple[Commit, str, str]]:
    """Yield each commit of a file, merged ones too, with its text before and after. Newest first.

    They are read a few at a time, so that a long history costs only as much as is asked of it.
    """
    listed = _listed(path, "--full-history", "--date-order", tips, "--", path, merged_too=True)
    for start in range(0, len(listed), _AT_A_TIME):
        for commit, patch in _patches_of(listed[start : start + _AT_A_TIME], path, _WHOLE_FILE):
            if "\n@@" in patch:
                yield commit, _lines(patch, "- "), _lines(patch, "+ ")


def bodies(path: str, tips: str = "HEAD") -> list[str]:
    """List the same texts without their frontmatter."""
    return [files.body_in(each.removeprefix("\ufeff").split("\n")) for _, each in texts(path, tips)]


def diff(path: str, base: str = "HEAD", to: str = "") -> list[tuple[str, str]]:
    """From a commit to another, or to the working tree: each changed file, with its patch."""
    command = ["diff-tree", base, to] if to else ["diff-index", base]
    output = _ask(path, command[0], "-p", "--no-renames", *command[1:], "--", path)
    found = []
    for file in re.split(r"^diff --git ", output, flags=re.MULTILINE)[1:]:
        names, at, patch = file.partition("\n@@")
        both = names.partition("\n")[0]  # `a/name b/name`
        found.append((both[: len(both) // 2].strip('"').removeprefix("a/"), at[1:] + patch))
    return found


@lru_cache(maxsize=64)
def _edits(path: str, _stamps: object) -> list[FileChange]:
    patches = reversed(_patches(path, 0))
    return [FileChange(each, _lines(patch, "+"), _lines(patch, "-")) for each, patch in patches]


def _patches(path: str, context: int, tips: str = "HEAD") -> list[tuple[Commit, str]]:
    return _patches_of(_listed(path, f"-{MAX_COMMITS}", tips, "--", path), path, context)


def _patches_of(commits: list[Commit], path: str, context: int) -> list[tuple[Commit, str]]:
    listed = {each.sha: each for each in commits}
    pairs = "".join(f"{each.sha} {each.parent}".strip() + "\n" for each in listed.values())
    command = ("diff-tree", "--stdin", "--root", "-p", f"-U{context}", "--", path)
    output = _ask(path, *command, stdin=pairs) if listed else ""
    parts = re.split(r"^([0-9a-f]{40,64})$", output, flags=re.MULTILINE)
    return [(listed[sha], patch) for sha, patch in zip(parts[1::2], parts[2::2]) if sha in listed]


def _lines(patch: str, signs: str) -> str:
    lines = patch.partition("\n@@")[2].split("\n")[1:]
    return "\n".join(each[1:] for each in lines if each and each[0] in signs)


def _until(moment: float) -> list[str]:
    return [f"--min-age={int(moment)}"] if moment else []


def _listed(path: str, *arguments: str, merged_too: bool = False) -> list[Commit]:
    shape = ["--encoding=UTF-8", "--format=%H%x00%ct%x00%s%x00%P"]
    if not merged_too:
        shape.append("--first-parent")
    lines = _ask(path, "rev-list", *shape, *arguments).split("\n")
    found = []
    for sha, at, subject, parents in (each.split("\0") for each in lines if "\0" in each):
        is_an_edge = not parents and _ask(path, "rev-parse", "--is-shallow-repository") == "true"
        found.append(Commit(sha, 0 if is_an_edge else int(at), subject, parents.partition(" ")[0]))
    return found


def _ask(path: str, *arguments: str, stdin: str = "") -> str:
    repo, options = (
        enclosing_repo(path) if os.path.isabs(path) else None,
        ("--literal-pathspecs", "-c", "core.quotePath=false"),
    )
    return (repo and git.run(repo, *options, *arguments, stdin=stdin)) or ""
