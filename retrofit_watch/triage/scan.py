"""`scan`: friction in sessions that the hook never saw to their end, or never saw inside."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from retrofit_watch import queue
from retrofit_watch.hook import policy, state
from retrofit_watch.queue import metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.signals.tally import Ledger
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import disk, jsonl
from retrofit_watch.system.config import Config
from retrofit_watch.transcript import files

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json, Parser

DEFAULT_DAYS = 14
STILL_RUNNING_SECONDS = 600


class Scanner:
    """`memo` remembers each file's result, for as long as the file and the config stay the same."""

    def __init__(
        self,
        config: Config,
        *,
        attended_too: bool = False,
        parse: Parser = jsonl.parse,
        pause: Callable[[], object] = bool,
        memo: Json | None = None,
    ) -> None:
        self._config = config
        self._attended_too = attended_too
        self._parse = parse
        self._pause = pause
        self._verdicts: dict[str, Watch | None] = {}
        self._remembered = memo or {}
        self.memo: Json = {}
        self.unreadable: list[str] = []

    def examine(self, transcript: str) -> Entry | None:
        """An entry for the session, if a watched skill did work and met friction in it."""
        fingerprint = files.fingerprint(transcript)
        result = jsonl.mapping(self._remembered, transcript)
        if result.get("fingerprint") != fingerprint:
            try:
                entry = self._read(transcript, written=fingerprint[1] / 1e9)
            except OSError as error:
                self.unreadable.append(disk.explain(error))
                return None
            result = {"fingerprint": fingerprint, "entry": entry and entry.record}
        self.memo[transcript] = result
        entry = Entry(jsonl.mapping(result, "entry"))
        return entry if entry.id else None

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
    written = {path: files.fingerprint(path)[1] / 1e9 for path in files.all_transcripts()}
    oldest, newest = now - days * 86400, now - STILL_RUNNING_SECONDS
    return [
        path
        for path in sorted(written, key=written.__getitem__)
        if oldest <= written[path] <= newest
    ]


def unseen(found: list[Entry], data_dirs: list[str]) -> list[Entry]:
    """The entries, less each skill that is queued, done, or had a live retro in that session."""
    listing = queue.read(data_dirs).complete()
    seen = {
        (entry.session, skill.watch.arg)
        for entry in listing.pending + listing.finished
        for skill in entry.skills
    }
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
