"""The questions that the core asks of git, and whether git answered them."""

from __future__ import annotations

import os
import re
import time
from collections.abc import MutableMapping

from retrofit_watch import UserError

TIMEOUT_SECONDS = 2  # a call that takes longer is tried once more
SLOW_FOR_SECONDS = 10  # after that, its folder is left alone for this long
DEMAND_SECONDS = 60

_TOO_SLOW = -1000  # in place of a status
_SAYS_NO = ("config", "symbolic-ref", "grep")  # by status 1
# These failures are answers: there is no such commit, or no such place in the repo.
_IS_AN_ANSWER = re.compile(r"bad revision|unknown revision|bad object HEAD|outside repository")

# scheme://[user@]host[:port]/PATH or [user@]host:PATH
_REMOTE = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:]{2,}):(?!//))(.+)", re.IGNORECASE
)
# Each host's other spellings of `host/owner/…`, as it documents them.
_SPELLINGS = (
    (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
    (r"/_(?:git|ssh)/", "/"),
    (r"^(?:www|ssh|altssh)\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^([^/]+)/(?:bitbucket/|stash/)?scm/(?=[^/]+/[^/]+$)", r"\1/"),  # Bitbucket Data Center
    (r"^([^/]+)/~", r"\1/"),  # SourceHut, Launchpad, and personal repos on Bitbucket
)
# What would point git at another repo. `GIT_CONFIG_*` stays: a container trusts a repo by it.
_OF_ANOTHER_REPO = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_CONFIG"),
    *("GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_CEILING_DIRECTORIES"),
)


class UnansweredCalls:
    """The calls of this process that git did not answer. No answer must be stored as a "no"."""

    def __init__(self) -> None:
        self.count, self._cause = 0, ""
        self.slow_until: dict[str, float] = {}  # by folder

    def note(self, cause: str) -> None:
        self.count, self._cause = self.count + 1, cause

    def since(self, count: int) -> str:
        """Give the cause of the latest, if there has been one since the count stood there."""
        return self._cause if self.count > count else ""


silence = UnansweredCalls()


def root(path: str) -> str | None:
    """The top of the working tree that holds a path."""
    if not os.path.isabs(path) or not os.path.exists(path):
        return None
    folder = os.path.realpath(path)
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(marker) or os.path.isfile(os.path.join(marker, "HEAD")):
            return folder
        folder, name = os.path.split(folder)
        if not name:
            return None


def folders(repo: str) -> list[str]:
    """Where git keeps a checkout's own state and, for a linked worktree, its repo's."""
    marker = os.path.join(repo, ".git")
    if os.path.isdir(marker):
        return [marker]
    listed = run(repo, "rev-parse", "--git-dir", "--git-common-dir") or ""
    return [os.path.join(repo, each) for each in listed.split("\n") if each]


def origin(repo: str) -> str:
    """Its URL after `insteadOf`, which can hold a password; empty if there is none."""
    url = run(repo, "ls-remote", "--get-url", "origin")  # this only reads the config
    return "" if url in (None, "origin") else str(url)


def address(url: str) -> str:
    """`host/owner/name` from any spelling of a remote; empty for a local path."""
    remote = _REMOTE.fullmatch(url.strip())
    if remote is None:
        return ""
    found = f"{remote[1] or remote[2]}/{remote[3].strip('/').removesuffix('.git')}"
    for spelling, plain in _SPELLINGS:
        found = re.sub(spelling, plain, found, flags=re.IGNORECASE)
    return found


def origin_owners(repo: str) -> list[str]:
    """The owner; and the one in the URL as written, where `insteadOf` leads to a mirror."""
    urls = (origin(repo), run(repo, "config", "--get", "remote.origin.url") or "")
    steps = (address(url).split("/") for url in urls)
    return [each[1] for each in steps if len(each) > 2]


def complaint(repo: str) -> str:
    """Git's own reason for not answering about this repo; empty if it has none."""
    status, _, errors = _ask(repo, ("rev-parse", "--git-dir"))
    return errors if status else ""


def branch(repo: str) -> str:
    """Name the one that is checked out; empty if none is."""
    return run(repo, "symbolic-ref", "--quiet", "--short", "HEAD") or ""


def is_tracked(repo: str, file: str) -> bool:
    return bool(run(repo, "--literal-pathspecs", "ls-files", "--", os.path.relpath(file, repo)))


def worktrees(repo: str) -> list[str]:
    """Every working tree of the repo, the main one first."""
    lines = (run(repo, "worktree", "list", "--porcelain") or "").split("\n")
    listed = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [os.path.realpath(path) for path in listed or [repo]]


def run(folder: str, *arguments: str, stdin: str = "") -> str | None:
    """Git's output. None if it says no, or gives no answer, which `silence` then counts."""
    status, output, errors = _ask(folder, arguments, stdin)
    says_no = _IS_AN_ANSWER.search(errors) or (status == 1 and arguments[0] in _SAYS_NO)
    if status and not says_no and root(folder):
        silence.note(f"git gave no answer in {folder}: {errors}")
    return None if status else output.strip()


def demand(folder: str, *arguments: str, stdin: str = "") -> str:
    """Wait long for git's output, where nothing may be done without it."""
    status, output, errors = _call(folder, arguments, stdin, DEMAND_SECONDS)
    if status:
        raise UserError(f"git gave no answer: {errors}")
    return output


def forget_inherited_repo(environment: MutableMapping[str, str]) -> None:
    """Started from a git hook or alias, git would otherwise answer for that repo alone."""
    for name in _OF_ANOTHER_REPO:
        environment.pop(name, None)


def _ask(folder: str, arguments: tuple[str, ...], stdin: str = "") -> tuple[int, str, str]:
    if time.monotonic() >= silence.slow_until.get(folder, 0):
        for _ in range(2):
            if (done := _call(folder, arguments, stdin, TIMEOUT_SECONDS))[0] != _TOO_SLOW:
                return done
        silence.slow_until[folder] = time.monotonic() + SLOW_FOR_SECONDS
    return _TOO_SLOW, "", f"git took over {TIMEOUT_SECONDS} s"


def _call(
    folder: str, arguments: tuple[str, ...], stdin: str, seconds: float
) -> tuple[int, str, str]:
    """Return its status, its output and the first line of its errors."""
    import subprocess

    # A partial clone would otherwise fetch, and store, what it lacks.
    environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
    environment["LC_ALL"] = "C"
    forget_inherited_repo(environment)
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=environment,
            input=stdin.encode("utf-8", "surrogateescape"),
            capture_output=True,
            timeout=seconds,
        )
    except (OSError, ValueError):
        return -1, "", "git could not be run"
    except subprocess.TimeoutExpired:
        return _TOO_SLOW, "", f"git took over {seconds} s"
    output, errors = (
        each.decode("utf-8", "surrogateescape") for each in (done.stdout, done.stderr)
    )
    first = errors.strip().partition("\n")[0].removeprefix("fatal: ")
    return done.returncode, output, first or f"its status was {done.returncode}"
