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
from retrofit_watch.skills.git_history import Commit
from retrofit_watch.system import disk, git, programs
from retrofit_watch.text.masking import safe
from retrofit_watch.triage.edits import commit_checks
from retrofit_watch.triage.edits.uncommitted_work import UncommittedWork

TIME_LIMIT_SECONDS = 600  # This is long because a hook may run the tests.
SECONDS_TO_END = 5

_OPTIONS = ("--quiet", "--only", "--edit", "--no-status", "--no-verbose", "--cleanup=whitespace")
_STOPPED = "retrofit-watch stopped the commit: "


class CommitResult(NamedTuple):
    """The commit that was made, with anything that the user must be told about their other work."""

    commit: Commit
    notice: str  # which of the user's files were put back, or why they could not be; may be empty


def commit_files(files: Sequence[str], message: str, lends_terminal: bool) -> CommitResult:
    """Commit only these files, or raise `UserError` with git's own words.

    Without `lends_terminal`, a hook that asks a question fails at once.
    """
    repo = git.root(files[0]) or ""
    names = [commit_checks.name_in_repo(file) for file in files]
    created = [name for name, file in zip(names, files) if not git.is_tracked(repo, file)]
    if not created:
        return _commit_tracked(repo, names, message, lends_terminal)
    git.run_or_raise(repo, "--literal-pathspecs", "add", "--intent-to-add", "--", *created)
    try:
        return _commit_tracked(repo, names, message, lends_terminal)
    except UserError:
        git.run(repo, "--literal-pathspecs", "reset", "--quiet", "--", *created)
        raise


def _commit_tracked(
    repo: str, names: Sequence[str], message: str, lends_terminal: bool
) -> CommitResult:
    """Commit files that are in git's index, and put the user's other work back as it was."""
    ref = _read_head_ref(repo)
    base = git.run_or_raise(repo, "rev-parse", "HEAD").strip()
    try:
        work = UncommittedWork(repo, names)
        failure = _run_git_commit(repo, names, message, work, lends_terminal)
    except OSError as error:
        raise UserError(disk.explain(error)) from None
    try:
        commits = _list_commits_since(repo, base, ref)
        committed_names = _list_changed_files(repo, base, commits[0].sha) if commits else []
        users_files = work.names.intersection(committed_names)
        if len(commits) == 1 and users_files:
            git.run_or_raise(repo, "update-ref", ref, base, commits[0].sha)
            commits = []
            committed_names = []
            failure = f"a hook amended it with {min(users_files)}, so it was taken back."
        if _read_head_ref(repo) != ref:
            notice = work.explain_not_put_back("another branch is checked out now")
        elif len(commits) > 1:
            notice = work.explain_not_put_back("another commit has followed")
        else:
            notice = work.put_back(committed_names)
    except UserError as problem:
        raise UserError(work.explain_not_put_back(str(problem))) from None
    if not commits:
        raise UserError(f"{failure or 'a hook took it back.'} {notice}".strip())
    return CommitResult(commits[0], notice)


def _read_head_ref(repo: str) -> str:
    """Return the full name of the ref that is checked out, or "HEAD" if it is detached.

    Unlike `git.branch`, this raises `UserError` if git gives no answer, and its result is safe
    to pass to `update-ref`.
    """
    return git.run_or_raise(repo, "rev-parse", "--symbolic-full-name", "HEAD").strip()


def _list_commits_since(repo: str, base: str, ref: str) -> list[Commit]:
    """List the commits that `ref` has gained since `base`, the oldest first."""
    options = ("--reverse", "--first-parent", "--format=%H%x00%ct%x00%s")
    commits = []
    for line in git.run_or_raise(repo, "rev-list", *options, f"{base}..{ref}").split("\n"):
        if "\0" in line:
            sha, at, subject = line.split("\0")
            commits.append(Commit(sha, int(at), subject))
    return commits


def _list_changed_files(repo: str, base: str, commit: str) -> list[str]:
    """List the names of the files that differ between two commits."""
    output = git.run_or_raise(
        repo, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, commit
    )
    return [name for name in output.split("\0") if name]


def _write_guard_script(names: Sequence[str], work: UncommittedWork) -> str:
    """Write a script that checks what is staged, and return the command that runs it.

    Git runs it as its editor, which is after the hooks and before the commit. It fails if the hooks
    have added a new file or the user's work, or have taken the edit out.
    """
    diff_staged = "git --literal-pathspecs diff-index --cached"
    but_ours = shlex.join(f":(exclude,literal){name}" for name in names)
    list_added = f"git diff-index --cached --name-only --diff-filter=A HEAD -- {but_ours}"
    if work.tracked:
        list_added += f"; {diff_staged} --name-only HEAD -- {shlex.join(work.tracked)}"
    script = work.folder / "guard"
    lines = (
        f"added=$({list_added}) || exit 1",
        f'test -z "$added" || {{ echo "{_STOPPED}a hook added" $added "to it."; exit 1; }}',
        f"{diff_staged} --quiet HEAD -- {shlex.join(names)} || exit 0",
        f'echo "{_STOPPED}a hook took the edit out."; exit 1',
    )
    script.write_bytes("\n".join(lines).encode("utf-8", "surrogateescape"))
    return shlex.join(["sh", script.as_posix()])


def _run_git_commit(
    repo: str, names: Sequence[str], message: str, work: UncommittedWork, lends_terminal: bool
) -> str:
    """Run `git commit` on the named files. Return why it failed, or "" if it succeeded."""
    environment = {**programs.environment(), "GIT_EDITOR": _write_guard_script(names, work)}
    git.forget_inherited_repo(environment)
    # Each path is marked as literal, because the hooks would inherit `--literal-pathspecs`.
    pathspecs = [f":(literal){name}" for name in names]
    # The output goes to a file, because a hook's daemon would keep a pipe open.
    with tempfile.TemporaryFile() as output_file:
        child = subprocess.Popen(
            ["git", "commit", *_OPTIONS, "--message", message, "--", *pathspecs],
            cwd=repo,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output_file,
            stderr=output_file,
            start_new_session=not lends_terminal,
        )
        try:
            status = child.wait(TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            return f"git took over {TIME_LIMIT_SECONDS} s."
        except KeyboardInterrupt:
            return "you ended it."
        finally:
            _stop_git(child, has_its_own_group=not lends_terminal)
        output_file.seek(0)
        output = output_file.read().decode("utf-8", "replace").strip()
    if status == 0:
        return ""
    guards_reason = output.partition(_STOPPED)[2].partition("\n")[0]
    return safe(guards_reason or output, 1500) or f"git exited with status {status}."


def _stop_git(child: subprocess.Popen[bytes], has_its_own_group: bool) -> None:
    """Stop git if it is still running. Ask before killing it, so that it removes its locks."""
    if child.poll() is None:
        with suppress(OSError, subprocess.TimeoutExpired):
            if has_its_own_group and sys.platform != "win32":
                os.killpg(child.pid, signal.SIGTERM)
            child.terminate()
            child.wait(SECONDS_TO_END)
        child.kill()
        child.wait()
