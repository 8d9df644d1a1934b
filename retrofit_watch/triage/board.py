"""Holds the state of triage at one moment: every entry and pattern, with what is open in each.

A board never changes once it is built, so one thread can draw it while another builds the next.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import cached_property

from retrofit_watch.queue import QueueListing, metrics
from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.card import Card, group_by_event
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import KIT
from retrofit_watch.skills.watch import Watch
from retrofit_watch.triage import passed_over_by_review, sessions_to_queue
from retrofit_watch.triage.index.transcripts import TranscriptState
from retrofit_watch.triage.patterns import ranking
from retrofit_watch.triage.patterns.by_skill import PatternsBySkill
from retrofit_watch.triage.patterns.pattern import Pattern, Status
from retrofit_watch.triage.patterns.ranking import Tier
from retrofit_watch.triage.phases_and_missions import Phases
from retrofit_watch.triage.store.documents import Decision, FinishedEntry, RecordId

Place = tuple[Tier, tuple[int, ...]]  # a key that sorts the likeliest lesson first


@dataclass(eq=False)
class EntryState:
    """A queue entry, with what is known so far of its session and its cards."""

    entry: Entry
    session: Session | None = None
    transcript: TranscriptState | None = None
    cards: Sequence[Card] = ()
    open: Sequence[Card] = ()  # the cards not far, muted, decided or passed over; the best first
    also: Sequence[Watch] = ()  # other skills that failed in its session, and that no entry names

    @property
    def watches(self) -> list[Watch]:
        """The watched skills whose cards the entry shows."""
        return [*self.entry.watches, *self.also]

    @property
    def is_read(self) -> bool:
        """Whether the entry's transcript has been read, or has at least been looked for."""
        return bool(self.session or self.transcript)

    @property
    def is_hopeless(self) -> bool:
        """Whether the whole session was read, and has nothing open that could hold a lesson."""
        return not (self.open or self.is_partly_unread)

    @property
    def is_reviewed(self) -> bool:
        return self.session is not None and self.session.is_reviewed

    @property
    def is_gone(self) -> bool:
        """Whether the entry's transcript no longer exists."""
        return bool(self.transcript and self.transcript.gone)

    @property
    def is_partly_unread(self) -> bool:
        """Whether some of the session has not been read, so that it is not known to be noise."""
        if self.transcript and self.transcript.trouble:
            return True
        if self.session is None:
            return self.transcript is None
        return bool(self.session.unreadable or (self.session.skipped_lines and not self.cards))


