"""Makes a session's traces fit to be stored: masked, and as the author wrote the text."""

from __future__ import annotations

from retrofit_watch.evidence.model import Evidence, Load, Trace
from retrofit_watch.skills import files, loaded
from retrofit_watch.skills.versions import Wording


def settle(evidence: Evidence) -> None:
    moved = {trace: _reworded(trace, load) for load in evidence.loads for trace in load.traces}
    for point in evidence.cards:
        if point.spot:
            trace, line = point.spot
            index = moved[trace].get(line)
            point.spot = None if index is None else (trace, index)
            if index is not None and not point.copied:
                trace.failed.add(index)
                trace.reached.add(index)


def _reworded(trace: Trace, load: Load) -> dict[int, int]:
    """Returns where each line went: a load-time command can have printed any number of them."""
    seen = trace.wording.text
    is_main = trace.file == files.MAIN and load.text is not None
    trace.wording = load.text.wording if load.text and is_main else Wording(loaded.masked(seen))
    text, count = trace.wording.text, seen.count("\n") + 1
    if text.count("\n") + 1 == count:
        moved = {line: line for line in range(count)}
    else:
        places = {line: index for index, line in enumerate(text.split("\n"))}
        lines = enumerate(loaded.masked(seen).split("\n"))
        moved = {n: places[line] for n, line in lines if line in places}
    trace.reached = {moved[line] for line in trace.reached if line in moved}
    if is_main and "!`" in text:  # every load runs these
        trace.reached.update(n for n, line in enumerate(text.split("\n")) if "!`" in line)
    return moved
