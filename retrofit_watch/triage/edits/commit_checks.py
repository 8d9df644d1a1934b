"""Checks whether an edit can be committed, and whether it has been."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from retrofit_watch import UserError
from retrofit_watch.skills import git_history, plugins
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import clean
from retrofit_watch.triage.edits import writer
from retrofit_watch.triage.store.documents import WrittenFile

# While an operation is under way, git keeps one of these in its folder.
_OPERATION_MARKERS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_CONVENTIONAL_SUBJECT = re.compile(r"[a-z]+(?:\(.+?\))?!?: ")


class CommitNotReady(UserError):
    """A refusal over a passing state of git, so that trying again may succeed."""


def find_commit_obstacle(files: Sequence[str]) -> str:
    """Return why an edit of these files could not be committed, or "" if it could."""
    unanswered_before = git.silence.count
    reason = _find_obstacle(files)
    return git.silence.cause_since(unanswered_before) or reason


def _find_obstacle(files: Sequence[str]) -> str:
    """Return what prevents a commit of these files, or "", assuming that git answers every call."""
    repo = repo_of(files[0])
    for file in files:
        will_be_created = not os.path.lexists(file)
        if not (repo and repo_of(file) == repo and (will_be_created or git.is_tracked(repo, file))):
            return f"{paths.abbreviate(file)} is not in git"
    assert repo
    for marker, operation in _OPERATION_MARKERS.items():
        if _is_in_git_folder(repo, marker):
            return f"a {operation} is under way"
    if not branch_of(files[0]):
        return "no branch is checked out"
    tagged_names = git.run(repo, "--literal-pathspecs", "ls-files", "-v", "--", *files) or ""
    for line in tagged_names.splitlines():
        if line[0] != "H":  # Files marked assume-unchanged or skip-worktree have other tags.
            return f"git is told to overlook changes to {line[2:]}"
    if status := git.run(repo, "--literal-pathspecs", "status", "--porcelain", "--", *files):
        first_line = status.split("\n")[0]
        name = first_line.split(None, 1)[1]
        return f"{name} has uncommitted changes"
    return ""


def refuse_if_in_git(written: WrittenFile, applied_at: float) -> None:
    """Raise `UserError` if git has, or may have, an edit that is about to be undone.

    Taking the edit out of its file would then leave it in git.
    """
    unanswered_before = git.silence.count
    try:
        _refuse_if_staged_or_committed(written, applied_at)
    finally:
        if cause := git.silence.cause_since(unanswered_before):
            raise CommitNotReady(f"The edit stays, as it may be committed: {cause}.")


def _refuse_if_staged_or_committed(written: WrittenFile, applied_at: float) -> None:
    """Raise `UserError` if the edit is staged, or committed on any branch, or if git is busy."""
    file = written.path
    repo = git.root(file)
    if not (repo and git.is_tracked(repo, file) and git_history.commits(file, 1)):
        return
    if _is_in_git_folder(repo, "index.lock"):
        raise CommitNotReady("git is at work in that checkout, and may be committing the edit.")
    if writer.is_as_written(written):
        if not git_history.diff(file):
            raise UserError("The edit is committed. Use `git revert`.")
        if not git.run(repo, "--literal-pathspecs", "diff-files", "-p", "--", file):
            raise CommitNotReady("The edit is staged. Use `git restore --staged` first.")
        return
    commits_on_this_branch = git_history.commits(file)
    for commit, text in git_history.committed_texts(file, "--branches"):
        if commit.at < int(applied_at) or commit in commits_on_this_branch:
            continue
        if all(clean(splice.new) in clean(text + "\n") for splice in written.splices):
            raise UserError(f"The edit is committed on another branch, as {commit.sha[:7]}.")


def repo_of(file: str) -> str | None:
    """Return the checkout that holds a file, or will hold it once an edit has created it."""
    return git.root(file) or git.root(os.path.dirname(file))


def branch_of(file: str) -> str:
    """Return the branch that is checked out in a file's repo, or "" if there is none."""
    repo = repo_of(file)
    return git.branch(repo) if repo else ""


def name_in_repo(file: str) -> str:
    """Return a file's path from the top of its repo, or "" if it is in no repo."""
    repo = repo_of(file)
    if not repo:
        return ""
    return "/".join(plugins.parts_below(file, repo) or ())


def is_conventional(file: str) -> bool:
    """Tell whether most recent commits in a file's repo have subjects like `fix(scope): …`.

    A hook may demand that form.
    """
    recent = git_history.commits(repo_of(file) or file, 10)
    conventional = [commit for commit in recent if _CONVENTIONAL_SUBJECT.match(commit.subject)]
    return len(conventional) > len(recent) / 2


def _is_in_git_folder(repo: str, name: str) -> bool:
    """Tell whether the checkout's own git folder has a file or folder of this name."""
    folders = git.find_git_dirs(repo)
    return bool(folders) and os.path.exists(os.path.join(folders[0], name))
