"""Reads a session once, and gathers its friction points."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from retrofit_watch import Problem
from retrofit_watch.evidence.gatherer import Gatherer
from retrofit_watch.evidence.model import Evidence
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, jsonl, paths
from retrofit_watch.transcript.job import JobFacts

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json, Parser


@dataclass(frozen=True)
class Options:
    parse: Parser = jsonl.parse
    pause: Callable[[], object] = bool  # called often; it may sleep, or raise to cancel
    nearby_calls: bool = False


def of_transcript(transcript: str, options: Options | None = None) -> Evidence:
    """Every point, each with whatever was loaded last."""
    return _collect(transcript, config.load().kits, None, options or Options())


def of_watches(transcript: str, watches: list[Watch], options: Options | None = None) -> Evidence:
    """The points of these skills in the whole session, attributed as the hook would."""
    kits = [watch.arg for watch in watches if watch.mode == "kit"]
    return _collect(transcript, kits, watches, options or Options())


def _collect(
    transcript: str, kits: list[str], watches: list[Watch] | None, options: Options
) -> Evidence:
    @cache
    def is_watched(source: Source) -> bool:
        real = paths.real(source.ref) or ""
        return watches is None or any(watch.covers(source, real) for watch in watches)

    def wanted(_line: bytes) -> bool:
        options.pause()
        return True

    job = JobFacts()

    def parse(line: bytes) -> Json | None:
        record = options.parse(line)
        if record and walk.reader.path == transcript:
            job.observe(record)
        return record

    walk: Walk = Walk(transcript, kits, is_watched, parse, wanted)
    gatherer = Gatherer(walk, unowned=watches is None, nearby_calls=options.nearby_calls)
    points = []
    try:
        for point in gatherer.run():
            options.pause()
            points.append(point)
    except OSError as error:
        raise Problem(f"cannot read the transcript: {disk.explain(error)}") from None
    points.sort(key=lambda point: (point.file != transcript, point.file, point.line))
    return Evidence(
        transcript,
        points,
        walk.skipped_lines,
        walk.unreadable,
        gatherer.branch,
        job.job,
        gatherer.loads,
    )
