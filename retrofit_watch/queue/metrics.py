"""Reads and writes `metrics.jsonl`, which records how each live retro ended."""

from __future__ import annotations

import os
from collections.abc import Iterable

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import disk, jsonl

NAME = "metrics.jsonl"


class RetroMetric:
    """The session, skills and outcome of one retro that the hook asked for."""

    def __init__(self, session: str, labels: list[str], outcome: Outcome | None) -> None:
        self.session = session
        # A label is `name`, `plugin (skill)` or `kit name`. `args` holds each `name` or `plugin`.
        self.args = [label.removeprefix("kit ").partition(" (")[0] for label in labels]
        self.outcome = outcome


def record(data_dir: str, now: float, session: str, labels: list[str], outcome: Outcome) -> None:
    """Append one retro's outcome to the data directory's `metrics.jsonl`."""
    line = {"ts": int(now), "session": session, "skills": labels, "outcome": outcome.value}
    disk.append_lines(os.path.join(data_dir, NAME), [jsonl.dump(line)])


def read(data_dirs: Iterable[str]) -> list[RetroMetric]:
    """Return the retros recorded in the data directories, skipping unreadable lines."""
    retros = []
    for data_dir in data_dirs:
        for line in jsonl.read_lines(os.path.join(data_dir, NAME)):
            fields = jsonl.parse(line)
            if not fields:
                continue
            labels = [label for label in jsonl.sequence(fields, "skills") if isinstance(label, str)]
            outcome = Outcome.from_value(fields.get("outcome"))
            retros.append(RetroMetric(jsonl.text(fields, "session"), labels, outcome))
    return retros
