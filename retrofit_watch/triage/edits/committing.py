"""Commits an edit's files through the user's hooks, and leaves the user's other work as it was."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from retrofit_watch import UserError
from retrofit_watch.skills.history import Commit
from retrofit_watch.system import disk, git, programs
from retrofit_watch.text.masking import safe
from retrofit_watch.triage.edits import commit_checks
from retrofit_watch.triage.edits.uncommitted_work import UncommittedWork

TIME_LIMIT_SECONDS = 600  # a hook may run the tests
SECONDS_TO_END = 5

_OPTIONS = "--quiet", "--only", "--edit", "--no-status", "--no-verbose", "--cleanup=whitespace"
_STOPPED = "retrofit-watch stopped the commit: "


class CommitResult(NamedTuple):
    commit: Commit
    notice: str  # of the user's files that had to be put back


def make(files: Sequence[str], message: str, lends_terminal: bool) -> CommitResult:
    """A `UserError` has git's own words. With no terminal, a hook that asks fails at once."""
    repo = git.root(files[0]) or ""
    names = list(map(commit_checks.name_in_repo, files))
    branch, base = _branch(repo), git.demand(repo, "rev-parse", "HEAD").strip()
    try:
        work = UncommittedWork(repo, names)
        failure = _run_git(repo, names, message, work, lends_terminal)
    except OSError as error:
        raise UserError(disk.explain(error)) from None
    try:
        made = _commits_since(repo, base, branch)
        changed = _changed(repo, base, made[0].sha) if made else []
        if len(made) == 1 and (theirs := work.names.intersection(changed)):
            git.demand(repo, "update-ref", branch, base, made.pop().sha)
            failure = f"a hook amended it with {min(theirs)}, so it was taken back."
        if _branch(repo) != branch:
            notice = work.leave_as_it_is("another branch is checked out now")
        elif len(made) > 1:
            notice = work.leave_as_it_is("another commit has followed")
        else:
            notice = work.put_back(changed if made else [])
    except UserError as problem:
        raise UserError(work.leave_as_it_is(str(problem))) from None
    if not made:
        raise UserError(f"{failure or 'a hook took it back.'} {notice}".strip())
    return CommitResult(made[0], notice)


def _branch(repo: str) -> str:
    return git.demand(repo, "rev-parse", "--symbolic-full-name", "HEAD").strip()


def _commits_since(repo: str, base: str, branch: str) -> list[Commit]:
    """List them, the oldest first."""
    options = "--reverse", "--first-parent", "--format=%H%x00%ct%x00%s"
    lines = git.demand(repo, "rev-list", *options, f"{base}..{branch}").split("\n")
    fields = (each.split("\0") for each in lines if "\0" in each)
    return [Commit(sha, int(at), subject) for sha, at, subject in fields]


def _changed(repo: str, base: str, commit: str) -> list[str]:
    listed = git.demand(repo, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, commit)
    return [each for each in listed.split("\0") if each]


def _guard(names: Sequence[str], work: UncommittedWork) -> str:
    """Write a script for git to run as its editor, which is after the hooks and before the commit.

    It fails if they have added a new file or the user's work, or have taken the edit out.
    """
    staged = "git --literal-pathspecs diff-index --cached"
    theirs = f"; {staged} --name-only HEAD -- {shlex.join(work.tracked)}" * bool(work.tracked)
    script = work.folder / "guard"
    lines = (
        f"added=$({staged} --name-only --diff-filter=A HEAD{theirs}) || exit 1",
        f'test -z "$added" || {{ echo "{_STOPPED}a hook added" $added "to it."; exit 1; }}',
        f"{staged} --quiet HEAD -- {shlex.join(names)} || exit 0",
        f'echo "{_STOPPED}a hook took the edit out."; exit 1',
    )
    script.write_bytes("\n".join(lines).encode("utf-8", "surrogateescape"))
    return shlex.join(["sh", script.as_posix()])


def _run_git(
    repo: str, names: Sequence[str], message: str, work: UncommittedWork, lends_terminal: bool
) -> str:
    """Return why it failed, if it did."""
    environment = {**programs.environment(), "GIT_EDITOR": _guard(names, work)}
    git.forget_inherited_repo(environment)
    # No `--literal-pathspecs`, which the hooks would inherit.
    command = ["git", "commit", *_OPTIONS, "--message", message, "--"]
    with tempfile.TemporaryFile() as output:  # a hook's daemon would keep a pipe open
        child = subprocess.Popen(
            [*command, *(f":(literal){each}" for each in names)],
            cwd=repo,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=not lends_terminal,
        )
        try:
            status = child.wait(TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            return f"git took over {TIME_LIMIT_SECONDS} s."
        except KeyboardInterrupt:
            return "you ended it."
        finally:
            _end(child, has_its_own_group=not lends_terminal)
        output.seek(0)
        said = output.read().decode("utf-8", "replace").strip()
    said = safe(said.partition(_STOPPED)[2].partition("\n")[0] or said, 1500)
    return (said or f"git exited with status {status}.") if status else ""


def _end(child: subprocess.Popen[bytes], has_its_own_group: bool) -> None:
    """Ask git to stop before killing it, so that it removes its locks."""
    if child.poll() is None:
        with suppress(OSError, subprocess.TimeoutExpired):
            if has_its_own_group and sys.platform != "win32":
                os.killpg(child.pid, signal.SIGTERM)
            child.terminate()
            child.wait(SECONDS_TO_END)
        child.kill()
        child.wait()
