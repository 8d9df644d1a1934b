"""The `retrofit-watch-tui` entry point."""

import argparse
import os
import signal
import sys
import time
from contextlib import ExitStack

from retrofit_watch import __version__
from retrofit_watch.commands.options import add_budget, add_data_dir, add_model
from retrofit_watch.system import git
from retrofit_watch_tui.external.model_settings import ModelSettings
from retrofit_watch_tui.external.terminal import ENDING_SIGNALS
from retrofit_watch_tui.workers.throttle import tune_interpreter


def main(argv: list[str] | None = None) -> int:
    """Run the TUI, and return the exit status."""
    arguments = _parse_arguments(argv)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print(
            "retrofit-watch-tui: this needs a terminal. For scripts, use `retrofit-watch queue`.",
            file=sys.stderr,
        )
        return 1

    tune_interpreter()
    from retrofit_watch_tui.app import RetrofitWatch
    from retrofit_watch_tui.preferences import default_folder

    git.forget_inherited_repo(os.environ)
    for number in ENDING_SIGNALS:  # unwind, so that the demo's home is removed
        signal.signal(number, lambda received, _: sys.exit(128 + received))

    with ExitStack() as stack:
        claude = arguments.claude or "claude"
        folder = default_folder()
        model = ModelSettings(claude, arguments.model, arguments.budget)
        if arguments.demo:
            from retrofit_watch_tui.demo import fake_claude
            from retrofit_watch_tui.demo.home import demo_home

            folder = stack.enter_context(demo_home(time.time()))
            model = ModelSettings(fake_claude.COMMAND, budget=arguments.budget, is_made_up=True)
            claude = arguments.claude or fake_claude.COMMAND
        app = RetrofitWatch(arguments.data_dir, folder, claude, model=model)
        for number in ENDING_SIGNALS:
            signal.signal(number, lambda received, _: app.exit_on_signal(received))
        app.run()
    return app.return_code or 0


def _parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="retrofit-watch-tui",
        description="See what went wrong in your Claude Code skills, and mend it.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    add_data_dir(parser)
    parser.add_argument("--claude", metavar="COMMAND", help="what to run (default: claude)")
    add_model(parser)
    add_budget(parser)
    parser.add_argument(
        "--demo", action="store_true", help="look around in made-up sessions, in a temporary home"
    )
    arguments = parser.parse_args(argv)
    if arguments.demo and arguments.data_dir:
        parser.error("--demo has a data directory of its own; leave out --data-dir")
    return arguments
