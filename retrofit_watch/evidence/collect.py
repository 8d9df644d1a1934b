"""Reads a session once, and gathers its friction points."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from retrofit_watch import Problem
from retrofit_watch.evidence import today, traces
from retrofit_watch.evidence.gatherer import Gatherer
from retrofit_watch.evidence.model import Evidence
from retrofit_watch.evidence.options import Options
from retrofit_watch.signals.tally import Ledger
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.source import Source
from retrofit_watch.system import config, disk
from retrofit_watch.transcript import logs
from retrofit_watch.transcript.job import JobFacts

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json


def of_transcript(transcript: str, options: Options | None = None) -> Evidence:
    """Every point of a transcript or a log, each with whatever was loaded last."""
    ledger = Ledger(config.load())
    evidence = _collect(transcript, ledger, lambda _: True, options or Options(), unowned=True)
    for point in evidence.cards:
        point.blame = point.blame and today.located(point.blame)
    return evidence


def of_skills(
    transcript: str, ledger: Ledger, is_watched: Callable[[Source], bool], options: Options
) -> Evidence:
    """The points and traces of every skill. The watched ones have theirs as the hook would."""
    evidence = _collect(transcript, ledger, is_watched, options, unowned=False)
    traces.settle(evidence)
    return evidence


def _collect(
    transcript: str,
    ledger: Ledger,
    is_watched: Callable[[Source], bool],
    options: Options,
    unowned: bool,
) -> Evidence:
    job, pause, records = JobFacts(), options.pause, 0

    def wanted(line: bytes) -> bool:
        pause()
        if unowned or ledger.could_matter(line, walk.tracker) or job.wants(line):
            return True
        if not line.endswith(b"}\n"):  # so that a line which is cut short is counted
            return True
        if walk.reader.path == transcript:
            job.pass_over(line)
        return False

    def parse(line: bytes) -> Json | None:
        nonlocal records
        record = options.parse(line)
        records += record is not None
        if record and walk.reader.path == transcript:
            job.observe(record)
        return record

    try:
        opener = logs.Log(transcript).open if logs.is_log(transcript) else disk.open_regular
        walk: Walk = Walk(transcript, ledger.kits, is_watched, parse, wanted, opener)
        gatherer = Gatherer(walk, unowned, options.nearby_calls, options.is_local)
        cards = list(
            gatherer.run(lambda event, signal: ledger.observe(event, walk.tracker, signal))
        )
    except OSError as error:
        raise Problem(f"cannot read the transcript: {disk.explain(error)}") from None
    if not records and (walk.skipped_lines or unowned):
        cause = "no line of it is a JSON record in UTF-8"
        raise Problem(f"cannot read the transcript: {transcript}: {cause}")
    cards.sort(key=lambda point: (point.file != transcript, point.file, point.line))
    faults = walk.skipped_lines, walk.unreadable
    return Evidence(transcript, cards, *faults, gatherer.branch, job.job, gatherer.loads, job.cwd)
