"""Reads one session, in one pass, for its runs and its cards.

It needs nothing of the store, so any process can do it.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from typing import BinaryIO, NamedTuple

from retrofit_watch import UserError
from retrofit_watch.model import provider
from retrofit_watch.rules import RULES, dispatch, follow_ups
from retrofit_watch.runs import line_numbers, session_secrets
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.card_drafts import CardDraft
from retrofit_watch.runs.session import Session, Version
from retrofit_watch.runs.session_secrets import NO_SECRETS, SecretCollector
from retrofit_watch.runs.timeline import Timeline
from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.signals.tally import SessionTallies
from retrofit_watch.skills import identity, plugins
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, fast_json, git, paths
from retrofit_watch.system.config import Config
from retrofit_watch.system.jsonl import Json, Parser
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.transcript import files, headless_logs
from retrofit_watch.transcript.job_tracker import JobTracker


class SessionReading(NamedTuple):
    session: Session
    versions: dict[str, Version]  # those that its runs and cards name, by id


def _watch_everything(source: Source) -> Watch:
    return identity.identify_foreign_source(source).as_watch


@dataclass(frozen=True)
class SessionReader:
    """Reads sessions. By default it asks git nothing, and takes every skill for a watched one."""

    config: Config = field(default_factory=Config)
    identify: Callable[[Source], Skill] = identity.identify_foreign_source
    watch_of: Callable[[Source], Watch | None] = _watch_everything
    also: Container[Source] = ()  # sources whose cards are wanted though they are not watched

    def read(
        self, session: Session, pause: Pause = never_pause, everything: bool = False
    ) -> SessionReading:
        """Read a session's files. With `everything`, keep far cards and those of no skill too."""
        one_pass = _OnePass(self, session, pause, everything)
        try:
            one_pass.run()
        except OSError as error:
            raise UserError(disk.explain(error)) from None
        return one_pass.result()

    def timeline_without_secrets(self, session: Session, pause: Pause) -> Timeline:
        """Return the session's events for a review to read. Iterating can raise `OSError`."""
        parse = session_secrets.hiding_parser(session.transcript, pause, _opener_of(session))
        return self.new_timeline(session, parse)

    def new_timeline(self, session: Session, parse: Parser) -> Timeline:
        """Set up the trackers of a session, to be fed the records that `parse` returns."""
        tallies = SessionTallies(self.config)
        queued_kits = [watch.arg for watch in session.watches if watch.mode == "kit"]
        tallies.kits = sorted({*tallies.kits, *queued_kits})

        def is_watched(source: Source) -> bool:
            if source not in tallies.verdicts:
                tallies.verdicts[source] = self.watch_of(source) or _entry_watch(source, session)
            return tallies.verdicts[source] is not None

        def identify(source: Source) -> Skill:
            is_watched(source)  # also one that failed to load, which the walker never asks about
            return self.identify(source)

        opener = _opener_of(session)
        walker = SessionWalker(session.transcript, tallies.kits, is_watched, parse, opener)
        return Timeline(session, walker, tallies, identify)


class _OnePass:
    """Runs the rules over a session, and at its end masks only what will be kept."""

    def __init__(
        self, reader: SessionReader, session: Session, pause: Pause, everything: bool
    ) -> None:
        self._reader = reader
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

    def run(self) -> None:
        """Read every line once, and draft a card wherever a rule finds one."""
        self._timeline = self._reader.new_timeline(self._session, self._parse)
        with_far = self._wants_far_cards or bool(self._stored_records)
        for run_event in self._timeline:
            context = run_event.context
            if context.source or context.loaded_files or run_event.matches or self._everything:
                if draft := dispatch.find_card(run_event, with_far):
                    self._drafts.append(draft)
                if draft := follow_ups.find(run_event):
                    self._requests.append(draft)

    def result(self) -> SessionReading:
        """Build the session from what `run` found, with every text masked."""
        session, timeline, job = self._session, self._timeline, self._job
        walker, tallies, tracker = timeline.walker, timeline.tallies, timeline.runs
        if not self._has_records and (walker.skipped_lines or self._everything):
            raise UserError(f"{session.transcript}: no line of it is a JSON record in UTF-8")
        watched = {source for source, watch in tallies.verdicts.items() if watch}
        wanted = {draft for draft in self._drafts if self._is_wanted(draft, watched)}
        keeps_text = wanted or tracker.has_runs or session.watches or self._everything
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
        described = job.job(secrets.hide)
        read = replace(
            session,
            rules=RULES,
            written=job.written or session.touched,
            cwd=job.cwd,
            branch=timeline.branch,
            job=described if keeps_text else replace(described, name=""),
            routes=tuple(sorted(job.routes)),
            projects_provider=provider.find_project_provider(job.cwd)
            if runs and not session.origin
            else None,
            skipped_lines=walker.skipped_lines,
            unreadable=tuple(walker.unreadable),
            watched=tuple(sorted(watched)),
            tallies=tuple(tallies.untaught()),
            taught=tuple(tallies.retrofitted),
            runs=runs,
            cards=tuple(kept),
            requests=tuple(requests),
            passed_calls=tracker.passed_call_digests(failures, secrets.hide),
            offered=timeline.offered,
            is_provisional=bool(git.silence.cause_since(self._silences_before)),
        )
        return SessionReading(read, {e.version.id: e.version for e in tracker.loaded_files})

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
        return owner in watched or counted_for in watched or owner in self._reader.also


def read_file(path: str) -> Session:
    """Read a transcript or a log for all its cards, each with whatever skill was loaded last."""
    session = Session(files.session_of(path), path, files.stamps(path))
    reader = SessionReader(config.load())
    try:
        session = reader.read(session, everything=True).session
    except UserError as problem:
        raise UserError(f"cannot read the transcript: {problem}") from None
    return replace(session, cards=tuple(map(line_numbers.as_of_today, session.cards)))


def _entry_watch(source: Source, session: Session) -> Watch | None:
    """Find the source among the session's entries, which keep it watched despite the config."""
    if not session.watches:
        return None
    real = (source.path and paths.resolve_links(source.path)) or ""
    plugin, _ = plugins.find_plugin_in_clone(real) or ("", "")
    is_installed = (
        plugins.find_plugin_in_cache(real) is not None
    )  # so it is no repo's, whatever its name
    for watch in session.watches:
        if not (watch.repo and is_installed) and watch.covers(source, real, plugin):
            return watch
    return None


def _opener_of(session: Session) -> Callable[[str], BinaryIO]:
    """Return the function that opens the session's files. A log is opened as a transcript."""
    path = session.transcript
    return headless_logs.HeadlessLog(path).open if headless_logs.is_log(path) else disk.open_regular
