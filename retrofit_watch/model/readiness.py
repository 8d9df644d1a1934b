"""Whether a review could run. Finding out asks no model."""

from __future__ import annotations

import re
import subprocess

from retrofit_watch import UserError
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.system import disk, jsonl, programs

OLDEST = 2, 1, 169  # the first with `--safe-mode`
TIME_LIMIT_SECONDS = 15


def check(client: ClaudeClient) -> str:
    """The client's version. A `UserError` says what is in the way."""
    found = re.search(rb"(\d{1,5})\.(\d{1,5})\.(\d{1,5})", _output(client, "--version"))
    if found is None:
        raise UserError("`claude --version` gives no version")
    version = found[0].decode()
    if tuple(map(int, found.groups())) < OLDEST:  # and it may take `auth status` for a prompt
        raise UserError(
            f"Claude Code is {version}; update it to {'.'.join(map(str, OLDEST))} or later"
        )
    if (jsonl.parse(_output(client, "auth", "status")) or {}).get("loggedIn") is False:
        raise UserError("claude is not logged in; run `claude auth login`")
    return version


def _output(client: ClaudeClient, *arguments: str) -> bytes:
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
