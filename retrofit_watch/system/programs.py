"""Finds the user's programs, and builds the environment to start them in."""

from __future__ import annotations

import os
import shlex
import shutil
import sys


def find(command: str) -> list[str] | None:
    """Split a command into words, with its program as an absolute path, or return None.

    None means that the command is empty or malformed, or that its program was not found.
    """
    try:
        words = [command] if os.path.isfile(command) else split(command, os.name == "nt")
    except ValueError:
        return None
    if not words:
        return None
    program = shutil.which(os.path.expanduser(words[0]), path=environment().get("PATH"))
    return [os.path.abspath(program), *words[1:]] if program else None


def split(command: str, on_windows: bool) -> list[str]:
    """Split a command into words as a shell would.

    On Windows a backslash is part of a path, and escapes nothing.
    """
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if on_windows:
        lexer.escape = ""
    return list(lexer)


def environment() -> dict[str, str]:
    """Return our environment variables, without the virtual environment that we run in."""
    variables = dict(os.environ)
    venv = variables.get("VIRTUAL_ENV")
    if venv and os.path.realpath(venv) == os.path.realpath(sys.prefix):
        del variables["VIRTUAL_ENV"]
        scripts = {os.path.join(venv, name) for name in ("bin", "Scripts")}
        folders = variables.get("PATH", "").split(os.pathsep)
        variables["PATH"] = os.pathsep.join(folder for folder in folders if folder not in scripts)
    return variables
