"""Builds the command that opens the user's editor at a line."""

import os
import re

from retrofit_watch import UserError
from retrofit_watch.system import paths, programs
from retrofit_watch_tui.external import terminal

# How each editor is told the line, by the names that its packages give it. Others take `+12 file`.
_SYNTAX = {
    r"(?:vs)?cod(?:e|ium)(?:-.*)?|code - insiders|com\.(?:visualstudio|vscodium)\..*"
    r"|cursor|windsurf|positron|kiro|antigravity": ["--goto", "{file}:{line}"],
    r"subl.*|com\.sublimetext\..*|zed(?:it|itor)?|dev\.zed\..*|hx|helix|atom|pulsar|lapce": [
        "{file}:{line}"
    ],
    r"(?:idea|intellij|pycharm|webstorm|phpstorm|goland|rubymine|clion|rider|rustrover|studio).*"
    r"|kate|kwrite|mate|geany|mousepad": ["--line", "{line}", "{file}"],
    r"notepad\+\+|notepad-plus-plus": ["-n{line}", "{file}"],
    r"notepad|open|xdg-open|start|edit": ["{file}"],
}


def launch(file: str, line: int | None) -> terminal.Launch:
    """Return the command that opens `file`, which must be absolute so as not to read as a flag."""
    program = _find_editor()
    templates = _line_syntax(program) if line else ["{file}"]
    arguments = [template.format(file=file, line=line) for template in templates]
    return terminal.Launch([*program, *arguments], os.path.dirname(file))


def _find_editor() -> list[str]:
    """Return the words that start the user's chosen editor or, if none is set, a common one."""
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    candidates = [chosen] if chosen else ["nano", "vi", "notepad"]
    for candidate in candidates:
        if program := programs.find(candidate):
            return program
    missing = f"The editor `{chosen}` was not found." if chosen else "No editor was found."
    raise UserError(f"{missing} Set $VISUAL or $EDITOR.")


def _line_syntax(program: list[str]) -> list[str]:
    """Return the templates of the arguments that tell this editor a file and a line.

    The editor may be behind a link, as Debian's `editor` is, or a wrapper such as `flatpak`.
    """
    for word in (program[0], os.path.realpath(program[0]), *program[1:]):
        name = re.sub(r"\.(?:exe|cmd|bat|sh|appimage)$", "", paths.base_name(word).lower())
        for names, syntax in _SYNTAX.items():
            if re.fullmatch(names, name):
                return syntax
    return ["+{line}", "{file}"]
