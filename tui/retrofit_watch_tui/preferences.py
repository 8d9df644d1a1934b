"""Remembers the theme and the queue's order between runs."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from retrofit_watch import UserError
from retrofit_watch.system import disk, jsonl
from retrofit_watch.system.lock import locked

FORMAT = 1
_DEFAULTS = {"format": FORMAT, "theme": "", "newest_first": False}


def default_folder() -> Path:
    """Return the folder in which the TUI keeps its own files."""
    return user_data_path("retrofit-watch", appauthor=False)


class Preferences:
    """The saved theme and order. If their file is unusable, changes last only for this run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = str(folder / "preferences.json")
        saved = jsonl.read_object(self._path)
        self.theme = jsonl.text(saved, "theme")
        self.newest_first = saved.get("newest_first") is True

    def set_theme(self, theme: str) -> None:
        self.theme = theme
        self._save("theme", theme)

    def toggle_order(self) -> None:
        self.newest_first = not self.newest_first
        self._save("newest_first", self.newest_first)

    def _save(self, name: str, value: object) -> None:
        """Write one preference and leave the rest, since another TUI may have changed them."""
        with suppress(UserError, OSError):
            disk.make_private_dir(str(self.folder))
            with locked(self._path + ".lock", 1):
                saved = jsonl.read_object(self._path)
                if jsonl.number(saved, "format") <= FORMAT:
                    disk.replace(self._path, jsonl.dump({**_DEFAULTS, **saved, name: value}))
