"""`evidence`, `scan` and the patterns."""

import importlib.util
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import JSON_LOOP, Timed, compare, peak_mib, process, report, self_timed

TUI = """
import json, sys
from pathlib import Path
from retrofit_watch.entry import Entry
from retrofit_watch_tui.board import Board
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.library import Library
from retrofit_watch_tui.pace import Pace, tune_interpreter
from retrofit_watch_tui.query import Query
from retrofit_watch_tui.store import Store
from retrofit_watch_tui.views import entry, patterns
tune_interpreter()
board = Board(Store(Path(sys.argv[1])), [sys.argv[2]])
library, pause = Library(board.store, board.decisions), Pace().checkpoint(lambda: False)
"""
# All that the screen needs: read, explain, mask, keep, and collapse into cards.
EVIDENCE = """
item = Item(Entry(json.loads(sys.argv[2])))
board.learn([(item, library.examine(item.entry, pause))])
assert entry.subject(item, board).cards
"""
RANKED = """
board.refresh()
for batch in library.sweep(list(board.pending.values()), pause): board.learn(batch)
"""
PATTERNS = """
view = patterns.PatternsView(board)
assert [view.subject(key) for key in view.keys(Query(""))]
"""
CLAUDE_CODE_LOG = "import sys, pathlib\nfrom claude_code_log.converter import load_transcript"


def run() -> None:
    fifty = inputs.transcript(50)
    loop = partial(self_timed, "import json", JSON_LOOP, fifty)
    compare("evidence for 50 MB / json loop", _evidence(fifty), loop, 20, 1.2)
    if importlib.util.find_spec("claude_code_log"):
        load = "assert load_transcript(pathlib.Path(sys.argv[1]), silent=True)"
        theirs = partial(self_timed, CLAUDE_CODE_LOG, load, fifty)
        compare("evidence for 50 MB / claude-code-log", _evidence(fifty), theirs, 20, 0.35)
    else:
        print("claude-code-log is not installed; `make bench` installs it")

    ten_times = inputs.transcript(500)
    compare("evidence, 500 MB / 50 MB, time", _evidence(ten_times), _evidence(fifty), 3, 10)
    _compare_memory(*([inputs.LAUNCHER, "evidence", path] for path in (ten_times, fifty)))

    scans = [
        ["env", f"CLAUDE_CONFIG_DIR={inputs.projects(count)}", inputs.LAUNCHER, "scan"]
        for count in (2000, 200)
    ]
    scans = [[*argv[:2], sys.executable, *argv[2:]] for argv in scans]
    compare(
        "scan, 2,000 / 200 sessions, time",
        partial(process, scans[0]),
        partial(process, scans[1]),
        5,
        10,
    )
    report("  memory", peak_mib(scans[0]) / peak_mib(scans[1]), 10)

    store = Path.home() / "pattern-store"
    queues = [inputs.data_dir(count, inputs.failing_sessions(count)) for count in (4000, 400)]
    many, few = (partial(self_timed, TUI + RANKED, PATTERNS, store, queue) for queue in queues)
    compare("Patterns view, 4,000 / 400 entries, time", many, few, 20, 10)
    _compare_memory(*(["-c", TUI + RANKED + PATTERNS, store, queue] for queue in queues))


def _evidence(transcript: Path) -> Timed:
    def once() -> float:
        store = tempfile.mkdtemp(dir=Path.home())
        seconds = self_timed(TUI, EVIDENCE, store, json.dumps(inputs.entry(0, transcript)))
        shutil.rmtree(store)
        return seconds

    return once


def _compare_memory(large: list[object], small: list[object]) -> None:
    peaks = [peak_mib([sys.executable, *arguments]) for arguments in (large, small)]
    report("  memory", peaks[0] / peaks[1], 10, f"{peaks[0]:.0f} MiB / {peaks[1]:.0f} MiB")