@dataclass(eq=False)
class Board:
    """A snapshot of the queue's entries and of the skills' cards, runs and patterns."""

    listing: QueueListing
    by_session: Mapping[str, list[Entry]]  # the entries, by session id
    data_dirs: list[str]
    live_retros: list[metrics.RetroMetric]
    sessions: Mapping[str, Session]
    transcripts: Mapping[str, TranscriptState]
    decisions: Mapping[str, Decision]
    finishings: Mapping[str, FinishedEntry]  # the store's notes of finished entries, by entry id
    watches: Mapping[str, Watch]  # the watched skills, by skill id
    by_skill: InitVar[PatternsBySkill]

    def __post_init__(self, by_skill: PatternsBySkill) -> None:
        self.sessions_as_read = self.sessions
        self.sessions = passed_over_by_review.loosen_ties(self.sessions)
        self.cards: dict[Skill, list[Card]] = defaultdict(list)
        requests: dict[Skill, list[Card]] = defaultdict(list)
        for session in self.sessions.values():
            for card in session.cards:
                self.cards[card.skill].append(card)
            for card in session.requests:
                requests[card.skill].append(card)
        self.runs = _group_runs_by_skill(self.sessions.values())
        # Each kit's runs, with those of its commands and agents.
        self.kit_runs: dict[str, list[Run]] = {}
        for skill, runs in self.runs.items():
            if skill.owning_kit:
                self.kit_runs.setdefault(skill.owning_kit, []).extend(runs)
        kit_cards = {
            skill.owning_kit: cards for skill, cards in self.cards.items() if skill.kind == KIT
        }
        self.phases = Phases(self.sessions, self.by_session)
        self.decisions_on = self._group_decisions_by_record()

        self.patterns: dict[str, Pattern] = {}
        self.pattern_of: dict[Card, Pattern] = {}
        bare_runs = _group_bare_runs(self.sessions.values())
        of_repos: dict[tuple[str, str], Pattern] = {}  # by the session and the record of each card
        # The repos come first, since their patterns take failures over from the skills.
        skills = dict.fromkeys([*self.cards, *requests])
        for skill in sorted(skills, key=lambda skill: not skill.is_instructions):
            if of_repos and not skill.is_instructions:
                self._hand_over_cards(skill, of_repos)
            patterns = by_skill.get_patterns(
                skill,
                self.runs.get(skill) or bare_runs.get(skill, ()),
                self.cards[skill],
                requests[skill],
                self.decisions_on,
                self.sessions,
                self.kit_runs.get(skill.owning_kit, ()),
                kit_cards.get(skill.kit, ()),
            )
            for pattern in patterns:
                self.patterns[pattern.id] = pattern
                self.pattern_of.update(dict.fromkeys(pattern.cards, pattern))
            if skill.is_instructions:
                self._list_instructions(skill, patterns, bare_runs.get(skill, []))
                for card in self.cards[skill]:
                    of_repos[card.session, card.record] = self.pattern_of[card]

        self._shared_states: dict[object, EntryState] = {}  # by session and skills
        self._unqueued_states: dict[str, EntryState] = {}  # by session id
        self._extra_watches: dict[str, list[Watch]] = {}  # by session id
        self.pending = {entry.id: self.state_of_entry(entry) for entry in self.listing.pending}

    def _hand_over_cards(self, skill: Skill, of_repos: Mapping[tuple[str, str], Pattern]) -> None:
        """Move to the repo's patterns the failures that only happened during a skill."""
        remaining = []
        for card in self.cards[skill]:
            pattern = of_repos.get((card.session, card.record))
            if pattern and not (card.is_tied or card.is_finding):
                self.pattern_of[card] = pattern
            else:
                remaining.append(card)
        self.cards[skill] = remaining

    def _list_instructions(self, skill: Skill, patterns: list[Pattern], bare: list[Run]) -> None:
        """Narrow a repo's cards and failing runs from all its candidates to those of its patterns.

        A repo with no instruction file gets runs, and so a row, only once it has a pattern.
        """
        self.cards[skill] = [card for card in self.cards[skill] if card in self.pattern_of]
        failing = {card.session for card in self.cards[skill] if card.is_tied}
        if runs := self.runs.get(skill) or (bare if patterns else []):
            self.runs[skill] = [
                replace(run, is_failing=False)
                if run.is_failing and run.session not in failing
                else run
                for run in runs
            ]

    @property
    def is_partly_unread(self) -> bool:
        """Whether any transcript, or any subagent's file, could not be read."""
        if any(transcript.trouble for transcript in self.transcripts.values()):
            return True
        return any(each.unreadable or each.is_provisional for each in self.sessions.values())

    @cached_property
    def finished(self) -> dict[str, EntryState]:
        """The state of each finished entry, by its id."""
        return {entry.id: self.state_of_entry(entry) for entry in self.listing.finished}

    @cached_property
    def open_in(self) -> Mapping[Pattern, list[str]]:
        """The ids of the pending entries in which each pattern is open."""
        entry_ids: dict[Pattern, list[str]] = {pattern: [] for pattern in self.patterns.values()}
        for entry_state in self.pending.values():
            for pattern in {self.pattern_of[card] for card in entry_state.open}:
                entry_ids[pattern].append(entry_state.entry.id)
        return entry_ids

    @cached_property
    def ranked_patterns(self) -> list[Pattern]:
        """Every pattern, the likeliest lesson first."""
        return sorted(self.patterns.values(), key=ranking.sort_key)

    @cached_property
    def _places(self) -> dict[Pattern, Place]:
        return {
            pattern: (ranking.tier_of(pattern), ranking.evidence_key(pattern))
            for pattern in self.patterns.values()
        }

    def _place_of(self, card: Card) -> Place:
        """Return where a card ranks: with its pattern, unless it predates the pattern's return."""
        tier, evidence = self._places[self.pattern_of[card]]
        if tier is Tier.CAME_BACK and self.status_of(card) is Status.MENDED:
            tier = Tier.AT_REST
        return tier, evidence

    def ranked_entries(self, newest_first: bool = False) -> list[EntryState]:
        """List the pending entries, the likeliest lesson first, or else the newest first."""

        def sort_key(entry_state: EntryState) -> Place:
            if entry_state.open:
                return self._place_of(entry_state.open[0])
            if entry_state.is_partly_unread:
                return Tier.AT_REST, ()  # just above those that are known to need no decision
            return Tier.NOISE, (not entry_state.cards,)

        entry_states = sorted(self.pending.values(), key=lambda entry_state: entry_state.entry.ts)
        entry_states.reverse()
        return entry_states if newest_first else sorted(entry_states, key=sort_key)

    def entry_state(self, entry_id: str) -> EntryState | None:
        """Look up a pending or finished entry by its id."""
        return self.pending.get(entry_id) or self.finished.get(entry_id)

    def state_of_entry(self, entry: Entry) -> EntryState:
        """Work out an entry's cards, and which of them are open."""
        session = self.sessions.get(entry.session)
        transcript = self.transcripts.get(entry.session)
        if session is None:
            return EntryState(entry, None, transcript)

        # Entries of one session and the same skills have all else in common.
        watches = entry.watches
        extra_watches = self._find_extra_watches(entry, session)
        key = (
            entry.session,
            tuple(watch.key for watch in watches),
            tuple(watch.key for watch in extra_watches),
        )
        if key not in self._shared_states:
            cards = session.cards_of([*watches, *extra_watches])
            cards = [card for card in cards if card in self.pattern_of]  # less the mere candidates
            if session.job.retry_of in self.sessions:
                # The first try already shows the cards that this retry copied from it.
                cards = [card for card in cards if not card.is_copy] or cards
            best_of_events = [event_cards[0] for event_cards in group_by_event(cards)]
            open_cards = self.best_first(card for card in best_of_events if self._is_open(card))
            self._shared_states[key] = EntryState(
                entry, session, transcript, cards, open_cards, also=extra_watches
            )
        entry_state = self._shared_states[key]
        return entry_state if entry_state.entry is entry else replace(entry_state, entry=entry)

    def entry_state_of_card(self, card: Card) -> EntryState:
        """Find the entry that shows a card, preferring a pending one, or else make up an entry."""
        for entry in self.by_session.get(card.session, ()):
            entry_state = self.pending.get(entry.id) or self.finished[entry.id]
            if not card.belongs_to(entry_state.watches):
                continue
            # The entry could be for another skill with the same name.
            if card.skill in {shown.skill for shown in entry_state.cards}:
                return entry_state
        if card.session not in self._unqueued_states:
            entry = self._make_unqueued_entry(self.sessions[card.session])
            self._unqueued_states[card.session] = self.state_of_entry(entry)
        return self._unqueued_states[card.session]

    def watch_for(self, skill: Skill) -> Watch:
        """Return the watch that covers a skill, or make one if the skill is not watched."""
        return self.watches.get(skill.id) or skill.as_watch

    def wants_a_decision(self, pattern: Pattern) -> bool:
        """Tell whether a pattern is open in a pending entry, or is watched, notable and news."""
        is_news = pattern.skill.id in self.watches and pattern.status.is_news
        return (is_news and pattern.is_notable) or bool(self.open_in[pattern])

    def is_dealt_with(self, entry_state: EntryState) -> bool:
        """Tell whether all that is open in an entry is filed, or is mended and seen to hold."""
        statuses = {self.pattern_of[card].status for card in entry_state.open}
        is_at_rest = bool(statuses) and statuses <= {Status.HOLDING, Status.FILED}
        return is_at_rest and not entry_state.is_partly_unread

    def status_of(self, card: Card) -> Status:
        """Return the status of a card's pattern, or `MENDED` if the card predates its return."""
        pattern = self.pattern_of[card]
        is_earlier = pattern.status is Status.CAME_BACK and card.at < pattern.returns[0].at
        return Status.MENDED if is_earlier else pattern.status

    def is_noise(self, card: Card) -> bool:
        """Tell whether a card is far from its skill, or a review read it and made nothing of it."""
        return card.is_far or self.sessions[card.session].has_passed_over(card)

    def best_first(self, cards: Iterable[Card]) -> list[Card]:
        """Sort cards so that the likeliest lesson comes first."""
        return sorted(cards, key=lambda card: (self._place_of(card), card.detail_rank))

    def _make_unqueued_entry(self, session: Session) -> Entry:
        """Make an entry that is in no queue, and that shows all of a session's cards."""
        cards = session.cards + session.requests
        skills = dict.fromkeys(card.skill for card in cards)
        record = {
            "id": f"{session.id}:0",
            "ts": max(card.at for card in cards),
            "transcript": session.transcript,
            "session": session.id,
            "cwd": "" if session.origin else session.cwd,
            "imported_from": session.origin,
            "skills": [self.watch_for(skill).as_json() for skill in skills],
        }
        return Entry(record)

    def _find_extra_watches(self, entry: Entry, session: Session) -> list[Watch]:
        """List the skills that an entry shows although no entry of its session names them.

        They are those that `scan` would queue if the session had no entry. A finished entry keeps
        those that it had when it was finished, and gains no more.
        """
        if entry.done_ts:
            finishing = self.finishings.get(entry.id)
            if finishing is None:
                return []
            entry_keys = {watch.key for watch in entry.watches}
            return [watch for watch in finishing.watches if watch.key not in entry_keys]
        if session.id not in self._extra_watches:
            entries = self.by_session.get(session.id, ())
            # The session's own watches include those of entries in other data directories.
            named = {watch.arg for watch in session.watches}
            named.update(watch.arg for sibling in entries for watch in sibling.watches)
            tallies = (
                sessions_to_queue.find_tallies_to_queue(session, self.watches) if entries else []
            )
            self._extra_watches[session.id] = [
                tally.watch for tally in tallies if tally.watch.arg not in named
            ]
        return self._extra_watches[session.id]

    def _is_open(self, card: Card) -> bool:
        """Tell whether a card still needs a decision: it is not noise, decided or muted."""
        is_decided = any(decision.is_verdict for decision in self.decisions_on.get(card.record, ()))
        return not (self.is_noise(card) or is_decided or self.pattern_of[card].mutes)

    def _group_decisions_by_record(self) -> dict[str, list[Decision]]:
        """Map each record's id to the decisions on it.

        The verdict on an entry counts as a verdict on each of its cards that had none.
        """
        by_record = defaultdict(list)
        decided_records = set()
        for decision in self.decisions.values():
            for record_id in {record.id for record in decision.records}:
                by_record[record_id].append(decision)
                if decision.is_verdict:
                    decided_records.add(record_id)

        for finishing in sorted(self.finishings.values(), key=lambda finishing: finishing.at):
            if finishing.until is None or finishing.session not in self.sessions:
                continue
            for card in self.sessions[finishing.session].cards_of(finishing.watches):
                is_open = not (card.record in decided_records or card.is_far)
                if is_open and max(card.at, card.found_at) <= finishing.until:
                    verdict = Decision(
                        id=f"entry {finishing.entry}",
                        act=finishing.act,
                        at=finishing.at,
                        last_seen=card.at,
                        records=frozenset([RecordId(card.session, card.record)]),
                        outcome=finishing.outcome,
                    )
                    by_record[card.record].append(verdict)
                    decided_records.add(card.record)
        return dict(by_record)


def _group_bare_runs(sessions: Iterable[Session]) -> dict[Skill, list[Run]]:
    """Group by repo the runs of sessions that recorded no instructions, the oldest first."""
    runs = [session.bare_run for session in sessions if session.bare_run]
    by_skill: dict[Skill, list[Run]] = {}
    for run in sorted(runs, key=lambda run: (run.at, run.session)):
        by_skill.setdefault(run.skill, []).append(run)
    return by_skill


def _group_runs_by_skill(sessions: Iterable[Session]) -> dict[Skill, list[Run]]:
    """Group the sessions' runs by skill, the oldest first, counting a forked run only once."""
    by_skill: dict[Skill, dict[object, Run]] = defaultdict(dict)
    all_runs = (run for session in sessions for run in session.runs)
    for run in sorted(all_runs, key=lambda run: (run.at, run.session)):
        # A fork that does not say what it copied has the same load and the same steps.
        key = run.record or run.session, run.source, run.version, run.passages, run.is_failing
        kept = by_skill[run.skill].setdefault(key, run)
        if run.cost.size > kept.cost.size:  # The fork went further, so it stands for both.
            by_skill[run.skill][key] = run
    return {skill: list(runs.values()) for skill, runs in by_skill.items()}
