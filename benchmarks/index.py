"""The index of a whole history, beside a bare reading of it and beside agentsview."""

import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import PYTHON, compare, peak_mib, process, report

LOOP = """
import glob, json, sys
for path in glob.glob(sys.argv[1] + "/.claude/projects/*/*.jsonl"):
    for line in open(path, "rb"):
        try: json.loads(line)
        except ValueError: pass
"""
OFFLINE = [
    *("AGENTSVIEW_NO_DAEMON=1", "AGENTSVIEW_TELEMETRY_ENABLED=0"),
    "AGENTSVIEW_DISABLE_UPDATE_CHECK=1",
]


def run() -> None:
    home, tenth = inputs.history(1000), inputs.history(100)
    first, again = partial(_first, home), partial(process, _command(home, "skills"))
    compare(
        "first skills, 600 MB / json loop",
        first,
        partial(process, [PYTHON, "-c", LOOP, home]),
        5,
        1.2,
    )
    peaks = [_peak(each) for each in (home, tenth)]
    report("  peak memory of its largest process", peaks[0], 200, unit=" MiB")
    compare("  1,000 / 100 sessions, time", first, partial(_first, tenth), 3, 10)
    report("  1,000 / 100 sessions, memory", peaks[0] / peaks[1], 10)
    compare(
        "skills again / queue on an empty queue",
        again,
        partial(process, _command(home, "queue")),
        20,
        2,
    )

    program = shutil.which("agentsview", path=str(Path(sys.executable).parent))
    if program is None:
        print("agentsview is not installed; `make bench` installs it")
        return
    sync = partial(process, ["unshare", "-rn", "env", f"HOME={home}", *OFFLINE, program, "sync"])

    def first_sync() -> float:
        shutil.rmtree(home / ".agentsview", ignore_errors=True)
        return sync()

    compare("first skills / first agentsview sync", first, first_sync, 1, 0.3)
    compare("skills again / agentsview sync again", again, sync, 5, 1)


def _command(home: Path, verb: str) -> list[object]:
    return ["env", f"HOME={home}", PYTHON, inputs.LAUNCHER, verb, "--data-dir", home / "data"]


def _first(home: Path) -> float:
    shutil.rmtree(home / ".claude/retrofit-watch", ignore_errors=True)
    return process(_command(home, "skills"))


def _peak(home: Path) -> float:
    shutil.rmtree(home / ".claude/retrofit-watch", ignore_errors=True)
    return peak_mib(_command(home, "skills"))
