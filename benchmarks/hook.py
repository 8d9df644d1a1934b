"""The hook, as the client runs it."""

import json
import os
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measure import JSON_LOOP, PYTHON, Timed, compare, peak_mib, process, report

STOP = [PYTHON, "-I", "-S", inputs.LAUNCHER, "stop"]


def run() -> None:
    inputs.watch(inputs.SKILLS)
    small = Path.home() / "small.jsonl"
    small.write_bytes(inputs.irrlicht().read_bytes())
    big = inputs.transcript(500)
    python = partial(process, [PYTHON, "-I", "-S", "-c", "import json"])
    compare("quiet Stop / importing json", _quiet_stop(small), python, 100, 1.2)
    compare(
        "quiet Stop after 500 MB / after 0.7 MB", _quiet_stop(big), _quiet_stop(small), 100, 1.05
    )

    loop = partial(process, [PYTHON, "-I", "-S", "-c", JSON_LOOP, big])
    compare("catching up on 500 MB / json loop", partial(_catch_up, big), loop, 9, 1)
    report("  its peak memory", _peak(big), 40, unit=" MiB")
    tenth = inputs.transcript(50)
    compare("  500 MB / 50 MB, time", partial(_catch_up, big), partial(_catch_up, tenth), 9, 10)
    report("  500 MB / 50 MB, memory", _peak(big) / _peak(tenth), 10)
    inputs.watch([])
    compare("the same with nothing watched / json loop", partial(_catch_up, big), loop, 5, 0.7)


def _state(transcript: Path) -> Path:
    return Path(os.environ["CLAUDE_PLUGIN_DATA"], "sessions", transcript.parent.name + ".json")


def _payload(transcript: Path) -> dict[str, object]:
    return {"session_id": transcript.parent.name, "transcript_path": str(transcript), "cwd": "/"}


def _stop_to_the_end(transcript: Path) -> float:
    """As many Stops as it takes: one, unless the hook runs out of time."""
    seconds = process(STOP, _payload(transcript))
    while json.loads(_state(transcript).read_bytes())["offset"] < transcript.stat().st_size:
        seconds += process(STOP, _payload(transcript))
    return seconds


def _catch_up(transcript: Path) -> float:
    _state(transcript).unlink(missing_ok=True)
    return _stop_to_the_end(transcript)


def _peak(transcript: Path) -> float:
    _state(transcript).unlink(missing_ok=True)
    return peak_mib(STOP, _payload(transcript))


def _quiet_stop(transcript: Path) -> Timed:
    """Prepare a Stop after 20 KB of real calls under a watched skill, with no friction."""
    turn = b""
    for line in inputs.irrlicht().read_bytes().splitlines(keepends=True)[210:]:
        if len(turn) < 20_000 and b'"is_error":true' not in line:
            turn += line
    _catch_up(transcript)
    if not json.loads(_state(transcript).read_bytes())["tracker"]["current"]:
        raise SystemExit("no watched skill is current: the benchmark would measure the wrong path")

    def stop() -> float:
        number = transcript.stat().st_size  # for ids of its own, and a later time
        later = b'"timestamp":"3%012d' % number
        with open(transcript, "ab") as file:
            file.write(inputs.with_own_ids(turn, number).replace(b'"timestamp":"', later))
        return _stop_to_the_end(transcript)

    return stop
