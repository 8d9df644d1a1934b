"""How `claude` is started for a retro."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from retrofit_watch import Problem
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import disk
from retrofit_watch_tui.external import terminal

_WIDENS_A_GRANT = re.compile(r"[*?\[\]{}(),!]")


def find(command: str) -> list[str]:
    program = terminal.find_program(command)
    if program is None:
        raise Problem(
            f"`{command}` was not found. Install Claude Code, or name it with --claude COMMAND. "
            "Meanwhile, y copies the evidence."
        )
    return program


@contextmanager
def launch(claude: list[str], entries: Sequence[Entry], brief: str) -> Iterator[terminal.Launch]:
    """The command for a retro. The brief's private file lasts as long as the block."""
    with tempfile.TemporaryDirectory(prefix="retrofit-watch-", dir=_temporary_root()) as folder:
        path = Path(folder).resolve() / "brief.md"
        disk.replace(str(path), brief.encode(), durable=False)
        argv = [
            *claude,
            *("--session-id", str(uuid.uuid4())),
            *("--name", _session_name(entries)),
            *("--allowedTools", f"Read({_as_rule(path)})"),
            "--",  # or the list of tools would swallow the prompt
            f"Read the brief at {path} and hold the retro that it asks for.",
        ]
        yield terminal.Launch(argv, working_folder(entries), {"RETROFIT_WATCH": "off"})


def working_folder(entries: Sequence[Entry]) -> str:
    candidates = [
        *(skill.watch.repo or "" for entry in entries for skill in entry.skills),
        *(entry.repo for entry in entries),
        *(entry.cwd for entry in entries),
    ]
    existing = (folder for folder in candidates if os.path.isabs(folder) and os.path.isdir(folder))
    return next(existing, os.path.expanduser("~"))


def _session_name(entries: Sequence[Entry]) -> str:
    labels = dict.fromkeys(skill.watch.label for entry in entries for skill in entry.skills)
    return "retro: " + re.sub(r"[^\w ,.:()-]", "_", ", ".join(labels))[:60]


def _temporary_root() -> str:
    """The usual one, unless its path would read as a pattern in the `Read(…)` rule."""
    for folder in (tempfile.gettempdir(), "/tmp", os.path.expanduser("~")):
        if os.path.isdir(folder) and not _WIDENS_A_GRANT.search(os.path.realpath(folder)):
            return folder
    raise Problem("Set TMPDIR to a folder with no brackets, commas or wildcards in its path.")


def _as_rule(path: Path) -> str:
    """`//abs/path`, and `//c/abs/path` for `C:\\abs\\path`."""
    drive = path.drive.rstrip(":").lower()
    return "//" + "/".join([drive, *path.parts[1:]] if drive else path.parts[1:])
