"""A pattern's status: whether it was mended, and what the runs since say of that."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.runs import same_call
from retrofit_watch.runs.card import Card, CardOrigin
from retrofit_watch.runs.cost import typical
from retrofit_watch.runs.session import Run, Session, costs_by_session
from retrofit_watch.skills.source import Source
from retrofit_watch.triage.patterns import filed_findings, mends
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.mends import Mend, MendKind
from retrofit_watch.triage.patterns.pattern import Pattern, RunCount, Status
from retrofit_watch.triage.store.documents import Decision, Edit, EditState

SAME_MOMENT = 2  # seconds, by which a file's or a commit's time can be before its writing


class StatusJudge:
    """Of one skill's patterns."""

    def __init__(
        self,
        runs: Sequence[Run],
        sessions: Mapping[str, Session],
        decisions_on: Mapping[str, Sequence[Decision]],
        history: LineHistory,
        kit_runs: Sequence[Run],
        locate_kit: Callable[[], Source | None],
    ) -> None:
        """`kit_runs` are those of the skill's kit, with all its commands and agents."""
        self._kit_runs, self._locate_kit = kit_runs, locate_kit
        self._runs, self._sessions, self._history = runs, sessions, history
        self._decisions_on = decisions_on
        self._by_load = {(run.session, run.version): run for run in runs}

    def judge(self, pattern: Pattern) -> None:
        if pattern.mutes:
            pattern.status = Status.MUTED
            return
        pattern.filing = self._filing(pattern)
        self._follow_mend(pattern)
        if pattern.is_filed:
            pattern.status = Status.FILED

    def _filing(self, pattern: Pattern) -> filed_findings.Filing | None:
        findings = [each for each in _applied(pattern) if each.is_a_finding]
        if not findings:
            return None
        kit = self._locate_kit()
        if kit:
            self._history.depend_on(kit.entry_path)
        return filed_findings.follow(
            kit.entry_path if kit else "", findings[-1].mark, findings[-1].applied_at
        )

    def _follow_mend(self, pattern: Pattern) -> None:
        # A session that ran before the decision, or a fork's copy of one, is no news.
        decided_at = int(pattern.verdicts[-1].at) if pattern.verdicts else 0
        met = [each for each in pattern.originals if not each.is_copy]
        again = {each for each in met if each.at >= decided_at and not self._is_decided(each)}
        lessons = [each for each in pattern.verdicts if each.outcome is Outcome.LESSONS]
        if pattern.verdicts:
            # It was dismissed as a doubtful card, and then a review found a lesson in it.
            tied_at = min((each.found_at for each in pattern.cards if each.is_tied), default=0)
            is_news = again or (int(tied_at) > decided_at and not lessons)
            pattern.status = Status.SEEN_AGAIN if is_news else Status.DECIDED
        if not (pattern.trail or lessons or pattern.filing):
            return
        mend = self._latest_mend(pattern, lessons)
        returns = [each for each in met if mend and self._had(mend, each)]
        if not (mend and again.issuperset(returns)):  # or it came back, was decided, and is spent
            pattern.before_mend = self._count(pattern, self._runs, met)
            pattern.line_has_changed = not mend and self._line_has_changed(pattern)
            return
        stale = (self._run_of(each) for each in met if each in again and not self._had(mend, each))
        before = [run for run in self._runs if run.at <= mend.at and not mend.is_in(run)]
        earlier = {each for each in met if self._run_of(each).at <= mend.at}
        witnesses = self._kit_runs if mend.what is MendKind.FINDING else self._runs
        since = self._count(pattern, filter(mend.is_in, witnesses), returns, mend)
        pattern.mend, pattern.returns, pattern.since_mend = mend, returns, since
        pattern.before_mend = self._count(pattern, before, earlier.difference(returns))
        last_failure = max((each.at for each in earlier.difference(returns)), default=mend.at)
        quiet = self._count(pattern, (run for run in before if run.at > last_failure), (), mend)
        if mend.what is not MendKind.FINDING:
            pattern.typical_before = typical(costs_by_session(before))
            pattern.typical_since = typical(costs_by_session(filter(mend.is_in, self._runs)))
        pattern.passed_before = quiet.runs - quiet.failing
        pattern.old_copies = list({run: None for run in stale if run.at > mend.at})
        if returns or pattern.old_copies:
            pattern.status = Status.CAME_BACK if returns else Status.OLD_COPY
        else:
            pattern.status = Status.HOLDING if since.runs else Status.MENDED

    def _line_has_changed(self, pattern: Pattern) -> bool:
        blames = [each.blame for each in self._blaming(pattern) if each.blame]
        if pattern.trail is None:
            return False
        today = pattern.trail.today or [None, *pattern.trail.in_version.values()][-1]
        return bool(today) and today != self._history.key_of(blames[-1])

    def _blaming(self, pattern: Pattern) -> list[Card]:
        """Its cards that blame its own line. A rule knows which words failed, so those go first."""
        trail_of = self._history.trail_of
        own = [e for e in pattern.cards if e.blame and trail_of(e.blame) is pattern.trail]
        return [each for each in own if not each.is_finding] or own

    def _is_decided(self, card: Card) -> bool:
        return any(each.is_verdict for each in self._decisions_on.get(card.record, ()))

    def _latest_mend(self, pattern: Pattern, lessons: list[Decision]) -> Mend | None:
        found, history = [], self._history
        if pattern.trail:
            blamed = self._blaming(pattern)
            found.append(mends.of_line(pattern.trail, blamed, history))
            card, session = blamed[-1], self._sessions[blamed[-1].session]
            if card.blame and card.is_of_a_command:
                call = card.input, card.blame.text, "" if session.origin else session.cwd
                found.append(mends.of_script(*call, pattern.first_seen, history))
        if lessons and not pattern.skill.owning_kit:
            last_seen = max(each.last_seen for each in lessons)
            decided = {each.version for each in pattern.cards if each.at <= last_seen}
            found.append(mends.of_skill(last_seen, decided or {""}, history))
        latest = max(filter(None, found), key=lambda each: each.at, default=None)
        applied = [each for each in _applied(pattern) if not each.is_a_finding]
        for edit in applied[-1:]:  # as of a script that git does not track
            if latest is None or latest.at < edit.applied_at - SAME_MOMENT:
                latest = mends.of_edit(edit, history) or latest
        if pattern.filing and pattern.filing.closed_at > (latest.at if latest else 0):
            return mends.of_closing(pattern.filing, latest)
        return latest

    def _had(self, mend: Mend, card: Card) -> bool:
        if mend.what is MendKind.FINDING:  # a program is read at each call, however old the session
            return card.at >= mend.at
        if mend.keys and card.blame and not card.is_finding:
            return self._history.key_of(card.blame) in mend.keys
        return mend.is_in(self._run_of(card))

    def _run_of(self, card: Card) -> Run:
        run = Run(card.session, card.skill, card.owner, card.at, "", card.version)
        return self._by_load.setdefault((card.session, card.version), run)

    def _count(
        self,
        pattern: Pattern,
        runs: Iterable[Run],
        cards: Iterable[Card],
        since: Mend | None = None,
    ) -> RunCount:
        """Those that reached the step; `since` a mend, to a known end. With no step, all."""
        trail, runs = pattern.trail, list(runs)
        failing = {each.session for each in cards if each.session}
        reached = self._reviewed(pattern, runs, since) if pattern.finding else set()
        if CardOrigin.RULES not in pattern.found_by:  # no rule would see it fail
            return RunCount(len(reached | failing), len(failing))
        has_a_step = trail and pattern.is_at_a_step and not (since and "" in since.keys)
        if (
            since
            and pattern.skill.owning_kit
            and (since.what is MendKind.FINDING or not has_a_step)
        ):
            return RunCount(
                len(failing | reached | self._made_the_call(pattern, runs)), len(failing)
            )
        if not (trail and has_a_step):
            return RunCount(len(failing.union(run.session for run in runs)), len(failing))
        lines = {
            version: {n for n, each in enumerate(self._history.keys_of(version)) if each == key}
            for version, key in trail.in_version.items()
            if key
        }
        for run in runs:
            for passage in run.passages:
                taken = passage.reached - passage.unproven if since else passage.reached
                if own := lines.get(passage.version, set()) & taken:
                    reached.add(run.session)
                    failing.update([run.session] if own & passage.failed else [])
        return RunCount(len(reached | failing), len(failing))

    def _made_the_call(self, pattern: Pattern, runs: list[Run]) -> set[str]:
        """Find the sessions in which a call that had failed was seen to pass."""
        failed = (same_call.that_failed(each, pattern.skill.owning_kit) for each in pattern.ruled)
        calls = set(map(frozenset, filter(None, failed)))
        if not calls:  # it is about words, which any run of that command or agent puts to the test
            return {run.session for run in runs if run.skill == pattern.skill and run.skill.kit}
        passed = {run.session: self._sessions[run.session].passed_calls for run in runs}
        return {session for session, own in passed.items() if any(each <= own for each in calls)}

    def _reviewed(self, pattern: Pattern, runs: list[Run], since: Mend | None) -> set[str]:
        """The sessions that a review read; `since` a mend, and saw pass."""
        records = {each.record for each in pattern.cards}
        reviews = {e.session: self._sessions[e.session].review_of(pattern.skill) for e in runs}
        return {
            session
            for session, review in reviews.items()
            if review and not (since and records.isdisjoint(review.passed))
        }


def _applied(pattern: Pattern) -> list[Edit]:
    edits = (
        each.edit for each in pattern.notes if each.edit and each.edit.fate is EditState.APPLIED
    )
    return sorted(edits, key=lambda each: each.applied_at)
