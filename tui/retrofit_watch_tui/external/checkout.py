"""Reads the reflog of the checkout that a session ran in, changing nothing."""

import shutil

from retrofit_watch.skills.git_history import Commit


def commits_made_by(repo: str, action: str) -> list[Commit]:
    """List the commits that were made with this `GIT_REFLOG_ACTION`, the newest first."""
    log_format = "--format=%gs%x00%H%x00%ct%x00%s%x00%P %at"
    reflog = (
        _run_git(repo, "log", "--walk-reflogs", "--branches", "--no-show-signature", log_format)
        or ""
    )
    # An amended commit and its replacement have the same parents and author date.
    commits: dict[str, Commit] = {}
    for line in reflog.split("\n"):
        if action in line.partition("\0")[0] and "\0" in line:
            message, sha, at, subject, origin = line.split("\0")
            reflog_subject = message.partition(": ")[2]
            if reflog_subject and subject.startswith(reflog_subject):  # a checkout is logged too
                commits.setdefault(origin, Commit(sha, int(at), subject))
    return sorted(commits.values(), key=lambda commit: -commit.at)


def _run_git(repo: str, command: str, *arguments: str) -> str | None:
    """Return the output of a git command, or None if git is missing or fails."""
    if not shutil.which("git"):  # GitPython would fail to import
        return None
    import git  # the import is slow, so it must not delay the first rows

    try:
        return str(getattr(git.Git(repo), command)(*arguments))
    except (git.GitError, OSError):
        return None
