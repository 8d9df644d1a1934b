"""Runs git for the core, and keeps track of the calls that git did not answer."""

from __future__ import annotations

import os
import re
import time
from collections.abc import MutableMapping

from retrofit_watch import UserError

TIMEOUT_SECONDS = 2  # A call that takes longer is tried once more.
SLOW_FOR_SECONDS = 10  # After a second timeout, the folder is left alone for this long.
DEMAND_SECONDS = 60  # the time limit for a call whose answer is essential

_TOO_SLOW = -1000  # This stands for the exit status of a call that timed out.
_YES_OR_NO_COMMANDS = ("config", "symbolic-ref", "grep")  # For these commands, status 1 means "no".
# These failures are answers: there is no such commit, or no such place in the repo.
_NOT_FOUND_ERRORS = re.compile(r"bad revision|unknown revision|bad object HEAD|outside repository")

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
# These variables would point git at another repo. `GIT_CONFIG_*` is not listed, because a
# container uses it to trust a repo.
_REPO_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_CEILING_DIRECTORIES",
)


class UnansweredCalls:
    """A count of this process's calls that git did not answer.

    Callers check it, because the lack of an answer must never be stored as a "no".
    """

    def __init__(self) -> None:
        self.count = 0
        self._cause = ""  # why the latest of these calls got no answer
        self.slow_until: dict[str, float] = {}  # when each slow folder may be tried again

    def note(self, cause: str) -> None:
        """Count one more unanswered call, and remember its cause."""
        self.count += 1
        self._cause = cause

    def cause_since(self, count: int) -> str:
        """Return the latest unanswered call's cause if the total has passed `count`, or else ""."""
        return self._cause if self.count > count else ""


silence = UnansweredCalls()


def root(path: str) -> str | None:
    """Return the top folder of the working tree that holds an absolute path, or None."""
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


def find_git_dirs(repo: str) -> list[str]:
    """Return the folders where git keeps a checkout's state and, for a worktree, its repo's."""
    marker = os.path.join(repo, ".git")
    if os.path.isdir(marker):
        return [marker]
    output = run(repo, "rev-parse", "--git-dir", "--git-common-dir") or ""
    return [os.path.join(repo, git_dir) for git_dir in output.split("\n") if git_dir]


def origin(repo: str) -> str:
    """Return the URL of the remote `origin` after `insteadOf`, or "" if there is none.

    The URL can hold a password.
    """
    url = run(repo, "ls-remote", "--get-url", "origin")  # This only reads the config.
    return "" if url in (None, "origin") else str(url)


def address(url: str) -> str:
    """Return `host/owner/name` for any spelling of a remote's URL, or "" for a local path."""
    remote = _REMOTE.fullmatch(url.strip())
    if remote is None:
        return ""
    normalised = f"{remote[1] or remote[2]}/{remote[3].strip('/').removesuffix('.git')}"
    for spelling, replacement in _SPELLINGS:
        normalised = re.sub(spelling, replacement, normalised, flags=re.IGNORECASE)
    return normalised


def origin_owners(repo: str) -> list[str]:
    """Return the owner in the URL of `origin`, both after `insteadOf` and as it is written.

    The two can differ where `insteadOf` leads to a mirror.
    """
    effective_url = origin(repo)
    written_url = run(repo, "config", "--get", "remote.origin.url") or ""
    owners = []
    for url in (effective_url, written_url):
        parts = address(url).split("/")
        if len(parts) > 2:
            owners.append(parts[1])
    return owners


def explain_failure(repo: str) -> str:
    """Return git's reason for not answering about a repo, or "" if it does answer."""
    status, _, errors = _call_with_retry(repo, ("rev-parse", "--git-dir"))
    return errors if status else ""


def branch(repo: str) -> str:
    """Return the name of the branch that is checked out, or "" if none is."""
    return run(repo, "symbolic-ref", "--quiet", "--short", "HEAD") or ""


def is_tracked(repo: str, file: str) -> bool:
    return bool(run(repo, "--literal-pathspecs", "ls-files", "--", os.path.relpath(file, repo)))


def ignores(repo: str, name: str) -> bool:
    """Tell whether a repo's ignore rules cover a name, which need not exist."""
    return bool(run(repo, "check-ignore", "--no-index", "--", name))


def worktrees(repo: str) -> list[str]:
    """Return the real path of every working tree of a repo, the main one first."""
    lines = (run(repo, "worktree", "list", "--porcelain") or "").split("\n")
    listed = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [os.path.realpath(path) for path in listed or [repo]]


def run(folder: str, *arguments: str, stdin: str = "") -> str | None:
    """Run git in a folder and return its stripped output, or None if it says no or fails.

    A failure inside a repo that is not a plain "no" is counted in `silence`.
    """
    status, output, errors = _call_with_retry(folder, arguments, stdin)
    says_no = _NOT_FOUND_ERRORS.search(errors) or (
        status == 1 and arguments[0] in _YES_OR_NO_COMMANDS
    )
    if status and not says_no and root(folder):
        silence.note(f"git gave no answer in {folder}: {errors}")
    return None if status else output.strip()


def run_or_raise(folder: str, *arguments: str, stdin: str = "") -> str:
    """Run git with a long time limit and return its output, or raise `UserError` if it fails.

    Use this where nothing may be done without the answer.
    """
    status, output, errors = _call(folder, arguments, stdin, DEMAND_SECONDS)
    if status:
        raise UserError(f"git gave no answer: {errors}")
    return output


def forget_inherited_repo(environment: MutableMapping[str, str]) -> None:
    """Remove from `environment` the variables that tie git to one repo.

    A process started from a git hook or alias inherits them, and git would answer for that repo.
    """
    for name in _REPO_VARIABLES:
        environment.pop(name, None)


def _call_with_retry(
    folder: str, arguments: tuple[str, ...], stdin: str = ""
) -> tuple[int, str, str]:
    """Call git, retrying once after a timeout, and return its status, output and first error.

    After two timeouts, calls in that folder fail at once for `SLOW_FOR_SECONDS`.
    """
    if time.monotonic() >= silence.slow_until.get(folder, 0):
        for _ in range(2):
            status, output, errors = _call(folder, arguments, stdin, TIMEOUT_SECONDS)
            if status != _TOO_SLOW:
                return status, output, errors
        silence.slow_until[folder] = time.monotonic() + SLOW_FOR_SECONDS
    return _TOO_SLOW, "", f"git took over {TIMEOUT_SECONDS} s"


def _call(
    folder: str, arguments: tuple[str, ...], stdin: str, seconds: float
) -> tuple[int, str, str]:
    """Run git once, and return its exit status, its output and the first line of its errors."""
    import subprocess

    environment = {
        **os.environ,
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_LAZY_FETCH": "1",  # A partial clone would otherwise fetch and store what it lacks.
        "LC_ALL": "C",
    }
    forget_inherited_repo(environment)
    try:
        result = subprocess.run(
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
    output = result.stdout.decode("utf-8", "surrogateescape")
    errors = result.stderr.decode("utf-8", "surrogateescape")
    first_error = errors.strip().partition("\n")[0].removeprefix("fatal: ")
    return result.returncode, output, first_error or f"its status was {result.returncode}"
