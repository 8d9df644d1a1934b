"""A pattern's status: whether it was mended, and what the runs since say of that."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage import mends
from retrofit_watch.triage.lineage import Lineage
from retrofit_watch.triage.mends import Mend
from retrofit_watch.triage.model import Reading, Run, Sighting, Status
from retrofit_watch.triage.past import Past
from retrofit_watch.triage.patterns import Count, Pattern


class Judge:
    """Of one skill's patterns. `closed` has the records that a verdict was given on."""

    def __init__(
        self,
        runs: Sequence[Run],
        readings: Mapping[str, Reading],
        closed: Container[str],
        past: Past,
    ) -> None:
        self._runs, self._readings, self._closed, self._past = runs, readings, closed, past
        self._by_load = {(run.session, run.version): run for run in runs}

    def judge(self, pattern: Pattern) -> None:
        if pattern.mutes:
            pattern.status = Status.MUTED
            return
        # A session that ran before the decision, or a fork's copy of one, is no news.
        decided_at = int(pattern.verdicts[-1].at) if pattern.verdicts else 0
        met = [each for each in pattern.originals if not each.point.copied]
        again = [e for e in met if e.point.at >= decided_at and e.point.record not in self._closed]
        if pattern.verdicts:
            pattern.status = Status.SEEN_AGAIN if again else Status.DECIDED
        is_taught = any(each.outcome is Outcome.LESSONS for each in pattern.verdicts)
        if not (pattern.trail or is_taught):
            return

        lineage = self._past.lineage(pattern.skill)
        mend = self._latest_mend(pattern, lineage)
        with_mend = [each for each in met if mend and self._had(mend, each, lineage)]
        if mend and set(with_mend) <= set(again):  # or it came back, was decided, and is spent
            pattern.mend, pattern.returns = mend, with_mend
            stale = (self._run_of(each) for each in again if each not in pattern.returns)
            pattern.old_copies = list({run: None for run in stale if run.at > mend.at})
            self._count(pattern, mend, lineage)
            assert pattern.since_mend
            quiet = Status.HOLDING if pattern.since_mend.runs else Status.MENDED
            pattern.status = (
                Status.CAME_BACK if with_mend else Status.OLD_COPY if pattern.old_copies else quiet
            )
        else:
            pattern.before_mend = self._tally(pattern, self._runs, pattern.sightings, lineage)

    def _latest_mend(self, pattern: Pattern, lineage: Lineage) -> Mend | None:
        found = []
        if pattern.trail:
            blamed = [each for each in pattern.sightings if each.point.blame]
            found.append(mends.of_line(pattern.trail, blamed, lineage, self._past))
            point, reading = blamed[-1].point, self._readings[blamed[-1].session]
            if point.blame and point.is_of_a_command:
                call = point.input or "", point.blame.text, "" if reading.origin else reading.cwd
                found.append(mends.of_script(*call, pattern.first_seen, lineage, self._past))
        if lessons := [each for each in pattern.verdicts if each.outcome is Outcome.LESSONS]:
            last_seen = max(each.last_seen for each in lessons)
            decided = {each.version for each in pattern.sightings if each.point.at <= last_seen}
            found.append(mends.of_skill(last_seen, decided or {None}, lineage, self._past))
        return max(filter(None, found), key=lambda each: each.at, default=None)

    def _had(self, mend: Mend, sighting: Sighting, lineage: Lineage) -> bool:
        if mend.key is not None and sighting.point.blame:
            return lineage.key_of(sighting) == mend.key
        return mend.is_in(self._run_of(sighting))

    def _run_of(self, each: Sighting) -> Run:
        run = self._by_load.get((each.session, each.version))
        return run or Run(each.session, each.skill, each.point.owner, each.version, each.point.at)

    def _count(self, pattern: Pattern, mend: Mend, lineage: Lineage) -> None:
        since = [run for run in self._runs if mend.is_in(run)]
        before = [run for run in self._runs if run.at <= mend.at and not mend.is_in(run)]
        earlier = [each for each in pattern.sightings if self._run_of(each).at <= mend.at]
        earlier = list(set(earlier).difference(pattern.returns))
        pattern.before_mend = self._tally(pattern, before, earlier, lineage)
        pattern.since_mend = self._tally(pattern, since, pattern.returns, lineage, mend.key == "")

    def _tally(
        self,
        pattern: Pattern,
        runs: Sequence[Run],
        sightings: Sequence[Sighting],
        lineage: Lineage,
        is_removed: bool = False,
    ) -> Count:
        """A run that did not reach the step proves nothing. With no step, any run counts."""
        trail = pattern.trail
        failing = {each.session for each in sightings if each.session and not each.point.copied}
        if trail is None or is_removed:
            return Count(len(failing.union(run.session for run in runs)), len(failing))
        lines = {
            version: {n for n, each in enumerate(lineage.keys_of(version)) if each == key}
            for version, key in trail.in_version.items()
            if key
        }
        reached = set()
        for run in runs:
            for version, taken, failed in run.passages:
                if version in lines and not lines[version].isdisjoint(taken):
                    reached.add(run.session)
                    failing.update([] if lines[version].isdisjoint(failed) else [run.session])
        return Count(len(reached | failing), len(failing))
