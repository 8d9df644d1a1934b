"""The few read-only questions that the core asks of git."""

from __future__ import annotations

import os
import re

TIMEOUT_SECONDS = 2

# scheme://[user@]host[:port]/OWNER/… or [user@]host:OWNER/…
_OWNER = re.compile(r"(?:[a-z+]+://[^/]+/|[^/:]{2,}:(?!//)/?)([^/]+)/.", re.IGNORECASE)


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


def origin(repo: str) -> str:
    """Its URL, which can hold a password; empty if there is none."""
    return run(repo, "config", "--get", "remote.origin.url") or ""


def origin_owner(repo: str) -> str | None:
    match = _OWNER.match(origin(repo))
    return match[1] if match else None


def is_tracked(repo: str, file: str) -> bool:
    return bool(run(repo, "--literal-pathspecs", "ls-files", "--", os.path.relpath(file, repo)))


def commit_times(path: str) -> list[int]:
    """When each commit that touched a file or a folder was made."""
    repo = root(path)
    flags = ("--no-show-signature", "--format=%ct", "-1000")
    output = repo and run(repo, "--literal-pathspecs", "log", *flags, "--", path)
    return [int(line) for line in (output or "").split() if line.isdecimal()]


def worktrees(repo: str) -> list[str]:
    """Every working tree of the repo, the main one first."""
    lines = (run(repo, "worktree", "list", "--porcelain") or "").split("\n")
    listed = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return [os.path.realpath(path) for path in listed or [repo]]


def run(folder: str, *arguments: str) -> str | None:
    """Git's output, or None if it is missing, fails or is too slow."""
    import subprocess

    # An inherited GIT_DIR or GIT_INDEX_FILE would answer for another repo.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None
