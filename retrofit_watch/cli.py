"""The `retrofit-watch` entry point."""

from __future__ import annotations

import sys

HOOK_VERBS = ("stop", "baseline", "pending")


def main(argv: list[str] | None = None) -> int:
    """Run a hook verb or a command, and return the exit status."""
    arguments = sys.argv[1:] if argv is None else argv
    # Hooks avoid argparse: it is slow to import, and its status 2 would block the session's stop.
    if arguments and arguments[0] in HOOK_VERBS:
        from retrofit_watch import hook

        hook.run(arguments[0])
        return 0

    from retrofit_watch.commands import dispatch

    return dispatch.run(arguments)
