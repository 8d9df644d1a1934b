"""Runs the verb that the command line names, and turns any error into an exit status."""

from __future__ import annotations

import argparse
import io
import os
import sys
from importlib import import_module
from keyword import iskeyword

from retrofit_watch import __version__
from retrofit_watch.commands.options import add_data_dir
from retrofit_watch.commands.output import say
from retrofit_watch.system import errorlog

# The help text of each verb. A verb has a module of the same name, which defines
# `configure(parser)` and `run(arguments)`.
VERBS = {
    "queue": "list the pending entries as JSON, finish them, or undo that",
    "evidence": "show what went wrong in a session, secrets masked",
    "patterns": "list what keeps going wrong in your skills, and decide or mute it",
    "review": "have your own claude read sessions, for the lessons that no rule can see",
    "mend": "show the edit or the finding for a pattern, have claude draft one, or apply it",
    "history": "list the finished entries, with their verdicts",
    "skills": "list every skill that ran; with a name, its versions, steps and patterns",
    "report": "print a summary as Markdown, or one pattern as an issue",
    "watch": "watch a skill, an owner's repos or a marketplace",
    "export": "write the runs, entries and masked cards to a file",
    "import": "take in exports, a .claude folder, transcripts or logs",
    "scan": "find failing sessions that the hook could not see",
    "doctor": "say what is watched, what is not, and why",
}


def run(argv: list[str]) -> int:
    """Run the command that `argv` names, report any error, and return the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        arguments = _build_parser(argv[:1]).parse_args(argv)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except SystemExit as exit_:
        if not exit_.code:
            return 0
        # Under Claude Code, status 2 from a hook would block the session's stop.
        return 1 if os.environ.get("CLAUDE_PLUGIN_ROOT") else 2
    except BrokenPipeError:  # The reader has closed the pipe, as `| head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        say(errorlog.describe(error))
        return 1
    return status


def _build_parser(chosen_verbs: list[str]) -> argparse.ArgumentParser:
    """Build the argument parser, importing and configuring only the chosen verbs' modules."""
    parser = argparse.ArgumentParser(
        prog="retrofit-watch",
        description="What went wrong in your Claude Code skills. The screen: retrofit-watch-tui.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    verbs = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in VERBS.items():
        command = verbs.add_parser(name, help=purpose, description=purpose)
        if name in chosen_verbs:
            module_name = f"{name}_" if iskeyword(name) else name
            module = import_module(f"{__package__}.{module_name}")
            module.configure(command)
            add_data_dir(command)
            command.set_defaults(run=module.run, misuse=command.error)
    return parser
