"""The background `scan`: sessions to offer to the user."""

from contextlib import suppress

from retrofit_watch import Problem, __version__
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import config
from retrofit_watch.triage import scan
from retrofit_watch_tui import fastjson
from retrofit_watch_tui.pace import Pause
from retrofit_watch_tui.store import Store

NAME = "scanned.json"


def find(store: Store, data_dirs: list[str], now: float, pause: Pause) -> list[Entry]:
    settings = config.load()
    conditions = {"version": __version__, **settings.as_json()}
    memo = None
    with suppress(Problem, OSError):  # it only saves time
        saved = store.read(NAME, {"conditions": dict, "files": dict})
        memo = saved["files"] if saved and saved["conditions"] == conditions else None

    scanner = scan.Scanner(settings, parse=fastjson.parse, pause=pause, memo=memo)
    try:
        found = list(map(scanner.examine, scan.recent_transcripts(scan.DEFAULT_DAYS, now)))
        memo = None  # forget the files that have aged out
    finally:
        with suppress(OSError):
            store.write(NAME, {"conditions": conditions, "files": {**(memo or {}), **scanner.memo}})
    return scan.unseen([entry for entry in found if entry], data_dirs)
