"""Commits an edit's files alone, through the user's hooks. What they have staged stays staged."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence

from retrofit_watch import Problem
from retrofit_watch.skills import history
from retrofit_watch.skills.history import Commit
from retrofit_watch.system import disk, git, paths, programs
from retrofit_watch.text.masking import clean, safe
from retrofit_watch.triage.edits import writer
from retrofit_watch.triage.store.documents import Written

TIME_LIMIT_SECONDS = 600  # a hook may run the tests

_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_CONVENTIONAL = re.compile(r"[a-z]+(?:\(.+?\))?!?: ")


class NotYet(Problem):
    """The same may succeed in a moment."""


def obstacle(files: Sequence[str]) -> str:
    """Why an edit of these could not be committed; empty if it could."""
    repo = git.root(files[0])
    for file in files:
        if not (repo and git.root(file) == repo and git.is_tracked(repo, file)):
            return f"{paths.abbreviate(file)} is not in git"
    assert repo
    for name, act in _UNDER_WAY.items():
        if _has(repo, name):
            return f"a {act} is under way"
    tagged = git.run(repo, "--literal-pathspecs", "ls-files", "-v", "--", *files) or ""
    if ignored := [each[2:] for each in tagged.splitlines() if each[0] != "H"]:
        return f"git is told to overlook changes to {ignored[0]}"
    changed = git.run(repo, "--literal-pathspecs", "status", "--porcelain", "--", *files)
    if changed is None:
        return "git did not answer"
    return (
        f"{changed.split(chr(10))[0].split(None, 1)[1]} has uncommitted changes" if changed else ""
    )


def refuse_if_held(written: Written, applied_at: float) -> None:
    """Where taking an edit out of its file would leave it in git."""
    file, repo = written.path, git.root(written.path)
    if not (repo and git.is_tracked(repo, file) and history.commits(file, 1)):
        return
    if _has(repo, "index.lock"):
        raise NotYet("git is at work in that checkout, and may be committing the edit.")
    if writer.has_it(written):
        if not history.diff(file):
            raise Problem("The edit is committed. Use `git revert`.")
        if not git.run(repo, "--literal-pathspecs", "diff-files", "-p", "--", file):
            raise NotYet("The edit is staged. Use `git restore --staged` first.")
        return
    here = history.commits(file)
    for commit, text in history.texts(file, "--branches"):
        is_elsewhere = commit.at >= int(applied_at) and commit not in here
        if is_elsewhere and all(clean(each.new) in clean(text + "\n") for each in written.splices):
            raise Problem(f"The edit is committed on another branch, as {commit.sha[:7]}.")


def branch_of(file: str) -> str:
    """Empty when none is checked out."""
    repo = git.root(file)
    return (repo and git.run(repo, "symbolic-ref", "--quiet", "--short", "HEAD")) or ""


def is_conventional(file: str) -> bool:
    """Whether most of its repo's latest subjects read `fix(scope): …`, as a hook may demand."""
    latest = history.commits(git.root(file) or file, 10)
    return 2 * sum(bool(_CONVENTIONAL.match(each.subject)) for each in latest) > len(latest)


def make(files: Sequence[str], message: str, lends_terminal: bool) -> Commit:
    """A `Problem` has git's own words. With no terminal, a hook that asks fails at once."""
    environment = programs.environment()
    git.forget_inherited_repo(environment)
    # No `--literal-pathspecs`, which the hooks would inherit.
    command = ["git", "commit", "--quiet", "--only", "--message", message, "--"]
    with tempfile.TemporaryFile() as output:  # a hook's daemon would keep a pipe open
        try:
            status = subprocess.run(
                [*command, *(f":(literal){each}" for each in files)],
                cwd=git.root(files[0]),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=not lends_terminal,
                timeout=TIME_LIMIT_SECONDS,
            ).returncode
        except subprocess.TimeoutExpired:
            raise Problem(f"git took over {TIME_LIMIT_SECONDS} s") from None
        except OSError as error:
            raise Problem(disk.explain(error)) from None
        output.seek(0)
        said = safe(output.read().decode("utf-8", "replace").strip(), 1500)
    made = [] if status else history.commits(files[0], 1)
    if not made:
        raise Problem(said or f"git exited with status {status}")
    return made[0]


def _has(repo: str, name: str) -> bool:
    return any(os.path.exists(os.path.join(each, name)) for each in git.folders(repo)[:1])
