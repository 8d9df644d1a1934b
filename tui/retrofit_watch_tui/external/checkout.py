"""The checkout that a session ran in: its branch, and what its reflog says. Read-only."""

import shutil

from retrofit_watch.skills.history import Commit
from retrofit_watch.text.masking import safe_line


def branch(repo: str) -> str | None:
    """Empty when none is checked out, and None when git does not answer."""
    name = _ask(repo, "rev_parse", "--symbolic-full-name", "HEAD")
    return name and safe_line(name.removeprefix("HEAD").removeprefix("refs/heads/"))


def made_by(repo: str, action: str) -> list[Commit]:
    """The commits that were made with this `GIT_REFLOG_ACTION`, the newest first."""
    shape = "--format=%gs%x00%H%x00%ct%x00%s%x00%P %at"
    steps = _ask(repo, "log", "--walk-reflogs", "--branches", "--no-show-signature", shape) or ""
    # An amended commit and its replacement have the same parents and author date.
    commits: dict[str, Commit] = {}
    for line in steps.split("\n"):
        if action in line.partition("\0")[0] and "\0" in line:
            message, sha, at, subject, origin = line.split("\0")
            said = message.partition(": ")[2]
            if said and subject.startswith(said):  # not a checkout
                commits.setdefault(origin, Commit(sha, int(at), subject))
    return sorted(commits.values(), key=lambda each: -each.at)


def _ask(repo: str, command: str, *arguments: str) -> str | None:
    if not shutil.which("git"):  # GitPython would fail to import
        return None
    import git  # slow, so not before the first rows are drawn

    try:
        return str(getattr(git.Git(repo), command)(*arguments))
    except (git.GitError, OSError):
        return None
