"""The evidence and the patterns, as the TUI gets them."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import JSON_LOOP, Timed, compare, peak_mib, report, self_timed

TUI = """
import os, sys
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.tabs import entry_display, patterns
from retrofit_watch_tui.tabs.filter_query import FilterQuery
from retrofit_watch_tui.workers.throttle import WorkerThrottle, tune_interpreter
tune_interpreter()
os.environ["CLAUDE_CONFIG_DIR"] = sys.argv[1]
triage = Triage([sys.argv[2]])
pause = WorkerThrottle().make_pause(lambda: False)
"""
# All that the screen needs: read, explain, mask, keep, and collapse into cards.
EVIDENCE = """
board = triage.update(pause=pause, prose=True)
assert [entry_display.details(case, board, 0).cards for case in board.pending.values()][0]
"""
RANKED = "triage.update(pause=pause)\n"
PATTERNS = """
tab = patterns.PatternsTab(triage, [])
assert [tab.details(key) for key in tab.row_keys(FilterQuery(""))]
"""


def run() -> None:
    fifty = inputs.transcript(50)
    loop = partial(self_timed, "import json", JSON_LOOP, fifty)
    compare("evidence for 50 MB / json loop", _evidence(fifty), loop, 20, 3)
    ten_times = inputs.transcript(500)
    compare("evidence, 500 MB / 50 MB, time", _evidence(ten_times), _evidence(fifty), 3, 10)
    _compare_memory(*([inputs.LAUNCHER, "evidence", path] for path in (ten_times, fifty)))

    queues = [inputs.data_dir(count, inputs.failing_sessions(count)) for count in (4000, 400)]
    many, few = (partial(self_timed, TUI + RANKED, PATTERNS, queue, queue) for queue in queues)
    compare("Patterns view, 4,000 / 400 entries, time", many, few, 20, 10)
    _compare_memory(*(["-c", TUI + RANKED + PATTERNS, queue, queue] for queue in queues))


def _evidence(transcript: Path) -> Timed:
    def once() -> float:
        store = tempfile.mkdtemp(dir=Path.home())
        seconds = self_timed(TUI, EVIDENCE, store, inputs.data_dir(1, [transcript]))
        shutil.rmtree(store)
        return seconds

    return once


def _compare_memory(large: list[object], small: list[object]) -> None:
    peaks = [peak_mib([sys.executable, *arguments]) for arguments in (large, small)]
    report("  memory", peaks[0] / peaks[1], 10, f"{peaks[0]:.0f} MiB / {peaks[1]:.0f} MiB")
