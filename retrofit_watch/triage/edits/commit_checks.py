"""Whether an edit can be committed, and whether it has been."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from retrofit_watch import UserError
from retrofit_watch.skills import history, plugins
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import clean
from retrofit_watch.triage.edits import writer
from retrofit_watch.triage.store.documents import WrittenFile

_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_CONVENTIONAL = re.compile(r"[a-z]+(?:\(.+?\))?!?: ")


class CommitNotReady(UserError):
    """The same may succeed in a moment."""


def obstacle(files: Sequence[str]) -> str:
    """Why an edit of these could not be committed; empty if it could."""
    before = git.silence.count
    found = _obstacle(files)
    return git.silence.since(before) or found


def _obstacle(files: Sequence[str]) -> str:
    repo = git.root(files[0])
    for file in files:
        if not (repo and git.root(file) == repo and git.is_tracked(repo, file)):
            return f"{paths.abbreviate(file)} is not in git"
    assert repo
    for name, act in _UNDER_WAY.items():
        if _has(repo, name):
            return f"a {act} is under way"
    if not branch_of(files[0]):
        return "no branch is checked out"
    tagged = git.run(repo, "--literal-pathspecs", "ls-files", "-v", "--", *files) or ""
    if ignored := [each[2:] for each in tagged.splitlines() if each[0] != "H"]:
        return f"git is told to overlook changes to {ignored[0]}"
    changed = git.run(repo, "--literal-pathspecs", "status", "--porcelain", "--", *files)
    return (
        f"{changed.split(chr(10))[0].split(None, 1)[1]} has uncommitted changes" if changed else ""
    )


def refuse_if_held(written: WrittenFile, applied_at: float) -> None:
    """Where taking an edit out of its file would leave it in git."""
    before = git.silence.count
    try:
        _refuse_if_held(written, applied_at)
    finally:
        if cause := git.silence.since(before):
            raise CommitNotReady(f"The edit stays, as it may be committed: {cause}.")


def _refuse_if_held(written: WrittenFile, applied_at: float) -> None:
    file, repo = written.path, git.root(written.path)
    if not (repo and git.is_tracked(repo, file) and history.commits(file, 1)):
        return
    if _has(repo, "index.lock"):
        raise CommitNotReady("git is at work in that checkout, and may be committing the edit.")
    if writer.has_it(written):
        if not history.diff(file):
            raise UserError("The edit is committed. Use `git revert`.")
        if not git.run(repo, "--literal-pathspecs", "diff-files", "-p", "--", file):
            raise CommitNotReady("The edit is staged. Use `git restore --staged` first.")
        return
    here = history.commits(file)
    for commit, text in history.texts(file, "--branches"):
        is_elsewhere = commit.at >= int(applied_at) and commit not in here
        if is_elsewhere and all(clean(each.new) in clean(text + "\n") for each in written.splices):
            raise UserError(f"The edit is committed on another branch, as {commit.sha[:7]}.")


def branch_of(file: str) -> str:
    """Empty when none is checked out."""
    repo = git.root(file)
    return git.branch(repo) if repo else ""


def name_in_repo(file: str) -> str:
    """Give its path from the top of its repo; empty if it is in none."""
    repo = git.root(file)
    return "/".join(plugins.parts_below(file, repo) or ()) if repo else ""


def is_conventional(file: str) -> bool:
    """Whether most of its repo's latest subjects read `fix(scope): …`, as a hook may demand."""
    latest = history.commits(git.root(file) or file, 10)
    return 2 * sum(bool(_CONVENTIONAL.match(each.subject)) for each in latest) > len(latest)


def _has(repo: str, name: str) -> bool:
    return any(os.path.exists(os.path.join(each, name)) for each in git.folders(repo)[:1])
