"""Reads git's history for the whole project. With no git, or no repo, every result is empty.

It uses only git's plumbing commands: no config changes their output, and they write nothing in
`.git`.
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
_WHOLE_FILE = 1_000_000  # enough lines of context for a patch to hold the whole file
_COMMITS_PER_BATCH = 40
_GIT_STATE_FILES = ("HEAD", "logs/HEAD", "index", "config", "reftable/tables.list")


class Commit(NamedTuple):
    """One git commit."""

    sha: str
    at: int  # its time, or 0 at the edge of a shallow clone, which hides when files were written
    subject: str
    parent: str = ""  # the hash of its first parent

    def __str__(self) -> str:
        return f"{self.sha[:7]} {safe_line(self.subject)}"


class FileChange(NamedTuple):
    """The lines that one commit added to a file and removed from it."""

    commit: Commit
    added: str
    removed: str


def files_to_watch(path: str) -> list[str]:
    """List the files of which at least one is written whenever git's view of `path` changes."""
    signs = [path]
    if repo := git.root(path):
        for folder in git.find_git_dirs(repo):
            signs += [os.path.join(folder, name) for name in _GIT_STATE_FILES]
    return signs


def git_cache_key(path: str) -> object:
    """Return a cache key that changes whenever git's view of `path` may have changed.

    The key also changes each time that git fails to answer, so a failure is never reused.
    """
    return git.silence.count, *map(disk.stamp, files_to_watch(path))


def changed_at(path: str) -> float:
    """Return when a file, or a folder in git, last changed, or 0 if that is not known."""
    repo = git.root(path)
    if repo and (uncommitted := diff(path)):
        return max(disk.modified_time(os.path.join(repo, name)) for name, _ in uncommitted)
    if latest := commits(path, limit=1):
        return latest[0].at
    return disk.modified_time(path) if os.path.isfile(path) else 0


def is_same_as_at(path: str, moment: float) -> bool:
    """Tell whether `path` is now as it was committed at `moment`, as it is after a revert."""
    latest = commits(path, limit=1, until=moment)
    return bool(latest) and not diff(path, latest[0].sha)


def commits(path: str, limit: int = MAX_COMMITS, until: float = 0) -> list[Commit]:
    """List the commits that changed a file or a folder, the newest first."""
    return _list_commits(path, f"-{limit}", *_build_until_options(until), "HEAD", "--", path)


def tip_at(repo: str, moment: float, branch: str) -> Commit | None:
    """Return the newest commit of a branch as of `moment`. An empty `branch` means `HEAD`."""
    tip = f"refs/heads/{branch}" if branch else "HEAD"
    latest = _list_commits(repo, "-1", *_build_until_options(moment), tip, "--")
    return latest[0] if latest else None


def edits(path: str) -> list[FileChange]:
    """List what each commit changed in a file, the oldest first."""
    return _read_edits_cached(path, git_cache_key(path))


def committed_texts(path: str, tips: str = "HEAD") -> list[tuple[Commit, str]]:
    """List a file's commits with the text that each left, the newest first.

    Pass `--all` as `tips` to cover every branch.
    """
    patches = _read_recent_patches(path, _WHOLE_FILE, tips)
    return [(commit, _extract_lines(patch, "+ ")) for commit, patch in patches]


def revisions(path: str, tips: str) -> Iterator[tuple[Commit, str, str]]:
    """Yield each commit of a file, merged ones too, with its text before and after. Newest first.

    They are read a few at a time, so that a long history costs only as much as is asked of it.
    """
    all_commits = _list_commits(
        path, "--full-history", "--date-order", tips, "--", path, include_merged=True
    )
    for start in range(0, len(all_commits), _COMMITS_PER_BATCH):
        batch = all_commits[start : start + _COMMITS_PER_BATCH]
        for commit, patch in _read_patches(batch, path, _WHOLE_FILE):
            if "\n@@" in patch:
                yield commit, _extract_lines(patch, "- "), _extract_lines(patch, "+ ")


