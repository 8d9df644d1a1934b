"""Runs the rules over a session in one pass, and at its end masks only what will be kept."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.model import provider
from retrofit_watch.rules import RULES, dispatch, follow_ups, instruction_failures
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.session import Session, Version
from retrofit_watch.runs.session_secrets import NO_SECRETS, SecretCollector
from retrofit_watch.runs.timeline import Timeline
from retrofit_watch.skills.source import Source
from retrofit_watch.system import fast_json, git
from retrofit_watch.system.jsonl import Json, Parser
from retrofit_watch.system.pausing import Pause
from retrofit_watch.transcript.job_name_and_ending import JobTracker


class OnePass:
    def __init__(
        self,
        session: Session,
        new_timeline: Callable[[Session, Parser], Timeline],
        also: Container[Source],
        pause: Pause,
        everything: bool,
    ) -> None:
        """Prepare to read. The cards of the sources in `also` are wanted though not watched."""
        self._also = also
        self._session = session
        self._pause = pause
        self._everything = everything
        # Far cards matter to an entry alone, but those that were once stored stay.
        self._wants_far_cards = everything or bool(session.watches)
        self._stored_records = {card.record for card in session.cards}
        self._silences_before = git.silence.count
        self._has_records = False
        self._job = JobTracker()
        self._secrets = SecretCollector()
        self._drafts: list[CardDraft] = []
        self._requests: list[CardDraft] = []
        self._timeline = new_timeline(session, self._parse)

    def run(self) -> None:
        """Read every line once, and draft a card wherever a rule finds one."""
        with_far = self._wants_far_cards or bool(self._stored_records)
        for run_event in self._timeline:
            context = run_event.context
            draft = None
            if context.source or context.loaded_files or run_event.matches or self._everything:
                if draft := dispatch.find_card(run_event, with_far):
                    self._drafts.append(draft)
                if request := follow_ups.find(run_event):
                    self._requests.append(request)
            if candidate := instruction_failures.find(run_event, draft):
                self._drafts.append(candidate)

    def result(self) -> tuple[Session, dict[str, Version]]:
        """Return the session as `run` found it, masked, and the versions that it names."""
        session, timeline, job = self._session, self._timeline, self._job
        walker, tallies, tracker = timeline.walker, timeline.tallies, timeline.runs
        if not self._has_records and (walker.skipped_lines or self._everything):
            raise UserError(f"{session.transcript}: no line of it is a JSON record in UTF-8")
        watched = {source for source, watch in tallies.verdicts.items() if watch}
        wanted = {draft for draft in self._drafts if self._is_wanted(draft, watched)}
        keeps_text = (
            wanted
            or tracker.loaded_files
            or tracker.has_skill_runs
            or session.watches
            or self._everything
        )
        secrets = self._secrets.secrets() if keeps_text else NO_SECRETS
        if secrets:
            for loaded_file in tracker.loaded_files:
                loaded_file.hide_secrets(secrets.hide)
        # A tied card makes its run a failing one, even if the card itself is not wanted.
        cards = {e: e.finish(secrets) for e in self._drafts if e in wanted or e.is_tied}
        tracker.note_checks_that_worked(
            draft.place for draft in self._drafts if draft.reason is Reason.RED_GREEN
        )
        runs = tracker.finished_runs(list(cards.values()))
        kept = [card for draft, card in cards.items() if draft in wanted]
        kept.sort(key=lambda card: (card.file != session.transcript, card.file, card.line))
        requests = [e.finish(secrets) for e in self._requests if e.owner.source in watched]
        failures = {draft.place for draft in self._drafts}
        read = replace(
            session,
            rules=RULES,
            written=job.written or session.touched,
            cwd=job.cwd,
            branch=timeline.branch,
            job=job.job(secrets.hide if keeps_text else _leave_out),
            routes=tuple(sorted(job.routes)),
            projects_provider=provider.find_project_provider(job.cwd)
            if (runs or kept) and not session.origin
            else None,
            skipped_lines=walker.skipped_lines,
            unreadable=tuple(walker.unreadable),
            watched=tuple(sorted(watched)),
            tallies=tuple(tallies.not_retrofitted()),
            taught=tuple(tallies.retrofitted),
            runs=runs,
            bare_run=tracker.bare_run,
            cards=tuple(kept),
            requests=tuple(requests),
            passed_calls=tracker.passed_call_digests(failures, secrets.hide),
            offered=timeline.offered,
            is_provisional=bool(git.silence.cause_since(self._silences_before)),
        )
        return read, {each.version.id: each.version for each in tracker.loaded_files}

    def _parse(self, line: bytes) -> Json | None:
        """Parse a line, and show its record to those who look at records and not at events."""
        self._pause()
        record = fast_json.parse(line)
        if record:
            self._has_records = True
            self._secrets.note(record, len(line))
            self._job.observe(record, self._timeline.walker.is_in_main_file)
        return record

    def _is_wanted(self, draft: CardDraft, watched: set[Source]) -> bool:
        """Tell whether a draft's card goes in the result."""
        if self._everything:
            return True
        if draft.is_far and not (self._wants_far_cards or draft.record in self._stored_records):
            return False
        owner, context = draft.owner.source, draft.run_event.context
        counted_for = context.counted_for or context.source
        return owner in watched or counted_for in watched or owner in self._also


def _leave_out(_text: str) -> str:
    return ""
