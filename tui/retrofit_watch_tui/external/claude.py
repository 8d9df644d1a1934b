"""How `claude` is started for a retro."""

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

_PREFIX, _IN_USE = "retrofit-watch-", "in-use.lock"
_ASKING_MODE = ("--permission-mode", "default")  # newer clients call it `manual`, and take both
_UNWATCHED = {"RETROFIT_WATCH": "off"}
_WIDENS_A_GRANT = re.compile(r"[*?\[\]{}(),!]")


def find(command: str) -> list[str]:
    try:
        return ClaudeClient.find(command).program
    except UserError as problem:
        raise UserError(f"{problem} Meanwhile, y copies the evidence.") from None


@dataclass(frozen=True)
class Sitting:
    launch: terminal.Launch
    retro: RetroSession
    result: str  # the one file that it may write unasked


@contextmanager
def retro(claude: list[str], name: str, folder: str, text: str) -> Iterator[Sitting]:
    """The command for a retro. Its private files last as long as the block."""
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=_temporary_root()) as made,
        locked(os.path.join(made, _IN_USE), 1),
    ):
        path, result = (Path(made).resolve() / each for each in ("brief.md", "result.json"))
        content = text + brief.REPORTING.format(path=result)
        disk.replace(str(path), content.encode("utf-8", "replace"), durable=False)
        session = str(uuid.uuid4())
        argv = [
            *claude,
            *("--session-id", session),
            *("--name", "retro: " + re.sub(r"[^\w ,.:()-]", "_", name)[:60]),
            *_ASKING_MODE,
            *("--allowedTools", f"Read({_as_rule(path)})", f"Edit({_as_rule(result)})"),
            "--",  # or the list of tools would swallow the prompt
            f"Read the brief at {path} and hold the retro that it asks for.",
        ]
        yield Sitting(
            terminal.Launch(argv, folder, _UNWATCHED), RetroSession(session, folder), str(result)
        )


def can_resume(held: RetroSession) -> bool:
    return TranscriptLocator().locate("", held.session) is not None


def resume(claude: list[str], held: RetroSession) -> terminal.Launch:
    if not can_resume(held):
        raise UserError("That retro's transcript is gone.")
    argv = [*claude, "--resume", held.session, *_ASKING_MODE]
    return terminal.Launch(argv, working_folder([held.folder]), _UNWATCHED)


def working_folder(candidates: Iterable[str]) -> str:
    existing = (each for each in candidates if os.path.isabs(each) and os.path.isdir(each))
    own = (each for each in existing if not plugins.is_the_clients(os.path.realpath(each)))
    return next(own, os.path.expanduser("~"))


def remove_abandoned_briefs() -> None:
    """Those of a TUI that was killed. A live one holds its folder's lock."""
    with suppress(UserError):
        for folder in paths.children(_temporary_root()):
            lock = os.path.join(folder, _IN_USE)
            if os.path.basename(folder).startswith(_PREFIX) and os.path.isfile(lock):
                with suppress(UserError, OSError):
                    with locked(lock, 0):
                        pass
                    shutil.rmtree(folder)


def _temporary_root() -> str:
    """The usual one, unless its path would read as a pattern in a rule, or is never granted."""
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
    """`//abs/path`, and `//c/abs/path` for `C:\\abs\\path`."""
    drive = path.drive.rstrip(":").lower()
    return "//" + "/".join([drive, *path.parts[1:]] if drive else path.parts[1:])
