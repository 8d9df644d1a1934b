"""Read-only questions about a user's repos. With no git, or no repo, the answer is nothing."""

import os
from dataclasses import dataclass

from retrofit_watch.system import git as plain_git
from retrofit_watch.text.masking import safe_line

TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str

    def __str__(self) -> str:
        return f"{self.sha[:7]} {self.subject}"


class Repo:
    def __init__(self, root: str) -> None:
        self.root = root

    @classmethod
    def holding(cls, path: str) -> "Repo | None":
        root = plain_git.root(path)
        return cls(root) if root else None

    def answers(self) -> bool:
        return self._git("rev-parse", "--git-dir") is not None

    def branch(self) -> str:
        return safe_line(self._git("symbolic-ref", "--quiet", "--short", "HEAD") or "")

    def commit_at(self, moment: float, branch: str = "") -> Commit | None:
        """The tip of the branch at that time; of `HEAD` if no branch is named."""
        tip = f"refs/heads/{branch}" if branch else "HEAD"
        commits = self._log("-1", "--first-parent", f"--until={_date(moment)}", tip, "--") or []
        return commits[0] if commits else None

    def commits_touching(self, folder: str, start: float, end: float | None) -> list[Commit] | None:
        """Those after `start`; None if git does not know the folder."""
        until = [f"--until={_date(end)}"] if end else []
        commits = self._log(f"--since={_date(start + 1)}", *until, "--", folder)
        return commits if commits or self._git("ls-files", "--", folder) else None

    def commits_labelled(self, label: str) -> list[Commit]:
        """Those made with this `GIT_REFLOG_ACTION`, newest first."""
        search = ["--walk-reflogs", "--all", "--fixed-strings", f"--grep-reflog={label}"]
        output = self._git("log", "--no-show-signature", *search, "--format=%H%n%P %at%n%s%n%gs")
        lines = (output or "").split("\n")
        # An amended commit and its replacement have the same parents and author date.
        commits: dict[str, Commit] = {}
        for sha, origin, subject, action in zip(*[iter(lines)] * 4, strict=False):
            if action.partition(": ")[2] and subject.startswith(action.partition(": ")[2]):
                commits.setdefault(origin, Commit(sha, safe_line(subject)))  # not a checkout
        return list(commits.values())

    def diff(self, folder: str, base: str = "HEAD") -> str:
        """From a commit to the working tree. Unlike `git diff`, this leaves the index alone."""
        flags = ["--patch", "--no-ext-diff", "--no-textconv", "--no-color"]
        return self._git("diff-index", *flags, base, "--", folder) or ""

    def _log(self, *arguments: str) -> list[Commit] | None:
        output = self._git("log", "--no-show-signature", "--format=%H %s", *arguments)
        if output is None:
            return None
        lines = (line.partition(" ") for line in output.split("\n") if line)
        return [Commit(sha, safe_line(subject)) for sha, _, subject in lines]

    def _git(self, *arguments: str) -> str | None:
        try:
            import git  # slow to import, and an ImportError where git is not installed
        except ImportError:
            return None
        # One process a question and no `git.Repo`, so that no `cat-file` is left running.
        runner = git.Git(self.root)
        try:
            output = runner.execute(
                ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments],
                env={"GIT_OPTIONAL_LOCKS": "0"},
                kill_after_timeout=None if os.name == "nt" else TIMEOUT_SECONDS,
            )
        except (git.GitError, OSError, ValueError):
            return None
        return str(output)


def forget_inherited_repo() -> None:
    """Started from a git hook or alias, we would otherwise ask about that repo alone."""
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"):
        os.environ.pop(name, None)


def _date(moment: float) -> str:
    return f"@{int(moment)} +0000"
