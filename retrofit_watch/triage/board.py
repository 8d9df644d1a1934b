"""The state of triage at one moment: every entry and pattern, with what is open in each.

It is worked out from the queue, the readings and the decisions, and never changes afterwards, so
one thread can draw it while another builds the next.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass
from functools import cached_property

from retrofit_watch.evidence.model import Evidence, Kind, Relevance
from retrofit_watch.queue import Listing, metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.watch import Watch
from retrofit_watch.triage import patterns, ranking
from retrofit_watch.triage.index import session_of
from retrofit_watch.triage.model import (
    Decided,
    Decision,
    Finished,
    Reading,
    Role,
    Run,
    Sighting,
    Status,
    TranscriptState,
)
from retrofit_watch.triage.past import Past
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.ranking import Rank
from retrofit_watch.triage.status import Judge


@dataclass(eq=False)
class Case:
    """An entry, and what is known of it so far."""

    entry: Entry
    reading: Reading | None = None
    transcript: TranscriptState | None = None
    sightings: Sequence[Sighting] = ()
    open: Sequence[Sighting] = ()  # neither far, nor muted, nor decided; the best first
    rank: Rank = Rank.NEAR

    @property
    def is_read(self) -> bool:
        return bool(self.reading or self.transcript)

    @property
    def is_gone(self) -> bool:
        return bool(self.transcript and self.transcript.gone)

    @property
    def is_partly_unread(self) -> bool:
        """What could not be read is not known to be noise."""
        if self.transcript and self.transcript.trouble:
            return True
        if self.reading is None:
            return self.transcript is None
        return bool(self.reading.unreadable or (self.reading.skipped_lines and not self.sightings))

    @property
    def is_short_of_words(self) -> bool:
        """Whether its best card is a sentence of the assistant's, which the store does not keep."""
        is_narrated = any(each.point.kind is Kind.NARRATION for each in self.open[:1])
        return is_narrated and self.reading is not None and self.reading.lacks_words

    @property
    def evidence(self) -> Evidence | None:
        if self.reading is None:
            return None
        read, points = self.reading, [sighting.point for sighting in self.sightings]
        return Evidence(
            read.transcript, points, read.skipped_lines, read.unreadable, read.branch, read.job
        )


