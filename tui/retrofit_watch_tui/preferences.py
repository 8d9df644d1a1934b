"""The theme and the order, remembered between runs."""

from contextlib import suppress

from retrofit_watch import Problem
from retrofit_watch_tui.store import Store

NAME = "preferences.json"


class Preferences:
    """A store that cannot be used costs only the remembering."""

    def __init__(self, store: Store) -> None:
        self._store = store
        saved = None
        with suppress(Problem, OSError):
            saved = store.read(NAME, {"theme": str, "newest_first": bool})
        self.theme: str = saved["theme"] if saved else ""
        self.newest_first: bool = saved["newest_first"] if saved else False

    def save(self) -> None:
        with suppress(Problem, OSError):
            self._store.read(NAME, {})  # never overwrite a newer format
            self._store.write(NAME, {"theme": self.theme, "newest_first": self.newest_first})
