"""The pending and finished entries, kept in step with the files, and the undo stack."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from retrofit_watch import Problem, queue
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry, Outcome
from retrofit_watch.system import disk, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch_tui import fastjson, grouping
from retrofit_watch_tui.decisions import LOCK_SECONDS, Changes, Decisions
from retrofit_watch_tui.item import Findings, Item
from retrofit_watch_tui.store import Store


@dataclass
class Step:
    """One decision, as what it takes to reverse it."""

    row: str
    finished: list[str] = field(default_factory=list)
    reverse: Changes = field(default_factory=dict)


class Board:
    def __init__(
        self,
        store: Store,
        named_dirs: list[str] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.store = store
        self.named_dirs = named_dirs
        self.clock = clock
        self.decisions = Decisions(store)
        self.data_dirs: list[str] = []
        self.pending: dict[str, Item] = {}
        self.finished: dict[str, Item] = {}
        self.live_retros: list[metrics.Retro] = []
        self.skipped_lines: list[str] = []
        self.unreadable: list[str] = []
        self._patterns: dict[str, grouping.Pattern] | None = None
        self._stamps: object = None
        self._steps: list[Step] = []

    @property
    def patterns(self) -> dict[str, grouping.Pattern]:
        if self._patterns is None:
            self._patterns = grouping.group(self.pending.values(), self.decisions)
        return self._patterns

    def refresh(self, force: bool = False) -> bool:
        """Read the files again if they changed, and say whether they had."""
        self.data_dirs = paths.data_dirs(self.named_dirs)
        names = (queue.QUEUE, queue.DONE, metrics.NAME)
        files = [os.path.join(folder, name) for folder in self.data_dirs for name in names]
        stamps = {file: disk.stamp(file) for file in (*files, self.decisions.path)}
        if stamps == self._stamps and not force:
            return False
        self._stamps = stamps

        listing = queue.read(self.data_dirs, fastjson.parse)
        try:
            self.decisions.reload()
            self.live_retros = metrics.read(self.data_dirs)
        except (Problem, OSError) as error:
            listing.unreadable.append(disk.explain(error))
        self.skipped_lines = listing.skipped
        self.unreadable = [safe_line(fault, 400) for fault in listing.unreadable]
        known = {**self.finished, **self.pending}
        self.pending = {entry.id: self._item(entry, known) for entry in listing.pending}
        self.finished = {entry.id: self._item(entry, known) for entry in listing.finished}
        self._patterns = None
        return True

    def learn(self, found: Iterable[tuple[Item, Findings]]) -> None:
        for item, findings in found:
            if item.findings is None or not findings.abridged:  # never swap in a poorer copy
                item.findings = findings
                item.assess(self.decisions)
                self._patterns = None

    def decide(self, row: str, outcomes: Mapping[str, str | None], changes: Changes) -> int:
        """Finish entries and note decisions, as one step. Returns how many were finished."""
        settled = {("decided", each): None for each in outcomes if each in self.decisions.decided}
        step = Step(row)
        try:
            for outcome in set(outcomes.values()):
                ids = [each for each in outcomes if outcomes[each] == outcome]
                step.finished += queue.finish(
                    self.data_dirs,
                    dict.fromkeys(ids, Outcome.named(outcome)),
                    self.clock(),
                    LOCK_SECONDS,
                )
            step.reverse = self.decisions.apply({**changes, **settled})
        finally:
            if step.finished or step.reverse:
                self._steps.append(step)
            self.refresh(force=True)
        return len(step.finished)

    def undo(self) -> Step | None:
        """Take back the last step."""
        if not self._steps:
            return None
        self.decisions.apply(self._steps[-1].reverse)
        self.restore(self._steps[-1].finished)
        return self._steps.pop()

    def restore(self, ids: list[str]) -> int:
        restored = queue.restore(self.data_dirs, ids, LOCK_SECONDS) if ids else set()
        self.refresh(force=True)
        return len(restored)

    def lessons_from(self, patterns: Iterable[grouping.Pattern]) -> Changes:
        """The changes that remember these patterns as taught, to notice if they come back."""
        return {
            ("lessons", pattern.key): {
                "ts": int(self.clock()),
                "last_seen": pattern.seen[1],
                "versions": sorted({point.skill_version for _, point in pattern.found}),
            }
            for pattern in patterns
        }

    def _item(self, entry: Entry, known: dict[str, Item]) -> Item:
        item = known.get(entry.id)
        if item is None:
            return Item(entry)
        item.entry = entry
        item.assess(self.decisions)
        return item