@dataclass(eq=False)
class Board:
    listing: Listing
    by_session: Mapping[str, list[Entry]]
    data_dirs: list[str]
    live_retros: list[metrics.Retro]
    readings: Mapping[str, Reading]
    decided: Decided
    transcripts: Mapping[str, TranscriptState]
    watches: Mapping[str, Watch]  # by skill
    past: InitVar[Past | None]  # None before the store is read

    def __post_init__(self, past: Past | None) -> None:
        sightings = (each for reading in self.readings.values() for each in reading.sightings)
        self.patterns = {
            each.id: each for each in (patterns.group(sightings, past) if past else ())
        }
        self.pattern_of = {each: p for p in self.patterns.values() for each in p.sightings}
        self.decisions_on = self._decisions_by_record()
        self.closed = {
            record
            for record, decisions in self.decisions_on.items()
            if any(each.settles for each in decisions)
        }
        if past:
            self._judge_patterns(past)
        self._unqueued: dict[str, Case] = {}
        self.pending = {entry.id: self.case_for(entry) for entry in self.listing.pending}
        for case in self.pending.values():
            for pattern in dict.fromkeys(self.pattern_of[sighting] for sighting in case.open):
                pattern.pending.append(case.entry.id)

    @cached_property
    def finished(self) -> dict[str, Case]:
        return {entry.id: self.case_for(entry) for entry in self.listing.finished}

    def case(self, entry_id: str) -> Case | None:
        return self.pending.get(entry_id) or self.finished.get(entry_id)

    def case_for(self, entry: Entry) -> Case:
        session = session_of(entry)
        case = Case(entry, self.readings.get(session), self.transcripts.get(session))
        if case.reading:
            watches = entry.watches
            case.sightings = [each for each in case.reading.sightings if each.belongs_to(watches)]
            case.open = self.best_first(filter(self._is_open, case.sightings))
        if case.open:
            case.rank = ranking.rank_of(case.open[0].point, self.status_of(case.open[0]))
        elif not case.is_partly_unread:
            case.rank = Rank.FAR if case.sightings else Rank.NO_EVIDENCE
        return case

    def was_looked_for(self, entry: Entry) -> bool:
        return session_of(entry) in self.transcripts

    def case_of(self, sighting: Sighting) -> Case:
        """The entry that has it, a pending one by choice. With none, one that is in no queue."""
        for entry in self.by_session.get(sighting.session, ()):
            if sighting.belongs_to(entry.watches):
                return self.pending.get(entry.id) or self.finished[entry.id]
        if sighting.session not in self._unqueued:
            reading = self.readings[sighting.session]
            record = {
                "id": f"{reading.session}:0",
                "ts": max(each.point.at for each in reading.sightings),
                "transcript": reading.transcript,
                "session": reading.session,
                "cwd": "" if reading.origin else reading.cwd,
                "imported_from": reading.origin,
                "skills": list(
                    {
                        each.skill: self.watch_for(each.skill).as_json()
                        for each in reading.sightings
                    }.values()
                ),
            }
            self._unqueued[sighting.session] = self.case_for(Entry(record))
        return self._unqueued[sighting.session]

    def watch_for(self, skill: Skill) -> Watch:
        return self.watches.get(skill.id) or skill.as_watch

    def is_holding(self, case: Case) -> bool:
        """Whether all that is open in an entry has been mended, and seen to hold."""
        statuses = {self.pattern_of[each].status for each in case.open}
        return statuses == {Status.HOLDING} and not case.is_partly_unread

    @cached_property
    def runs(self) -> dict[Skill, list[Run]]:
        """The oldest first. A fork that does not say what it copied has the same load and steps."""
        found: dict[Skill, dict[object, Run]] = defaultdict(dict)
        every = (run for reading in self.readings.values() for run in reading.runs)
        for run in sorted(every, key=lambda each: (each.at, each.session)):
            same = run.record or run.session, run.source, run.version, run.passages, run.is_failing
            found[run.skill].setdefault(same, run)
        return {skill: list(runs.values()) for skill, runs in found.items()}

    def status_of(self, sighting: Sighting) -> Status:
        """Its pattern's, except that what happened before the mend did not come back."""
        pattern = self.pattern_of[sighting]
        if pattern.status is Status.CAME_BACK and sighting.point.at < pattern.returns[0].point.at:
            return Status.MENDED
        return pattern.status

    @cached_property
    def ranked_patterns(self) -> list[Pattern]:
        def order(each: Pattern) -> tuple[float, ...]:
            return ranking.of_pattern(
                each.example.point, each.status, len(each.sessions), each.last_seen
            )

        return sorted(self.patterns.values(), key=order)

    def best_first(self, sightings: Iterable[Sighting]) -> list[Sighting]:
        return sorted(sightings, key=lambda each: ranking.merit(each.point, self.status_of(each)))

    def ranked_cases(self, newest_first: bool = False) -> list[Case]:
        cases = sorted(self.pending.values(), key=lambda case: case.entry.ts)[::-1]

        def order(case: Case) -> tuple[int, int]:
            status = self.status_of(case.open[0]) if case.open else Status.NEW
            return case.rank, ranking.urgency(status)

        return cases if newest_first else sorted(cases, key=order)

    def _decisions_by_record(self) -> dict[str, list[Decision]]:
        found = defaultdict(list)
        for decision in self.decided.decisions.values():
            for record in {record.id for record in decision.records}:
                found[record].append(decision)
        read = [each for each in self.decided.finished.values() if each.session in self.readings]
        for finished in sorted(read, key=lambda each: each.at):
            if finished.until is not None:
                for sighting in self._decided_with(finished, finished.until):
                    decisions = found[sighting.point.record]
                    if not any(each.settles for each in decisions):
                        decisions.append(_verdict_of(finished, sighting))
        return dict(found)

    def _decided_with(self, finished: Finished, until: float) -> list[Sighting]:
        return [
            each
            for each in self.readings[finished.session].sightings
            if each.point.at <= until
            and each.point.relevance is not Relevance.FAR
            and each.belongs_to(finished.watches)
        ]

    def _judge_patterns(self, past: Past) -> None:
        judges: dict[Skill, Judge] = {}
        for pattern in self.patterns.values():
            records = (sighting.point.record for sighting in pattern.sightings)
            found = {each.id: each for r in records for each in self.decisions_on.get(r, ())}
            decisions = sorted(found.values(), key=lambda each: each.at)
            pattern.verdicts, pattern.mutes, pattern.notes = (
                [each for each in decisions if each.role is role] for role in Role
            )
            skill = pattern.skill
            pattern.is_watched = skill.id in self.watches
            if skill not in judges:
                judges[skill] = Judge(self.runs.get(skill, ()), self.readings, self.closed, past)
            judges[skill].judge(pattern)

    def _is_open(self, sighting: Sighting) -> bool:
        return not (
            sighting.point.relevance is Relevance.FAR
            or sighting.point.record in self.closed
            or self.pattern_of[sighting].mutes
        )


def _verdict_of(finished: Finished, sighting: Sighting) -> Decision:
    """The verdict on an entry, as a verdict on one of its points."""
    records = frozenset([sighting.record])
    at = sighting.point.at
    return Decision(
        f"entry {finished.entry}", finished.act, finished.at, at, records, finished.outcome
    )
