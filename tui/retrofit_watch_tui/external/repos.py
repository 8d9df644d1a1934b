"""Read-only questions about a user's repos. With no git, or no repo, the answer is nothing."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from retrofit_watch.system import git as plain_git
from retrofit_watch.text.masking import safe_line

if TYPE_CHECKING:
    import git

MAX_TEXTS = 100
T = TypeVar("T")

# Git must write nothing, and run no program that the repo's config names.
_SETTINGS = ["core.fsmonitor=false", "diff.autoRefreshIndex=false", "log.showSignature=false"]


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str
    at: int

    def __str__(self) -> str:
        return f"{self.sha[:7]} {self.subject}"


class Repo:
    def __init__(self, root: str) -> None:
        self.root = root

    @classmethod
    def holding(cls, path: str) -> "Repo | None":
        root = plain_git.root(path)
        return cls(root) if root else None

    def branch(self) -> str | None:
        """Empty when none is checked out, and None when git does not answer."""
        return self._ask(
            lambda repo: "" if repo.head.is_detached else safe_line(repo.head.ref.name)
        )

    def commit_at(self, moment: float, branch: str = "") -> Commit | None:
        """The tip of the branch at that time; of `HEAD` if no branch is named."""
        tip = f"refs/heads/{branch}" if branch else "HEAD"
        commits = self._log(tip, "", max_count=1, first_parent=True, until=_date(moment))
        return commits[0] if commits else None

    def commits_since(self, folder: str, moment: float) -> list[Commit] | None:
        """Those that touched the folder; None if git does not know it."""
        commits = self._log("HEAD", folder, since=_date(moment + 1))
        return commits if commits or self._log("HEAD", folder, max_count=1) else None

    def first_commit_from(self, path: str, moment: float) -> Commit | None:
        commits = self._log("HEAD", path, since=_date(moment))
        return commits[-1] if commits else None

    def commit_that_added(self, path: str, words: str) -> Commit | None:
        def search(repo: "git.Repo") -> Commit | None:
            found = repo.git.log(f"-S{words}", "--format=%H", "--no-textconv", "--", path).split()
            return _commit(repo.commit(found[-1])) if found else None

        return self._ask(search)

    def texts_of(self, path: str) -> list[tuple[Commit, str]]:
        """The file as each of its latest commits left it, the newest first."""
        name = os.path.relpath(path, self.root).replace(os.sep, "/")

        def read(repo: "git.Repo") -> list[tuple[Commit, str]]:
            found = []
            for commit in repo.iter_commits("HEAD", name, max_count=MAX_TEXTS):
                with suppress(KeyError):  # that commit removed it
                    content = (commit.tree / name).data_stream.read()
                    found.append((_commit(commit), content.decode("utf-8", "replace")))
            return found

        return self._ask(read) or []

    def commits_labelled(self, label: str) -> list[Commit]:
        """Those made with this `GIT_REFLOG_ACTION`, newest first."""

        def search(repo: "git.Repo") -> list[Commit]:
            steps = [step for head in repo.heads for step in head.log() if label in step.message]
            # An amended commit and its replacement have the same parents and author date.
            commits: dict[object, Commit] = {}
            for step in sorted(steps, key=lambda step: step.time[0])[::-1]:
                commit, said = repo.commit(step.newhexsha), step.message.partition(": ")[2]
                if said and str(commit.summary).startswith(said):  # not a checkout
                    commits.setdefault((*commit.parents, commit.authored_date), _commit(commit))
            return list(commits.values())

        return self._ask(search) or []

    def diff(self, folder: str, base: str = "HEAD", to: str | None = None) -> list[tuple[str, str]]:
        """From a commit to another, or to the working tree: each changed file, with its patch."""

        def compare(repo: "git.Repo") -> list[tuple[str, str]]:
            changes = repo.commit(base).diff(to, folder, create_patch=True, no_textconv=True)
            return [
                (each.b_path or each.a_path or "", each.diff.decode("utf-8", "replace"))
                for each in changes
                if each.diff and isinstance(each.diff, bytes)
            ]

        return self._ask(compare) or []

    def _log(self, tip: str, folder: str, **limits: Any) -> list[Commit]:
        return (
            self._ask(lambda repo: list(map(_commit, repo.iter_commits(tip, folder, **limits))))
            or []
        )

    def _ask(self, question: Callable[["git.Repo"], T]) -> T | None:
        if not shutil.which("git"):  # GitPython would fail to import
            return None
        import git  # slow, so not before the first rows are drawn

        try:
            with git.Repo(self.root, expand_vars=False) as repo:  # closing ends its `git cat-file`
                repo.git.set_persistent_git_options(c=_SETTINGS, literal_pathspecs=True)
                repo.git.update_environment(GIT_OPTIONAL_LOCKS="0")
                return question(repo)
        except (git.GitError, git.exc.ODBError, OSError, ValueError):
            return None


def _commit(commit: "git.Commit") -> Commit:
    return Commit(commit.hexsha, safe_line(str(commit.summary)), commit.committed_date)


def _date(moment: float) -> str:
    return f"@{int(moment)} +0000"
