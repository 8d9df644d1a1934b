"""Timing, and the table of results."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

Timed = Callable[[], float]  # runs once, and returns its seconds

# Not a version manager's shim, nor a venv: the client runs the hook on the plain interpreter.
PYTHON = str(Path(sys.executable).resolve())

JSON_LOOP = """
import json, sys
for line in open(sys.argv[1], "rb"):
    try: json.loads(line)
    except ValueError: pass
"""
# A child's peak includes that of the process it was forked from, so that one must be small.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process(argv: Sequence[object], stdin: Mapping[str, object] | None = None) -> float:
    payload = json.dumps(stdin or {}).encode()
    started = time.perf_counter()
    subprocess.run(list(map(str, argv)), input=payload, capture_output=True, check=True)
    return time.perf_counter() - started


def self_timed(setup: str, work: str, *arguments: object) -> float:
    """Time `work` in a fresh process, once `setup` has done the imports."""
    code = (
        f"{setup}\nimport time\n_t = time.perf_counter()\n{work}\nprint(time.perf_counter() - _t)"
    )
    return float(
        subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)]).split()[-1]
    )


def peak_mib(argv: Sequence[object], stdin: Mapping[str, object] | None = None) -> float:
    command = [PYTHON, "-I", "-S", "-c", _PEAK, *map(str, argv)]
    peak = int(subprocess.check_output(command, input=json.dumps(stdin or {}).encode()))
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def compare(name: str, work: Timed, baseline: Timed, pairs: int, target: float | None) -> None:
    """Print the median ratio of interleaved pairs, after one pair to warm the caches."""
    runs = [(work(), baseline()) for _ in range(pairs + 1)][1:]
    ratio = statistics.median(ours / theirs for ours, theirs in runs)
    ours, theirs = (statistics.median(times) * 1000 for times in zip(*runs, strict=True))
    report(name, ratio, target, f"{ours:.1f} ms / {theirs:.1f} ms, {pairs} pairs")


def report(
    name: str, value: float, target: float | None, detail: str = "", unit: str = "x"
) -> None:
    verdict = "" if target is None else f"at most {target:<5g}{'ok' if value <= target else 'OVER'}"
    print(f"{name:46} {value:6.2f}{unit:4} {verdict:18} {detail}", flush=True)
