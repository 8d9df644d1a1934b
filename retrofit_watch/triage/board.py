"""The state of triage at one moment: every entry and pattern, with what is open in each.

It never changes once it is built, so one thread can draw it while another builds the next.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import cached_property

from retrofit_watch.queue import QueueListing, metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import Card, CardKind, by_event
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import KIT
from retrofit_watch.skills.watch import Watch
from retrofit_watch.triage import unqueued
from retrofit_watch.triage.index.transcripts import TranscriptState
from retrofit_watch.triage.patterns import ranking
from retrofit_watch.triage.patterns.by_skill import PatternsBySkill
from retrofit_watch.triage.patterns.pattern import Pattern, Status
from retrofit_watch.triage.patterns.ranking import Rank
from retrofit_watch.triage.phases import Phases
from retrofit_watch.triage.store.documents import Decision, FinishedEntry, RecordId


@dataclass(eq=False)
class EntryState:
    """An entry, and what is known of it so far."""

    entry: Entry
    session: Session | None = None
    transcript: TranscriptState | None = None
    cards: Sequence[Card] = ()
    open: Sequence[Card] = ()  # not far, muted, decided or passed over; the best first
    rank: Rank = Rank.NEAR
    also: Sequence[Watch] = ()  # that failed in its session, and that no entry names

    @property
    def watches(self) -> list[Watch]:
        """Those whose cards it shows."""
        return [*self.entry.watches, *self.also]

    @property
    def is_read(self) -> bool:
        return bool(self.session or self.transcript)

    @property
    def is_reviewed(self) -> bool:
        return self.session is not None and self.session.is_reviewed

    @property
    def is_gone(self) -> bool:
        return bool(self.transcript and self.transcript.gone)

    @property
    def is_partly_unread(self) -> bool:
        """What could not be read is not known to be noise."""
        if self.transcript and self.transcript.trouble:
            return True
        if self.session is None:
            return self.transcript is None
        return bool(self.session.unreadable or (self.session.skipped_lines and not self.cards))

    @property
    def lacks_prose(self) -> bool:
        """Whether its best card is a sentence of the assistant's, which the store does not keep."""
        is_narrated = any(each.kind is CardKind.NARRATION for each in self.open[:1])
        return is_narrated and self.session is not None and self.session.lacks_prose


