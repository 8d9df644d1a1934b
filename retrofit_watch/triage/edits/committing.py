"""Commits an edit's files through the user's hooks, and leaves the user's other work as it was."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from retrofit_watch import Problem
from retrofit_watch.skills import plugins
from retrofit_watch.skills.history import Commit
from retrofit_watch.system import disk, git, programs
from retrofit_watch.text.masking import safe
from retrofit_watch.triage.edits.users_work import UsersWork

TIME_LIMIT_SECONDS = 600  # a hook may run the tests
SECONDS_TO_END = 5


class Made(NamedTuple):
    commit: Commit
    notice: str  # of the user's files that had to be put back


def make(files: Sequence[str], message: str, lends_terminal: bool) -> Made:
    """A `Problem` has git's own words. With no terminal, a hook that asks fails at once."""
    repo = git.root(files[0]) or ""
    names = ["/".join(plugins.parts_below(each, repo) or ()) for each in files]
    try:
        with tempfile.TemporaryDirectory(prefix="retrofit-watch-commit-") as folder:
            base, work = _head(repo), UsersWork(repo, names, folder)
            try:
                failure = _run_git(repo, files, message, lends_terminal)
            finally:
                committed, swept_in = _settle(repo, base, work)
                notice = work.put_back(committed)
    except OSError as error:
        raise Problem(disk.explain(error)) from None
    if swept_in:
        failure = f"a hook added your unfinished {swept_in}, so the commit was taken back."
    if not committed:
        raise Problem(f"{failure or 'a hook took the edit out of the commit.'} {notice}".strip())
    sha, at, subject = git.demand(repo, "rev-list", "-1", "--format=%ct%n%s", "HEAD").split("\n")[
        :3
    ]
    return Made(Commit(sha.removeprefix("commit "), int(at), subject, base), notice)


def _settle(repo: str, base: str, work: UsersWork) -> tuple[list[str], str]:
    """List the committed files. If any is the user's work, take the commit back and name it."""
    head = _head(repo)
    listed = git.demand(repo, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head)
    names = [each for each in listed.split("\0") if each]
    theirs = sorted(work.names.intersection(names))
    if head != base and (theirs or not names):
        git.demand(repo, "update-ref", "-m", "retrofit-watch: take back", "HEAD", base, head)
        return [], ", ".join(theirs[:5])
    return names, ""


def _head(repo: str) -> str:
    return git.demand(repo, "rev-parse", "HEAD").strip()


def _run_git(repo: str, files: Sequence[str], message: str, lends_terminal: bool) -> str:
    """Return why it failed, if it did."""
    environment = programs.environment()
    git.forget_inherited_repo(environment)
    # No `--literal-pathspecs`, which the hooks would inherit.
    command = ["git", "commit", "--quiet", "--only", "--message", message, "--"]
    with tempfile.TemporaryFile() as output:  # a hook's daemon would keep a pipe open
        child = subprocess.Popen(
            [*command, *(f":(literal){each}" for each in files)],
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
        finally:
            _end(child, has_its_own_group=not lends_terminal)
        output.seek(0)
        said = safe(output.read().decode("utf-8", "replace").strip(), 1500)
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
