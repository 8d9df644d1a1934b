#!/usr/bin/env python3
"""Runs the `retrofit-watch` command line from the plugin folder, with nothing installed."""

import os
import sys

if __name__ == "__main__":
    root = os.path.abspath(__file__)
    for _ in ("retrofit_watch.py", "scripts", "retrofit-watch", "skills"):
        root = os.path.dirname(root)
    # First, or this file would be imported in place of the package that shares its name.
    sys.path.insert(0, root)

    from retrofit_watch.cli import main

    status = main()
    if sys.argv[1:2] == ["stop"]:
        os._exit(status)  # nothing is buffered, and Python's tidying up is a tenth of a quiet Stop
    sys.exit(status)
