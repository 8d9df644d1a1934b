"""How the user's editor is opened at a line."""

import os
from pathlib import Path

from retrofit_watch import Problem
from retrofit_watch_tui.external import terminal

_TAKE_GOTO = ("code", "code-insiders", "codium", "cursor", "windsurf")
_TAKE_A_SUFFIX = ("subl", "zed", "hx", "helix")


def launch(file: str, line: int | None) -> terminal.Launch:
    """`file` is absolute, so it cannot be taken for a flag."""
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    programs = map(terminal.find_program, [chosen] if chosen else ["nano", "vi", "notepad"])
    program = next(filter(None, programs), None)
    if program is None:
        missing = f"The editor `{chosen}` was not found." if chosen else "No editor was found."
        raise Problem(f"{missing} Set $VISUAL or $EDITOR.")
    name = Path(program[0]).stem.lower()
    if line is None or name == "notepad":
        place = [file]
    elif name in _TAKE_GOTO + _TAKE_A_SUFFIX:
        place = ["--goto"] * (name in _TAKE_GOTO) + [f"{file}:{line}"]
    else:
        place = [f"+{line}", file]
    return terminal.Launch([*program, *place], os.path.dirname(file))
