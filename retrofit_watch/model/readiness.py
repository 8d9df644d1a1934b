"""Checks whether a review could run, without asking any model."""

from __future__ import annotations

import re
import subprocess

from retrofit_watch import UserError
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.system import disk, jsonl, programs

OLDEST = 2, 1, 169  # the first version of Claude Code that has `--safe-mode`
TIME_LIMIT_SECONDS = 15


def check(client: ClaudeClient) -> str:
    """Return Claude Code's version, or raise a `UserError` that says why it cannot be used."""
    match = re.search(rb"(\d{1,5})\.(\d{1,5})\.(\d{1,5})", _run_claude(client, "--version"))
    if match is None:
        raise UserError("`claude --version` gives no version")
    version = match[0].decode()
    # The version is checked first, because an older one may take `auth status` for a prompt.
    if tuple(map(int, match.groups())) < OLDEST:
        raise UserError(
            f"Claude Code is {version}; update it to {'.'.join(map(str, OLDEST))} or later"
        )
    auth_status = jsonl.parse(_run_claude(client, "auth", "status")) or {}
    if auth_status.get("loggedIn") is False:
        raise UserError("claude is not logged in; run `claude auth login`")
    return version


def _run_claude(client: ClaudeClient, *arguments: str) -> bytes:
    """Run `claude` with these arguments and return its stdout, whatever its exit status."""
    try:
        return subprocess.run(
            [*client.program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=programs.environment(),
            timeout=TIME_LIMIT_SECONDS,
        ).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"claude does not run: {disk.explain(error)}") from None
