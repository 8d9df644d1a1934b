"""Runs the named groups of benchmarks, or all of them."""

import os
import platform
import sys
import tempfile

from benchmarks import hook, index, inputs, parsers, reading, screen

GROUPS = {
    "hook": hook.run,
    "index": index.run,
    "parsers": parsers.run,
    "reading": reading.run,
    "screen": screen.run,
}


def main() -> None:
    chosen = sys.argv[1:] or list(GROUPS)
    if not set(chosen) <= set(GROUPS):
        raise SystemExit(f"the groups are {', '.join(GROUPS)}")
    if not inputs.SAMPLES.is_dir():
        raise SystemExit(
            f"the inputs are built from the public samples, which belong in {inputs.SAMPLES}"
        )
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory(prefix="retrofit-watch-bench-") as home:
        for name in list(os.environ):
            if name.startswith(("CLAUDE", "RETROFIT_", "PYTHONDONTWRITEBYTECODE")):
                del os.environ[name]
        os.environ.update(
            HOME=home,
            XDG_DATA_HOME=f"{home}/share",
            CLAUDE_PLUGIN_DATA=f"{home}/data",
            CLAUDE_CODE_SESSION_ATTENDED="0",
        )
        for name in chosen:
            GROUPS[name]()


main()
