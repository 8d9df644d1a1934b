"""Gets an entry's findings, from its transcript or from what was kept. For worker threads."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from retrofit_watch import Problem
from retrofit_watch.evidence import blame, collect
from retrofit_watch.evidence.model import Evidence, Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals import tracker as signals
from retrofit_watch.system import disk, errorlog
from retrofit_watch.transcript import files
from retrofit_watch_tui import fastjson, sources
from retrofit_watch_tui.ages import DAY
from retrofit_watch_tui.decisions import Decisions
from retrofit_watch_tui.item import Findings, Item
from retrofit_watch_tui.kept import Kept, Shelf
from retrofit_watch_tui.pace import Pause
from retrofit_watch_tui.store import Store

Batch = list[tuple[Item, Findings]]

BATCH_SECONDS = 0.2


class Library:
    def __init__(self, store: Store, decisions: Decisions) -> None:
        self.shelf = Shelf(store)
        self.keeping_fault = ""  # why evidence is not being kept, if it is not
        self._decisions = decisions
        self._retention = files.retention_days() * DAY

    def sweep(self, items: Sequence[Item], pause: Pause) -> Iterator[Batch]:
        """Findings for every item, a batch at a time: first enough to rank them, then in full."""
        batch: Batch = []
        due = time.monotonic() + BATCH_SECONDS
        wanting_words = []
        for item in items:
            pause()
            if item.findings is None:
                findings = self.examine(item.entry, pause, in_full=False)
                batch.append((item, findings))
                if findings.abridged and findings.evidence and _is_narrated(findings.evidence):
                    wanting_words.append(item)
            if time.monotonic() > due:
                yield batch
                batch, due = [], time.monotonic() + BATCH_SECONDS
        yield batch
        if wanting_words:
            yield [(item, self.examine(item.entry, pause)) for item in wanting_words]

    def examine(
        self, entry: Entry, pause: Pause, in_full: bool = True, nearby_calls: bool = False
    ) -> Findings:
        findings = self._find(entry, collect.Options(fastjson.parse, pause, nearby_calls), in_full)
        points = findings.evidence.points if findings.evidence else []
        examples = {p.pattern: p for p in points if p.pattern in self._decisions.lessons}
        came_back = frozenset(key for key, point in examples.items() if self._is_back(entry, point))
        return replace(findings, came_back=came_back) if came_back else findings

    def _find(self, entry: Entry, options: collect.Options, in_full: bool) -> Findings:
        kept, may_keep = None, not (entry.done_ts or options.nearby_calls)
        try:
            kept = self.shelf.get(entry)
        except (Problem, OSError):
            may_keep = False  # the file is a newer version's, or out of reach
        transcript = files.locate(entry.transcript, entry.session)
        if transcript is None:
            return Findings(_refreshed(kept), gone=True)

        fingerprint = files.fingerprint(transcript)
        expires = disk.modified(transcript) + self._retention
        is_current = kept and (kept.fingerprint, kept.evidence.transcript) == (
            fingerprint,
            transcript,
        )
        if kept and is_current and not (options.nearby_calls or (in_full and kept.abridged)):
            return Findings(_refreshed(kept), abridged=kept.abridged, expires=expires)
        try:
            evidence = collect.of_entry(entry, options)
        except Exception as error:  # even a bug costs one entry only
            cause = errorlog.describe(error).removeprefix("cannot read the transcript: ")
            return Findings(_refreshed(kept), trouble=cause)
        if kept and kept.evidence.points and not evidence.points:
            return Findings(_refreshed(kept), gone=True)  # the file was emptied, not deleted
        if may_keep and not is_current:
            try:
                self.shelf.put(entry, evidence, fingerprint, options.pause)
            except OSError as error:
                self.keeping_fault = f"Evidence is not being kept: {disk.explain(error)}"
        return Findings(evidence, expires=expires)

    def _is_back(self, entry: Entry, point: Point) -> bool:
        """Whether the session ran after the lesson, and with a skill that had changed since."""
        lesson = self._decisions.lessons.get(point.pattern)
        if not lesson or point.copied or entry.ts <= lesson["ts"]:
            return False
        if point.skill_version and point.skill_version not in lesson["versions"]:
            return True
        source = sources.locate(entry, point)
        return bool(source and source.commits_between(lesson["last_seen"], entry.ts))


def _refreshed(kept: Kept | None) -> Evidence | None:
    """The kept evidence, with its blamed lines found in today's files."""
    if kept is None:
        return None
    for point in kept.evidence.points:
        if blamed := point.blame:
            blamed.line = blame.line_today(blamed.path, blamed.text, blamed.position)
    return kept.evidence


def _is_narrated(evidence: Evidence) -> bool:
    return any(point.kind == signals.NARRATION and not point.noise for point in evidence.points)