def committed_bodies(path: str, tips: str = "HEAD") -> list[str]:
    """List a file's committed texts without their frontmatter, the newest first."""
    return [
        files.strip_frontmatter(text.removeprefix("\ufeff").split("\n"))
        for _, text in committed_texts(path, tips)
    ]


def diff(path: str, base: str = "HEAD", to: str = "") -> list[tuple[str, str]]:
    """List the name and the patch of each file in `path` that differs between two commits.

    An empty `to` means the working tree.
    """
    if to:
        output = _run_git(path, "diff-tree", "-p", "--no-renames", base, to, "--", path)
    else:
        output = _run_git(path, "diff-index", "-p", "--no-renames", base, "--", path)
    changes = []
    for section in re.split(r"^diff --git ", output, flags=re.MULTILINE)[1:]:
        header, marker, hunks = section.partition("\n@@")
        both_names = header.partition("\n")[0]  # this reads `a/name b/name`
        name = both_names[: len(both_names) // 2].strip('"').removeprefix("a/")
        changes.append((name, marker.removeprefix("\n") + hunks))
    return changes


@lru_cache(maxsize=64)
def _read_edits_cached(path: str, _state: object) -> list[FileChange]:
    """Read a file's changes, the oldest first. `_state` serves only as part of the cache's key."""
    return [
        FileChange(commit, _extract_lines(patch, "+"), _extract_lines(patch, "-"))
        for commit, patch in reversed(_read_recent_patches(path, context=0))
    ]


def _read_recent_patches(path: str, context: int, tips: str = "HEAD") -> list[tuple[Commit, str]]:
    """List a file's last `MAX_COMMITS` commits with their patches, the newest first."""
    return _read_patches(_list_commits(path, f"-{MAX_COMMITS}", tips, "--", path), path, context)


def _read_patches(commits: list[Commit], path: str, context: int) -> list[tuple[Commit, str]]:
    """Pair each commit with its patch of `path`, which has `context` lines around each change."""
    if not commits:
        return []
    by_sha = {commit.sha: commit for commit in commits}
    pairs = "".join(f"{commit.sha} {commit.parent}".strip() + "\n" for commit in by_sha.values())
    command = ("diff-tree", "--stdin", "--root", "-p", f"-U{context}", "--", path)
    output = _run_git(path, *command, stdin=pairs)
    parts = re.split(r"^([0-9a-f]{40,64})$", output, flags=re.MULTILINE)
    return [(by_sha[sha], patch) for sha, patch in zip(parts[1::2], parts[2::2]) if sha in by_sha]


def _extract_lines(patch: str, signs: str) -> str:
    """Join the lines of a patch that start with one of `signs`, without that character."""
    lines = patch.partition("\n@@")[2].split("\n")[1:]
    return "\n".join(line[1:] for line in lines if line and line[0] in signs)


def _build_until_options(moment: float) -> list[str]:
    """Return the options that hide commits after `moment`. There are none if `moment` is 0."""
    return [f"--min-age={int(moment)}"] if moment else []


def _list_commits(path: str, *arguments: str, include_merged: bool = False) -> list[Commit]:
    """Run `git rev-list` in the repo around `path`, and parse the commits that it prints."""
    options = ["--encoding=UTF-8", "--format=%H%x00%ct%x00%s%x00%P"]
    if not include_merged:
        options.append("--first-parent")
    parsed = []
    for line in _run_git(path, "rev-list", *options, *arguments).split("\n"):
        if "\0" not in line:
            continue
        sha, timestamp, subject, parents = line.split("\0")
        is_shallow_edge = (
            not parents and _run_git(path, "rev-parse", "--is-shallow-repository") == "true"
        )
        at = 0 if is_shallow_edge else int(timestamp)
        parsed.append(Commit(sha, at, subject, parents.partition(" ")[0]))
    return parsed


def _run_git(path: str, *arguments: str, stdin: str = "") -> str:
    """Run git in the repo around `path`. Return "" if there is no repo, or git fails."""
    repo = enclosing_repo(path) if os.path.isabs(path) else None
    if not repo:
        return ""
    options = ("--literal-pathspecs", "-c", "core.quotePath=false")
    return git.run(repo, *options, *arguments, stdin=stdin) or ""
