"""The index of a whole history, beside a bare reading of it and beside agentsview."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import PYTHON, Timed, compare, peak_mib, process, report

LOOP = """
import glob, json, sys
for path in glob.glob(sys.argv[1] + "/.claude/projects/*/*.jsonl"):
    for line in open(path, "rb"):
        try: json.loads(line)
        except ValueError: pass
"""
INSTALLED: list[object] = [Path(sys.executable).with_name("retrofit-watch")]
BARE: list[object] = [PYTHON, "-I", "-S", inputs.LAUNCHER]
OFFLINE = [
    *("AGENTSVIEW_NO_DAEMON=1", "AGENTSVIEW_TELEMETRY_ENABLED=0"),
    "AGENTSVIEW_DISABLE_UPDATE_CHECK=1",
]


def run() -> None:
    home, corpus = inputs.history(1000, with_corpus=True), inputs.history(0, with_corpus=True)
    first, again = partial(_first, home), partial(process, _command(home, "skills"))
    compare("first skills, history and corpus / json loop", first, _loop(home), 5, 2.5)
    report("  peak memory of its largest process", _peak(home), 200, unit=" MiB")
    compare("  the corpus alone", partial(_first, corpus), _loop(corpus), 9, 3)
    bare = partial(_first, home, BARE)
    compare("  history and corpus, with nothing installed", bare, _loop(home), 3, None)
    digests = partial(process, [*_command(corpus, "review"), "--dry-run", "--json"])
    compare("the corpus's digests / its first skills", digests, partial(_first, corpus), 9, 1)
    whole, tenth = inputs.history(1000), inputs.history(100)
    compare("  1,000 / 100 sessions, time", partial(_first, whole), partial(_first, tenth), 3, 10)
    report("  1,000 / 100 sessions, memory", _peak(whole) / _peak(tenth), 10)
    many, few = (partial(_first_cpu, inputs.short_sessions(count)) for count in (5000, 500))
    compare("  5,000 / 500 short sessions, CPU", many, few, 3, 10)
    report("  peak memory at 5,000", _peak(inputs.short_sessions(5000)), 200, unit=" MiB")
    queue = partial(process, _command(home, "queue"))
    compare("skills again / queue on an empty queue", again, queue, 20, 2)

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


def _command(home: Path, verb: str, program: list[object] = INSTALLED) -> list[object]:
    return ["env", f"HOME={home}", *program, verb, "--data-dir", home / "data"]


def _loop(home: Path) -> Timed:
    return partial(process, [PYTHON, "-c", LOOP, home])


def _first(home: Path, program: list[object] = INSTALLED) -> float:
    shutil.rmtree(home / ".claude/retrofit-watch", ignore_errors=True)
    return process(_command(home, "skills", program))


def _first_cpu(home: Path) -> float:
    """Return the CPU seconds of the first `skills`, its worker processes included."""
    before = os.times()
    _first(home)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def _peak(home: Path) -> float:
    shutil.rmtree(home / ".claude/retrofit-watch", ignore_errors=True)
    return peak_mib(_command(home, "skills"))
