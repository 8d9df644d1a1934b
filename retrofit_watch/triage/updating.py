"""Brings the store up to date with the transcripts, holding the lock only to write."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from retrofit_watch import Problem
from retrofit_watch.evidence import RULES
from retrofit_watch.evidence.options import Options
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import settings
from retrofit_watch.transcript import files
from retrofit_watch.triage import cores
from retrofit_watch.triage.board import Case
from retrofit_watch.triage.index import is_current, session_of
from retrofit_watch.triage.model import Reading, TranscriptState
from retrofit_watch.triage.state import State
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.survey import Survey, Surveyor, Target


class Progress(NamedTuple):
    read: int
    total: int


class Updater:
    def __init__(self, state: State, lock: AbstractContextManager[object]) -> None:
        self._state, self._lock = state, lock
        self._retention_days = cache(settings.retention_days)
        self._visited: set[str] = set()  # unwatched sources, whose cards this process has read

    def of_entries(
        self, entries: Sequence[Entry], options: Options, words: bool
    ) -> Iterator[Progress]:
        targets = self._targets_of(entries, options)
        yield from self._read([e for e in targets if self._is_due(e, words)], options, words)

    def of_everything(self, options: Options, since: float = 0) -> Iterator[Progress]:
        """The entries first, and then every other session, the newest first."""
        state = self._state
        was_outdated = any(each.rules < RULES for each in list(state.readings.values()))
        entries = sorted(state.listing.entries, key=lambda each: (bool(each.done_ts), -each.ts))
        targets = self._targets_of(entries, options)
        targets += self._others(targets, options, since)
        due = [each for each in targets if self._is_due(each)]
        yield from self._read(due, options)
        if due:  # only now is it known that some of their folders are a watched skill's
            with self._lock:
                state.catch_up()
            again = [e for e in due if self._is_due(e) and not self._had_trouble(e.session)]
            yield from self._read(again, options)
        if was_outdated:
            self._redo_the_rest({each.session for each in targets})

    def on_demand(
        self, readings: Sequence[Reading], sources: Collection[str], options: Options
    ) -> Iterator[Progress]:
        """The cards of skills that are not watched, for this process alone."""
        self._visited.update(sources)
        locator = files.Locator()
        found = (
            (e.session, locator.locate(e.transcript, e.session)) for e in readings if not e.origin
        )
        targets = [self._target(session, path) for session, path in found if path]
        return self._read(targets, options, words=True)

    def in_full(self, entry: Entry, options: Options) -> Case:
        state, session = self._state, session_of(entry)
        for _ in self._read(self._targets_of([entry], options), options, words=True):
            pass
        reading, transcript = state.readings.get(session), state.transcripts[session]
        sightings = [
            e for e in (reading.sightings if reading else ()) if e.belongs_to(entry.watches)
        ]
        if transcript.trouble and reading and sightings:
            reading = replace(reading, unreadable=[*reading.unreadable, transcript.trouble])
        elif transcript.trouble:
            raise Problem(f"cannot read the transcript: {transcript.trouble}")
        elif reading is None or (transcript.gone and not sightings):
            raise Problem(f"the transcript is gone: {entry.transcript or entry.session}")
        return Case(entry, reading, transcript, sightings)

    def _targets_of(self, entries: Sequence[Entry], options: Options) -> list[Target]:
        state, locator, targets = self._state, files.Locator(), []
        for session, entry in {session_of(each): each for each in entries}.items():
            options.pause()
            known = reversed(state.by_session.get(session, [entry]))
            found = (locator.locate(each.transcript, each.session) for each in known)
            if transcript := next(filter(None, found), None):
                targets.append(self._target(session, transcript))
            else:
                # With the store out of reach, so are any cards that it has kept.
                fault = (
                    state.db.fault
                    and f"it is gone, and its cards are out of reach: {state.db.fault}"
                )
                self._failed(session, TranscriptState(gone=True, trouble=fault))
        for target in targets:
            if not self._is_due(target):
                self._found(target)
        return targets

    def _others(self, taken: list[Target], options: Options, since: float) -> list[Target]:
        names = {
            name for each in taken for name in (each.session, files.session_of(each.transcript))
        }
        found = []
        for transcript in files.all_transcripts():
            options.pause()
            if (session := files.session_of(transcript)) not in names:
                found.append(self._target(session, transcript))
        # A session that moved between projects can have left a shorter file behind.
        unique = {each.session: each for each in sorted(found, key=lambda each: each.size)}
        written = {each.session: files.last_written(each.stamps) for each in unique.values()}
        recent = [session for session, moment in written.items() if moment >= since]
        return [unique[each] for each in sorted(recent, key=written.__getitem__, reverse=True)]

    def _target(self, session: str, transcript: str) -> Target:
        """With what was asked of it before: another data directory may have queued it too."""
        kept, entries = self._state.readings.get(session), self._state.by_session.get(session, ())
        watches = [*(kept.watches if kept else ()), *(w for e in entries for w in e.watches)]
        data_dirs = {*(kept.data_dirs if kept else ()), *(entry.data_dir for entry in entries)}
        unique = list({watch.key: watch for watch in watches}.values())
        return Target(
            session, transcript, files.stamps(transcript), unique, sorted(data_dirs - {""})
        )

    def _is_due(self, target: Target, words: bool = False) -> bool:
        kept = self._state.readings.get(target.session)
        lacks = words and kept is not None and kept.lacks_words
        return lacks or not is_current(kept, target, self._state.catalog.watches)

    def _had_trouble(self, session: str) -> bool:
        kept = self._state.readings.get(session)
        return kept is None or bool(kept.unreadable or self._state.transcripts[session].trouble)

    def _read(
        self, targets: list[Target], options: Options, words: bool = False
    ) -> Iterator[Progress]:
        if not targets:
            return
        yield Progress(0, len(targets))
        with self._lock:
            catalog = self._state.catalog
            surveyor = Surveyor(catalog.config, catalog.verdicts(), options, set(self._visited))
        with closing(cores.surveys(surveyor, targets)) as results:
            for read, (target, survey) in enumerate(results, 1):
                options.pause()
                if isinstance(survey, str):
                    self._failed(target.session, TranscriptState(trouble=survey))
                else:
                    with self._lock:
                        self._keep(target, survey, words or bool(self._visited))
                        self._found(target)
                yield Progress(read, len(targets))

    def _keep(self, target: Target, survey: Survey, in_full: bool) -> None:
        state = self._state
        kept = state.readings.get(target.session)
        if kept and kept.stamps != target.stamps and kept.stamps == files.stamps(target.transcript):
            return  # it grew, and another thread has read that meanwhile
        if not (in_full or self._is_due(target)):
            return  # another thread was quicker, and may have read the prose as well
        try:
            stored, full = state.index.keep(target, survey)
        except StoreFault as fault:
            state.fault = f"evidence is not being kept: {fault}"
            stored = full = state.index.unkept(target, survey, kept)
        state.learn(full if in_full else stored)

    def _found(self, target: Target) -> None:
        kept = self._state.readings.get(target.session)
        days = self._retention_days(kept.cwd if kept and target.watches else "")
        expires = target.stamps[""][1] / 1e9 + days * 86400
        with self._lock:
            self._state.note(target.session, TranscriptState(expires=expires))

    def _failed(self, session: str, transcript: TranscriptState) -> None:
        with self._lock:
            self._state.note(session, transcript)
            self._redo(session)

    def _redo(self, session: str) -> None:
        kept = self._state.readings.get(session)
        if kept and kept.rules < RULES:
            self._state.learn(self._state.index.redo(kept))

    def _redo_the_rest(self, read: set[str]) -> None:
        """What no transcript is left of, and the skills' texts."""
        with self._lock:
            for session in self._state.readings.keys() - read:
                self._redo(session)
            with suppress(StoreFault):
                self._state.index.versions.mask_again()
                self._state.db.forget_overwritten_text()
