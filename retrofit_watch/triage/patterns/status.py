"""Judges a pattern's status: whether it was mended, and what the runs since then show."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs import call_digests
from retrofit_watch.runs.card import Card, CardOrigin, Reason
from retrofit_watch.runs.cost import median_cost
from retrofit_watch.runs.session import Run, Session, costs_by_session
from retrofit_watch.skills.source import Source
from retrofit_watch.triage.patterns import filed_findings, mends
from retrofit_watch.triage.patterns.line_history import LineHistory, TrackedLine
from retrofit_watch.triage.patterns.mends import Mend, MendKind
from retrofit_watch.triage.patterns.pattern import Pattern, RunCount, Status
from retrofit_watch.triage.store.documents import Decision, Edit, EditState

SAME_MOMENT = 2  # the seconds by which a file's or a commit's time can precede its writing
COMMIT_SECONDS = 30  # by which our commit of an edit can follow its writing
RETRO_SECONDS = 3600  # by which an edit in a retro can precede the verdict


class StatusJudge:
    """Works out the status of each of one skill's patterns.

    `kit_runs` are the runs of the skill's kit, with those of all its commands and agents.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        sessions: Mapping[str, Session],
        decisions_on: Mapping[str, Sequence[Decision]],
        history: LineHistory,
        kit_runs: Sequence[Run],
        locate_kit: Callable[[], Source | None],
    ) -> None:
        self._runs = runs
        self._sessions = sessions
        self._decisions_on = decisions_on
        self._history = history
        self._kit_runs = kit_runs
        self._locate_kit = locate_kit
        self._runs_by_load = {(run.session, run.version): run for run in runs}

    def judge(self, pattern: Pattern) -> None:
        """Set the pattern's status, and fill in its filing, its mend and its counts of runs."""
        if pattern.mutes:
            pattern.status = Status.MUTED
            return
        pattern.filing = self._find_filing(pattern)
        self._judge_verdicts_and_mend(pattern)
        if pattern.is_filed:
            pattern.status = Status.FILED

    def _find_filing(self, pattern: Pattern) -> filed_findings.Filing | None:
        """Return the state of the latest finding that was filed for the pattern, if any."""
        findings = [edit for edit in list_applied_edits(pattern) if edit.is_a_finding]
        if not findings:
            return None
        todo_path = ""
        if kit := self._locate_kit():
            todo_path = kit.entry_path
            self._history.depend_on(todo_path)
        return filed_findings.follow(todo_path, findings[-1].mark, findings[-1].applied_at)

    def _judge_verdicts_and_mend(self, pattern: Pattern) -> None:
        """Set the pattern's status by its verdicts, and then by its latest mend if it has one."""
        # A session that ran before the decision, or a fork's copy of one, is no news.
        decided_at = int(pattern.verdicts[-1].at) if pattern.verdicts else 0
        cards = [card for card in pattern.originals if not card.is_copy]
        new_cards = {card for card in cards if card.at >= decided_at and not self._is_decided(card)}
        lessons = [verdict for verdict in pattern.verdicts if verdict.outcome is Outcome.LESSONS]
        if pattern.verdicts:
            pattern.has_undecided_cards = not all(map(self._is_decided, cards))
            # It is also news if it was dismissed as doubtful, and a review then found a lesson.
            tied_at = min((card.found_at for card in pattern.cards if card.is_tied), default=0)
            is_news = bool(new_cards) or (int(tied_at) > decided_at and not lessons)
            pattern.status = Status.SEEN_AGAIN if is_news else Status.DECIDED
        is_a_request = pattern.cards[0].reason is Reason.FOLLOW_UP
        if not (pattern.trail or lessons or pattern.filing or is_a_request):
            return

        mend = self._find_latest_mend(pattern, lessons)
        if mend is None:
            pattern.before_mend = self._count_runs(pattern, self._runs, cards)
            pattern.line_has_changed = self._has_line_changed(pattern)
            return
        returns = [card for card in cards if self._had_mend(card, mend)]
        if not new_cards.issuperset(returns):
            # The pattern came back and was then decided, so this mend no longer counts.
            pattern.before_mend = self._count_runs(pattern, self._runs, cards)
            return

        pattern.mend = mend
        pattern.returns = returns
        witnesses = self._kit_runs if mend.what is MendKind.FINDING else self._runs
        mended_runs = [run for run in witnesses if mend.is_in(run)]
        pattern.since_mend = self._count_runs(pattern, mended_runs, returns, mend)
        runs_before = [run for run in self._runs if run.at <= mend.at and not mend.is_in(run)]
        self._count_runs_before_mend(pattern, mend, runs_before, cards)
        if mend.what is not MendKind.FINDING:
            pattern.typical_before = median_cost(costs_by_session(runs_before))
            pattern.typical_since = median_cost(costs_by_session(mended_runs))
        unmended_cards = new_cards.difference(returns)
        unmended_runs = [self._find_run(card) for card in cards if card in unmended_cards]
        pattern.old_copies = [run for run in dict.fromkeys(unmended_runs) if run.at > mend.at]

        if returns:
            pattern.status = Status.CAME_BACK
        elif pattern.old_copies:
            pattern.status = Status.OLD_COPY
        elif pattern.since_mend.runs:
            pattern.status = Status.HOLDING
        else:
            pattern.status = Status.MENDED

    def _count_runs_before_mend(
        self, pattern: Pattern, mend: Mend, runs_before: list[Run], cards: list[Card]
    ) -> None:
        """Set the pattern's `before_mend` and `passed_before`. Its `returns` must be set first."""
        failures = {card for card in cards if self._find_run(card).at <= mend.at}
        failures.difference_update(pattern.returns)
        pattern.before_mend = self._count_runs(pattern, runs_before, failures)
        last_failure = max((card.at for card in failures), default=mend.at)
        quiet_runs = [run for run in runs_before if run.at > last_failure]
        quiet = self._count_runs(pattern, quiet_runs, (), mend)
        pattern.passed_before = quiet.runs - quiet.failing

    def _has_line_changed(self, pattern: Pattern) -> bool:
        """Tell whether the blamed line is now worded differently from when it last failed."""
        blames = [card.blame for card in self._list_blaming_cards(pattern) if card.blame]
        trail = pattern.trail
        if trail is None:
            return False
        latest_key = trail.today
        if not latest_key and trail.in_version:
            latest_key = list(trail.in_version.values())[-1]
        return bool(latest_key) and latest_key != self._history.key_of(blames[-1])

    def _list_blaming_cards(self, pattern: Pattern) -> list[Card]:
        """List the cards that blame the pattern's own line; only the rules' cards, if any do.

        A rule knows which words failed, and a review does not.
        """
        cards = [
            card
            for card in pattern.cards
            if card.blame and self._history.trail_of(card.blame) is pattern.trail
        ]
        rule_cards = [card for card in cards if not card.is_finding]
        return rule_cards or cards

    def _is_decided(self, card: Card) -> bool:
        """Tell whether a verdict was given on the card's record."""
        return any(decision.is_verdict for decision in self._decisions_on.get(card.record, ()))

    def _find_latest_mend(self, pattern: Pattern, lessons: list[Decision]) -> Mend | None:
        """Find the latest mend of any kind: of a line, a script, the skill, or a filed finding."""
        history = self._history
        candidates = []
        if pattern.trail:
            blaming_cards = self._list_blaming_cards(pattern)
            candidates.append(mends.find_line_mend(pattern.trail, blaming_cards, history))
            card = blaming_cards[-1]
            session = self._sessions[card.session]
            if card.blame and card.is_of_a_command:
                cwd = "" if session.origin else session.cwd
                script_mend = mends.find_script_mend(
                    card.input, card.blame.text, cwd, pattern.first_seen, history
                )
                candidates.append(script_mend)
        if lessons and not pattern.skill.owning_kit:
            last_seen = max(lesson.last_seen for lesson in lessons)
            versions = {card.version for card in pattern.cards if card.at <= last_seen}
            if pattern.skill.is_instructions:
                last_seen = max(last_seen, self._find_start_of_mending(pattern, lessons[0]))
            candidates.append(mends.find_skill_mend(last_seen, versions or {""}, history))
        latest = max((mend for mend in candidates if mend), key=lambda mend: mend.at, default=None)

        # Our own edit may not have been found above, as when git does not track the script.
        edits = [edit for edit in list_applied_edits(pattern) if not edit.is_a_finding]
        if edits and (latest is None or latest.at < edits[-1].applied_at - SAME_MOMENT):
            latest = mends.find_edit_mend(edits[-1], history) or latest
        if pattern.filing and pattern.filing.closed_at > (latest.at if latest else 0):
            return mends.make_closing_mend(pattern.filing, latest)
        return latest

    def _find_start_of_mending(self, pattern: Pattern, verdict: Decision) -> float:
        """Return the time from which a change of a repo's instructions can be this pattern's mend.

        They change often. A change from long before the verdict was for something else, and so was
        our own edit for another pattern.
        """
        other_edits = [
            decision.edit.applied_at + COMMIT_SECONDS
            for decisions in self._decisions_on.values()
            for decision in decisions
            if decision.edit and decision.at <= verdict.at and decision not in pattern.notes
        ]
        return max([verdict.at - RETRO_SECONDS, *other_edits])

    def _had_mend(self, card: Card, mend: Mend) -> bool:
        """Tell whether the mend was already in place for the failure on this card."""
        if mend.what is MendKind.FINDING:
            # A kit's program is read at each call, however old the session is.
            return card.at >= mend.at
        if mend.keys and card.blame and not card.is_finding:
            return self._history.key_of(card.blame) in mend.keys
        return mend.is_in(self._find_run(card))

    def _find_run(self, card: Card) -> Run:
        """Return the run that a card came from, or a stand-in if that run is not known."""
        stand_in = Run(card.session, card.skill, card.owner, card.at, "", card.version)
        return self._runs_by_load.setdefault((card.session, card.version), stand_in)

    def _count_runs(
        self,
        pattern: Pattern,
        runs: Sequence[Run],
        failures: Iterable[Card],
        mend: Mend | None = None,
    ) -> RunCount:
        """Count the sessions that reached the pattern's step, and how many of them failed there.

        With a `mend`, a session counts only if the step was seen to pass or to fail. If the
        pattern has no step, every session counts.
        """
        failing = {card.session for card in failures if card.session}
        reached = self._find_reviewed_sessions(pattern, runs, mend) if pattern.finding else set()
        if CardOrigin.RULES not in pattern.found_by:
            # No rule would see this pattern fail, so only the reviewed sessions count.
            return RunCount(len(reached | failing), len(failing))

        was_line_removed = mend is not None and "" in mend.keys
        step = pattern.trail if pattern.is_at_a_step and not was_line_removed else None
        if mend and pattern.skill.owning_kit and (mend.what is MendKind.FINDING or step is None):
            reached |= self._find_sessions_where_call_passed(pattern, runs)
        elif step is None:
            reached = {run.session for run in runs}
        else:
            indexes_by_version = self._find_line_indexes(step)
            for run in runs:
                for passage in run.passages:
                    taken = passage.reached - passage.unproven if mend else passage.reached
                    step_indexes = indexes_by_version.get(passage.version, set()) & taken
                    if step_indexes:
                        reached.add(run.session)
                        if step_indexes & passage.failed:
                            failing.add(run.session)
        return RunCount(len(reached | failing), len(failing))

    def _find_line_indexes(self, trail: TrackedLine) -> dict[str, set[int]]:
        """Map each version that has the tracked line to the indexes at which it stands there."""
        indexes = {}
        for version, line_key in trail.in_version.items():
            if line_key:
                keys = self._history.keys_of(version)
                indexes[version] = {index for index, key in enumerate(keys) if key == line_key}
        return indexes

    def _find_sessions_where_call_passed(self, pattern: Pattern, runs: Sequence[Run]) -> set[str]:
        """Find the sessions in which a call that had failed was seen to pass."""
        failed_calls = set()
        for card in pattern.rule_cards:
            if digests := call_digests.digest_failed_parts(card, pattern.skill.owning_kit):
                failed_calls.add(frozenset(digests))
        if not failed_calls:
            # The pattern is about words, which any run of that command or agent puts to the test.
            return {run.session for run in runs if run.skill == pattern.skill and run.skill.kit}
        return {
            session_id
            for session_id in {run.session for run in runs}
            if any(call <= self._sessions[session_id].passed_calls for call in failed_calls)
        }

    def _find_reviewed_sessions(
        self, pattern: Pattern, runs: Sequence[Run], mend: Mend | None
    ) -> set[str]:
        """Find the sessions that a review read; with a `mend`, only those that it saw pass."""
        records = {card.record for card in pattern.cards}
        reviewed = set()
        for run in runs:
            review = self._sessions[run.session].review_of(pattern.skill)
            if review and (mend is None or not records.isdisjoint(review.passed)):
                reviewed.add(run.session)
        return reviewed


def list_applied_edits(pattern: Pattern) -> list[Edit]:
    """List the edits and findings that were applied for a pattern, the oldest first."""
    edits = [
        note.edit for note in pattern.notes if note.edit and note.edit.fate is EditState.APPLIED
    ]
    return sorted(edits, key=lambda edit: edit.applied_at)