@dataclass(eq=False)
class Board:
    listing: QueueListing
    by_session: Mapping[str, list[Entry]]
    data_dirs: list[str]
    live_retros: list[metrics.RetroMetric]
    sessions: Mapping[str, Session]
    transcripts: Mapping[str, TranscriptState]
    decisions: Mapping[str, Decision]
    finishings: Mapping[str, FinishedEntry]  # by entry
    watches: Mapping[str, Watch]  # by skill
    by_skill: InitVar[PatternsBySkill]

    def __post_init__(self, by_skill: PatternsBySkill) -> None:
        self.cards: dict[Skill, list[Card]] = defaultdict(list)
        asked: dict[Skill, list[Card]] = defaultdict(list)
        for session in self.sessions.values():
            for card in session.cards:
                self.cards[card.skill].append(card)
            for card in session.requests:
                asked[card.skill].append(card)
        self.runs = _runs_by_skill(self.sessions.values())
        self.kit_runs: dict[str, list[Run]] = {}  # by the kit, with its commands' and agents'
        for skill, runs in self.runs.items():
            if skill.owning_kit:
                self.kit_runs.setdefault(skill.owning_kit, []).extend(runs)
        kit_cards = {e.owning_kit: cards for e, cards in self.cards.items() if e.kind == KIT}
        self.phases = Phases(self.sessions, self.by_session)
        self.decisions_on = self._decisions_by_record()
        self.patterns = {
            pattern.id: pattern
            for skill in {**self.cards, **asked}
            for pattern in by_skill.of(
                skill,
                self.runs.get(skill, ()),
                self.cards[skill],
                asked[skill],
                self.decisions_on,
                self.sessions,
                self.kit_runs.get(skill.owning_kit, ()),
                kit_cards.get(skill.kit, ()),
            )
        }
        self.pattern_of = {card: each for each in self.patterns.values() for card in each.cards}
        self._entry_states: dict[object, EntryState] = {}
        self._unqueued: dict[str, EntryState] = {}
        self._unnamed: dict[str, list[Watch]] = {}  # by session
        self.pending = {entry.id: self.state_of_entry(entry) for entry in self.listing.pending}

    @cached_property
    def finished(self) -> dict[str, EntryState]:
        return {entry.id: self.state_of_entry(entry) for entry in self.listing.finished}

    @cached_property
    def open_in(self) -> Mapping[Pattern, list[str]]:
        """The pending entries in which each pattern is open."""
        found: dict[Pattern, list[str]] = {pattern: [] for pattern in self.patterns.values()}
        for entry_state in self.pending.values():
            for pattern in {self.pattern_of[card] for card in entry_state.open}:
                found[pattern].append(entry_state.entry.id)
        return found

    @cached_property
    def ranked_patterns(self) -> list[Pattern]:
        return sorted(self.patterns.values(), key=lambda each: (ranking.of_pattern(each), each.id))

    def ranked_entries(self, newest_first: bool = False) -> list[EntryState]:
        def order(entry_state: EntryState) -> tuple[int, int]:
            status = self.status_of(entry_state.open[0]) if entry_state.open else Status.NEW
            return entry_state.rank, ranking.urgency(status)

        entry_states = sorted(self.pending.values(), key=lambda entry_state: entry_state.entry.ts)[
            ::-1
        ]
        return entry_states if newest_first else sorted(entry_states, key=order)

    def entry_state(self, entry_id: str) -> EntryState | None:
        return self.pending.get(entry_id) or self.finished.get(entry_id)

    def state_of_entry(self, entry: Entry) -> EntryState:
        """Entries of one session and the same skills have all else in common."""
        id_, session = entry.session, self.sessions.get(entry.session)
        if session is None or session.is_outline:
            return self._ranked(EntryState(entry, None, self.transcripts.get(id_)))
        watches, also = entry.watches, self._also_shown_by(entry, session)
        alike = id_, *(each.key for each in watches), None, *(each.key for each in also)
        if alike not in self._entry_states:
            cards = session.cards_of([*watches, *also])
            if session.job.retry_of in self.sessions:  # the first try has what it copied
                cards = [each for each in cards if not each.is_copy] or cards
            open_ = self.best_first(filter(self._is_open, (each[0] for each in by_event(cards))))
            entry_state = EntryState(
                entry, session, self.transcripts.get(id_), cards, open_, also=also
            )
            self._entry_states[alike] = self._ranked(entry_state)
        entry_state = self._entry_states[alike]
        return entry_state if entry_state.entry is entry else replace(entry_state, entry=entry)

    def entry_state_of_card(self, card: Card) -> EntryState:
        """The entry that has it, a pending one by choice. With none, one that is in no queue."""
        for entry in self.by_session.get(card.session, ()):
            entry_state = self.pending.get(entry.id) or self.finished[entry.id]
            # The second test is for a namesake's.
            if card.belongs_to(entry_state.watches) and card.skill in {
                e.skill for e in entry_state.cards
            }:
                return entry_state
        if card.session not in self._unqueued:
            session = self.sessions[card.session]
            cards = session.cards + session.requests
            skills = dict.fromkeys(each.skill for each in cards)
            record = {
                "id": f"{session.id}:0",
                "ts": max(each.at for each in cards),
                "transcript": session.transcript,
                "session": session.id,
                "cwd": "" if session.origin else session.cwd,
                "imported_from": session.origin,
                "skills": [self.watch_for(each).as_json() for each in skills],
            }
            self._unqueued[card.session] = self.state_of_entry(Entry(record))
        return self._unqueued[card.session]

    def watch_for(self, skill: Skill) -> Watch:
        return self.watches.get(skill.id) or skill.as_watch

    def wants_a_decision(self, pattern: Pattern) -> bool:
        """It is open in a pending entry, or is notable and news since any decision."""
        is_news = pattern.skill.id in self.watches and pattern.status.is_news
        return (is_news and pattern.is_notable) or bool(self.open_in[pattern])

    def is_dealt_with(self, entry_state: EntryState) -> bool:
        """Tell whether all that is open in an entry is filed, or is mended and seen to hold."""
        statuses = {self.pattern_of[each].status for each in entry_state.open}
        is_at_rest = bool(statuses) and statuses <= {Status.HOLDING, Status.FILED}
        return is_at_rest and not entry_state.is_partly_unread

    def status_of(self, card: Card) -> Status:
        """Its pattern's, except that what happened before the mend did not come back."""
        pattern = self.pattern_of[card]
        is_earlier = pattern.status is Status.CAME_BACK and card.at < pattern.returns[0].at
        return Status.MENDED if is_earlier else pattern.status

    def is_noise(self, card: Card) -> bool:
        return card.is_far or self.sessions[card.session].has_passed_over(card)

    def best_first(self, cards: Iterable[Card]) -> list[Card]:
        return sorted(cards, key=lambda e: (ranking.rank_of(e, self.status_of(e)), e.thinness))

    def _also_shown_by(self, entry: Entry, session: Session) -> list[Watch]:
        """List what `scan` would queue, had the session no entry. A finished one gains nothing."""
        if entry.done_ts:
            noted, own = self.finishings.get(entry.id), {each.key for each in entry.watches}
            return [each for each in noted.watches if each.key not in own] if noted else []
        if session.id not in self._unnamed:
            entries = self.by_session.get(session.id, ())
            named = {each.arg for each in session.watches}  # in other data directories too
            named.update(watch.arg for each in entries for watch in each.watches)
            worthy = unqueued.worth_an_entry(session, self.watches) if entries else []
            self._unnamed[session.id] = [e.watch for e in worthy if e.watch.arg not in named]
        return self._unnamed[session.id]

    def _ranked(self, entry_state: EntryState) -> EntryState:
        if entry_state.open:
            entry_state.rank = ranking.rank_of(
                entry_state.open[0], self.status_of(entry_state.open[0])
            )
        elif not entry_state.is_partly_unread:
            entry_state.rank = Rank.FAR if entry_state.cards else Rank.NO_EVIDENCE
        return entry_state

    def _is_open(self, card: Card) -> bool:
        is_decided = any(each.is_verdict for each in self.decisions_on.get(card.record, ()))
        return not (self.is_noise(card) or is_decided or self.pattern_of[card].mutes)

    def _decisions_by_record(self) -> dict[str, list[Decision]]:
        """The verdict on an entry is one on each of its cards that had none."""
        found = defaultdict(list)
        for decision in self.decisions.values():
            for record in {record.id for record in decision.records}:
                found[record].append(decision)
        decided = {id_ for id_, listed in found.items() if any(e.is_verdict for e in listed)}
        read = [each for each in self.finishings.values() if each.session in self.sessions]
        for each in sorted(read, key=lambda each: each.at):
            session = self.sessions[each.session]
            for card in session.cards_of(each.watches) if each.until is not None else ():
                is_open = not (card.record in decided or card.is_far)
                if is_open and max(card.at, card.found_at) <= (each.until or 0):
                    records = frozenset([RecordId(card.session, card.record)])
                    verdict = Decision(f"entry {each.entry}", each.act, each.at, card.at, records)
                    found[card.record].append(replace(verdict, outcome=each.outcome))
                    decided.add(card.record)
        return dict(found)


def _runs_by_skill(sessions: Iterable[Session]) -> dict[Skill, list[Run]]:
    """The oldest first. A fork that does not say what it copied has the same load and steps."""
    found: dict[Skill, dict[object, Run]] = defaultdict(dict)
    every = (run for session in sessions for run in session.runs)
    for run in sorted(every, key=lambda each: (each.at, each.session)):
        same = run.record or run.session, run.source, run.version, run.passages, run.is_failing
        first = found[run.skill].setdefault(same, run)
        if run.cost.size > first.cost.size:  # the fork went on
            found[run.skill][same] = run
    return {skill: list(runs.values()) for skill, runs in found.items()}
