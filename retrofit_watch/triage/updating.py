"""Brings the store up to date with the entries' transcripts, holding the lock only to write."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from retrofit_watch import Problem
from retrofit_watch.evidence import RULES, collect
from retrofit_watch.evidence.model import Evidence
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import errorlog
from retrofit_watch.transcript import files
from retrofit_watch.triage.board import Case
from retrofit_watch.triage.index import Target, session_of
from retrofit_watch.triage.model import Reading, TranscriptState
from retrofit_watch.triage.state import State
from retrofit_watch.triage.store.database import StoreFault


class Updater:
    def __init__(self, state: State, lock: AbstractContextManager[object]) -> None:
        self._state, self._lock = state, lock
        self._retention = files.retention_days() * 86400

    def run(
        self, entries: Sequence[Entry], options: collect.Options, words: bool
    ) -> Iterator[None]:
        by_session, locator = self._state.by_session, files.Locator()
        was_outdated = any(each.rules < RULES for each in list(self._state.readings.values()))
        for session in dict.fromkeys(map(session_of, entries)):
            options.pause()
            if session in by_session:
                self._look_at(by_session[session], locator, options, words)
                yield
        if was_outdated:
            self._redo_the_rest()

    def in_full(self, entry: Entry, options: collect.Options) -> Evidence:
        session = session_of(entry)
        entries = self._state.by_session.get(session, [entry])
        reading = self._look_at(entries, files.Locator(), options, words=True)
        transcript = self._state.transcripts.get(session, TranscriptState())
        sightings = (
            [each for each in reading.sightings if each.belongs_to(entry.watches)]
            if reading
            else []
        )
        evidence = Case(entry, reading, transcript, sightings).evidence
        if transcript.trouble and evidence and sightings:
            return replace(evidence, unreadable=[*evidence.unreadable, transcript.trouble])
        if transcript.trouble:
            raise Problem(f"cannot read the transcript: {transcript.trouble}")
        if evidence is None or (transcript.gone and not sightings):
            raise Problem(f"the transcript is gone: {entry.transcript or entry.session}")
        return evidence

    def _look_at(
        self, entries: list[Entry], locator: files.Locator, options: collect.Options, words: bool
    ) -> Reading | None:
        state, session = self._state, session_of(entries[0])
        kept = state.readings.get(session)
        found = (locator.locate(entry.transcript, entry.session) for entry in reversed(entries))
        transcript = next(filter(None, found), None)
        if transcript is None:
            with self._lock:
                # With the store out of reach, so are any cards that it has kept.
                state.note(
                    session,
                    TranscriptState(
                        gone=True,
                        trouble=state.db.fault
                        and f"it is gone, and its cards are out of reach: {state.db.fault}",
                    ),
                )
                return self._redone(kept)

        target = Target.of(entries, transcript, kept)
        expires = target.stamps[""][1] / 1e9 + self._retention
        lacks = options.nearby_calls or (words and kept is not None and kept.lacks_words)
        try:
            reading = kept
            if lacks or not target.is_met_by(kept):
                evidence = collect.of_watches(transcript, target.watches, options)
                with self._lock:
                    reading = self._keep(target, evidence, words)
        except Exception as error:  # even a bug costs one session only
            cause = errorlog.describe(error).removeprefix("cannot read the transcript: ")
            with self._lock:
                state.note(session, TranscriptState(trouble=cause))
                return self._redone(kept)
        with self._lock:
            state.note(session, TranscriptState(expires=expires))
        return reading

    def _keep(self, target: Target, evidence: Evidence, words: bool) -> Reading:
        state = self._state
        try:
            stored, full = state.index.keep(target, evidence)
        except StoreFault as fault:
            state.fault = f"evidence is not being kept: {fault}"
            stored = full = state.index.unkept(target, evidence, state.readings.get(target.session))
        state.learn(full if words else stored)
        return full

    def _redone(self, kept: Reading | None) -> Reading | None:
        if kept is None or kept.rules >= RULES:
            return kept
        reading = self._state.index.redo(kept)
        self._state.learn(reading)
        return reading

    def _redo_the_rest(self) -> None:
        """The cards of entries that are in no data directory that is open."""
        with self._lock:
            for session, kept in list(self._state.readings.items()):
                if session not in self._state.by_session:
                    self._redone(kept)
            with suppress(StoreFault):
                self._state.db.forget_overwritten_text()
