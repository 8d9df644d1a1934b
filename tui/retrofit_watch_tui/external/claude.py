"""Prepares the command, the folder and the private files with which `claude` holds a retro."""

import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from retrofit_watch import UserError
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.skills import plugins
from retrofit_watch.system import disk, paths
from retrofit_watch.system.lock import locked
from retrofit_watch.transcript.files import TranscriptLocator
from retrofit_watch.triage.reports import brief
from retrofit_watch.triage.store.documents import RetroSession
from retrofit_watch_tui.external import terminal

_PREFIX = "retrofit-watch-"
_IN_USE = "in-use.lock"
_ASKING_MODE = ("--permission-mode", "default")  # newer clients call it `manual`, and take both
_UNWATCHED = {"RETROFIT_WATCH": "off"}
_WIDENS_A_GRANT = re.compile(r"[*?\[\]{}(),!]")


def find(command: str) -> list[str]:
    """Return the words that start `claude`, or raise a `UserError` if it is missing."""
    try:
        return ClaudeClient.find(command).program
    except UserError as problem:
        raise UserError(f"{problem} Meanwhile, y copies the evidence.") from None


@dataclass(frozen=True)
class PreparedRetro:
    """A retro that is ready to start."""

    launch: terminal.Launch
    retro: RetroSession
    result: str  # the path of the one file that `claude` may write without asking


@contextmanager
def prepare_retro(claude: list[str], name: str, folder: str, text: str) -> Iterator[PreparedRetro]:
    """Write `text` as a brief, and yield the retro that reads it, to be run in `folder`.

    The brief and the result's file are removed when the block ends.
    """
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=_temporary_root()) as private_folder,
        locked(os.path.join(private_folder, _IN_USE), 1),
    ):
        path = Path(private_folder).resolve() / "brief.md"
        result = path.with_name("result.json")
        content = text + brief.REPORTING.format(path=result)
        disk.replace(str(path), content.encode("utf-8", "replace"), durable=False)
        session = str(uuid.uuid4())
        argv = [
            *claude,
            "--session-id",
            session,
            "--name",
            "retro: " + re.sub(r"[^\w ,.:()-]", "_", name)[:60],
            *_ASKING_MODE,
            "--allowedTools",
            f"Read({_as_rule(path)})",
            f"Edit({_as_rule(result)})",
            "--",  # or the list of tools would swallow the prompt
            f"Read the brief at {path} and hold the retro that it asks for.",
        ]
        yield PreparedRetro(
            terminal.Launch(argv, folder, _UNWATCHED), RetroSession(session, folder), str(result)
        )


def can_resume(retro: RetroSession) -> bool:
    """Tell whether the retro's transcript still exists."""
    return TranscriptLocator().locate("", retro.session) is not None


def resume(claude: list[str], retro: RetroSession) -> terminal.Launch:
    """Return the command that reopens a retro."""
    if not can_resume(retro):
        raise UserError("That retro's transcript is gone.")
    argv = [*claude, "--resume", retro.session, *_ASKING_MODE]
    return terminal.Launch(argv, working_folder([retro.folder]), _UNWATCHED)


def working_folder(candidates: Iterable[str]) -> str:
    """Return the first candidate that exists and is not Claude Code's own, or else the home."""
    for folder in candidates:
        exists = os.path.isabs(folder) and os.path.isdir(folder)
        if exists and not plugins.is_in_plugin_dirs(os.path.realpath(folder)):
            return folder
    return os.path.expanduser("~")


def remove_abandoned_briefs() -> None:
    """Remove the briefs that a killed TUI left behind. A live TUI holds its folder's lock."""
    with suppress(UserError):
        for folder in paths.children(_temporary_root()):
            lock = os.path.join(folder, _IN_USE)
            if os.path.basename(folder).startswith(_PREFIX) and os.path.isfile(lock):
                with suppress(UserError, OSError):
                    with locked(lock, 0):
                        pass
                    shutil.rmtree(folder)


def _temporary_root() -> str:
    """Return a temporary folder whose files a permission rule can grant.

    That is the usual one, unless its path would read as a pattern in a rule, or is under `.claude`,
    which is never granted.
    """
    for folder in (tempfile.gettempdir(), "/tmp", os.path.expanduser("~")):
        real = os.path.realpath(folder)
        if (
            os.path.isdir(real)
            and not _WIDENS_A_GRANT.search(real)
            and ".claude" not in Path(real).parts
        ):
            return folder
    raise UserError("Set TMPDIR to a folder with no brackets, commas or wildcards in its path.")


def _as_rule(path: Path) -> str:
    """Write a path as a permission rule does: `//abs/path`, or `//c/abs` for `C:\\abs`."""
    drive = path.drive.rstrip(":").lower()
    return "//" + "/".join([drive, *path.parts[1:]] if drive else path.parts[1:])
