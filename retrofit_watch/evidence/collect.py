"""Reads a session once, and gathers its friction points."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from retrofit_watch import Problem, config, jsonl, paths, storage
from retrofit_watch.entry import Entry
from retrofit_watch.evidence.calls import input_of
from retrofit_watch.evidence.model import Call, Evidence, Point
from retrofit_watch.masking import safe, safe_line
from retrofit_watch.signals import WORK, Source
from retrofit_watch.tally import Watch
from retrofit_watch.transcript import files
from retrofit_watch.transcript.events import Event, Interrupt, Prompt, Reply, ToolCall, ToolResult
from retrofit_watch.walk import Walk

if TYPE_CHECKING:
    from retrofit_watch.jsonl import Parser

NEARBY_CALLS = 3


class TranscriptGone(Problem):
    pass


@dataclass(frozen=True)
class Options:
    parse: Parser = jsonl.parse
    pause: Callable[[], object] = bool  # called between lines; it may sleep, or raise to cancel
    nearby_calls: bool = False


def of_transcript(transcript: str, options: Options | None = None) -> Evidence:
    """Every point, each with whatever was loaded last."""
    return _collect(transcript, config.load().kits, None, options or Options())


def of_entry(entry: Entry, options: Options | None = None) -> Evidence:
    """The points of the entry's skills, in the whole session."""
    transcript = files.locate(entry.transcript, entry.session)
    if transcript is None:
        raise TranscriptGone(f"the transcript is gone: {entry.transcript or entry.session}")
    watches = [skill.watch for skill in entry.skills]
    kits = [watch.arg for watch in watches if watch.mode == "kit"]
    return _collect(transcript, kits, watches, options or Options())


def belongs_to(source: Source, watch: Watch) -> bool:
    """By name, since the folder that a skill was loaded from may be gone by now."""
    if watch.mode == "kit" or source.kind == "kit":
        return watch.mode == source.kind and source.ref == watch.arg
    if source.kind == "command":
        return watch.mode != "lean" and source.ref.partition(":")[0] == watch.arg
    real = os.path.realpath(source.ref) if os.path.exists(source.ref) else source.ref
    if watch.mode != "full":
        return watch.arg in (source.name, paths.base_name(real))
    parts = paths.parts(real)
    return any(
        part == watch.arg and (parts[index - 1] == "plugins" or parts[index - 2] == "cache")
        for index, part in enumerate(parts[2:], 2)
    )


def _collect(
    transcript: str, kits: list[str], watches: list[Watch] | None, options: Options
) -> Evidence:
    def is_watched(source: Source) -> bool:
        return watches is None or any(belongs_to(source, watch) for watch in watches)

    def wanted(_line: bytes) -> bool:
        options.pause()
        return True

    walk = Walk(transcript, kits, is_watched, options.parse, wanted)
    evidence = Evidence(transcript)
    calls: dict[str, ToolCall] = {}
    recent: deque[tuple[int, ToolCall]] = deque(maxlen=NEARBY_CALLS)
    try:
        for event, signal in walk:
            call = calls.pop(event.call_id, None) if type(event) is ToolResult else None
            if type(event) is ToolCall:
                calls[event.id] = event
                recent.append((walk.reader.line, event))
            if signal not in (None, WORK) and (watches is None or walk.tracker.current):
                evidence.branch = evidence.branch or safe_line(event.branch)
                point = _point(walk, event, signal or "", call)
                if options.nearby_calls:
                    point.nearby = [_nearby(*each) for each in recent]
                evidence.points.append(point)
            if options.nearby_calls and type(event) is ToolCall:
                for point in evidence.points[-20:]:
                    after = [each for each in point.nearby if each.line > point.line]
                    if point.file == walk.reader.path and len(after) < NEARBY_CALLS:
                        point.nearby.append(_nearby(walk.reader.line, event))
    except OSError as error:
        raise Problem(f"cannot read the transcript: {storage.explain(error)}") from None
    evidence.points.sort(key=lambda point: (point.file != transcript, point.file))
    evidence.skipped_lines, evidence.unreadable = walk.skipped_lines, walk.unreadable
    return evidence


def _point(walk: Walk, event: Event, kind: str, call: ToolCall | None) -> Point:
    assert isinstance(event, (ToolResult, Prompt, Interrupt, Reply))
    return Point(
        file=walk.reader.path,
        line=walk.reader.line,
        kind=kind,
        skill=safe_line(walk.tracker.current.name) or None,
        tool=safe_line(call.tool) if call else None,
        input=safe(input_of(call), 2000) if call else None,
        text=safe(event.text, 4000),
    )


def _nearby(line: int, call: ToolCall) -> Call:
    return Call(line, safe_line(call.tool), safe_line(input_of(call)))
