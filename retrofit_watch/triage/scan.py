"""`scan`: friction in sessions that the hook never saw to their end, or never saw inside."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from functools import partial

from retrofit_watch import queue
from retrofit_watch.evidence import RULES
from retrofit_watch.evidence.collect import Options
from retrofit_watch.hook import policy, state
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals.tally import Ledger
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, jsonl
from retrofit_watch.transcript import files
from retrofit_watch.triage.store.scanned import Memo

DEFAULT_DAYS = 14
STILL_RUNNING_SECONDS = 600


class Scanner:
    """Iterate to read the transcripts. `found` then has an entry for each with friction."""

    def __init__(
        self, transcripts: list[str], memo: Memo, attended_too: bool, options: Options
    ) -> None:
        self.transcripts = transcripts
        self.found: list[Entry] = []
        self.unreadable: list[str] = []
        self._memo, self._attended_too = memo, attended_too
        self._parse, self._pause = options.parse, options.pause
        self._config = config.load()
        self._verdicts: dict[str, Watch | None] = {}

    def __iter__(self) -> Iterator[None]:
        settings = jsonl.dump([RULES, self._attended_too, self._config.as_json()])
        for transcript in self.transcripts:
            stamps = files.stamps(transcript)
            conditions = hashlib.sha256(settings + jsonl.dump(stamps)).hexdigest()
            read = partial(self._read, transcript, files.last_written(stamps))
            try:
                if entry := self._memo.recall(transcript, conditions, read):
                    self.found.append(entry)
            except OSError as error:
                self.unreadable.append(disk.explain(error))
            yield
        self._memo.forget_the_gone()

    def _read(self, transcript: str, written: float) -> Entry | None:
        ledger = Ledger(self._config, self._verdicts)
        cwd: str | None = None

        def wanted(line: bytes) -> bool:
            self._pause()
            return cwd is None or ledger.could_matter(line, walk.tracker)

        walk = Walk(transcript, self._config.kits, ledger.is_watched, self._parse, wanted)
        for event, signal in walk:
            if cwd is None:
                if policy.is_attended_entrypoint(event.entrypoint) and not self._attended_too:
                    return None
                cwd = event.cwd
            ledger.observe(event, walk.tracker, signal)
        self.unreadable += walk.unreadable
        tallies = [tally for tally in ledger.due() if tally.friction]
        if not tallies:
            return None
        return Entry.create(
            session=files.session_of(transcript),
            transcript=transcript,
            cwd=cwd or "",
            phase=None,  # only the environment of the run knew it
            tallies=tallies,
            now=written,
        )


def recent_transcripts(days: float, now: float) -> list[str]:
    """The sessions written within these days, but not so lately that they may still be running."""
    written = {path: files.last_written(files.stamps(path)) for path in files.all_transcripts()}
    oldest, newest = now - days * 86400, now - STILL_RUNNING_SECONDS
    return [
        path
        for path in sorted(written, key=written.__getitem__)
        if oldest <= written[path] <= newest
    ]


def unseen(found: list[Entry], data_dirs: list[str]) -> list[Entry]:
    """The entries, less each skill that is queued, done, or had a live retro in that session."""
    listing = queue.read(data_dirs).complete()
    seen = {(entry.session, skill.watch.arg) for entry in listing.entries for skill in entry.skills}
    seen.update((retro.session, arg) for retro in metrics.read(data_dirs) for arg in retro.args)
    fresh = []
    for entry in found:
        skills = [skill for skill in entry.skills if (entry.session, skill.watch.arg) not in seen]
        if skills:
            fresh.append(Entry({**entry.record, "skills": [skill.as_json() for skill in skills]}))
            seen.update((entry.session, skill.watch.arg) for skill in skills)
    return fresh


def add(
    found: list[Entry], data_dirs: list[str], patience: float = queue.PATIENCE_SECONDS
) -> list[Entry]:
    """Queue what is still unseen, in the data directory that was used last."""
    target = max(data_dirs, key=_last_used)
    return queue.append_chosen(target, lambda: unseen(found, data_dirs), patience)


def _last_used(data_dir: str) -> float:
    queue_file = os.path.join(data_dir, queue.QUEUE)
    return state.last_run(data_dir) or disk.modified(queue_file) or disk.modified(data_dir)
