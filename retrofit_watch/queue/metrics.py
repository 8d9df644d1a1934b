"""`metrics.jsonl`: how each live retro ended."""

from __future__ import annotations

import os
from collections.abc import Iterable

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.system import disk, jsonl

NAME = "metrics.jsonl"


class RetroMetric:
    def __init__(self, session: str, labels: list[str], outcome: Outcome | None) -> None:
        self.session = session
        # A label is `name`, `plugin (skill)` or `kit name`.
        self.args = [label.removeprefix("kit ").partition(" (")[0] for label in labels]
        self.outcome = outcome


def record(data_dir: str, now: float, session: str, labels: list[str], outcome: Outcome) -> None:
    line = {"ts": int(now), "session": session, "skills": labels, "outcome": outcome.value}
    disk.append_lines(os.path.join(data_dir, NAME), [jsonl.dump(line)])


def read(data_dirs: Iterable[str]) -> list[RetroMetric]:
    lines = (line for folder in data_dirs for line in jsonl.read_lines(os.path.join(folder, NAME)))
    return [
        RetroMetric(
            jsonl.text(retro, "session"),
            [label for label in jsonl.sequence(retro, "skills") if isinstance(label, str)],
            Outcome.named(retro.get("outcome")),
        )
        for retro in map(jsonl.parse, lines)
        if retro
    ]
