"""Finding one of the user's programs, and the environment to start it in."""

from __future__ import annotations

import os
import shlex
import shutil
import sys


def find(command: str) -> list[str] | None:
    """A command as the user wrote it, with its program resolved; None if there is none."""
    try:
        words = [command] if os.path.isfile(command) else split(command, os.name == "nt")
    except ValueError:
        return None
    if not words:
        return None
    program = shutil.which(os.path.expanduser(words[0]), path=environment().get("PATH"))
    return [os.path.abspath(program), *words[1:]] if program else None


def split(command: str, on_windows: bool) -> list[str]:
    """There a backslash is a path's, and escapes nothing."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if on_windows:
        lexer.escape = ""
    return list(lexer)


def environment() -> dict[str, str]:
    """Ours, without the virtual environment that only we should run in."""
    found = dict(os.environ)
    venv = found.get("VIRTUAL_ENV")
    if venv and os.path.realpath(venv) == os.path.realpath(sys.prefix):
        del found["VIRTUAL_ENV"]
        scripts = {os.path.join(venv, name) for name in ("bin", "Scripts")}
        folders = found.get("PATH", "").split(os.pathsep)
        found["PATH"] = os.pathsep.join(each for each in folders if each not in scripts)
    return found
