"""The one reading of a session. It needs nothing of the store, so any process can do it."""

from __future__ import annotations

import io
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from retrofit_watch import UserError
from retrofit_watch.model import provider
from retrofit_watch.rules import RULES
from retrofit_watch.runs import line_numbers, session_secrets
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.session import Session, Version
from retrofit_watch.runs.session_secrets import SessionSecrets
from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.signals.tally import SessionTallies
from retrofit_watch.skills import identity, plugins
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, git, jsonl, paths
from retrofit_watch.system.config import Config
from retrofit_watch.system.jsonl import Json, Parser
from retrofit_watch.transcript import extras, files, headless_logs, texts
from retrofit_watch.transcript.job_tracker import JobTracker
from retrofit_watch.transcript.records import SKILL_MARKER, may_hold_events, may_open_a_skill

if TYPE_CHECKING:
    from retrofit_watch.runs.timeline import Timeline

Pause = Callable[[], object]  # called often while reading; it may sleep, or raise to cancel


class SessionReading(NamedTuple):
    session: Session
    versions: dict[str, Version]  # those that its runs and cards name


def _as_if_watched(source: Source) -> Watch:
    return identity.by_path_alone(source).as_watch


@dataclass(frozen=True)
class SessionReader:
    """By default it asks git nothing, and takes every skill for a watched one."""

    config: Config = field(default_factory=Config)
    identify: Callable[[Source], Skill] = identity.by_path_alone
    watch_of: Callable[[Source], Watch | None] = _as_if_watched
    also: Container[Source] = ()  # sources whose cards are wanted though they are not watched
    parse: Parser = jsonl.parse

    def read(
        self, session: Session, pause: Pause = bool, everything: bool = False
    ) -> SessionReading:
        """With `everything`, also the friction that met no skill."""
        secrets = SessionSecrets()
        found = self._read(session, pause, everything, secrets)
        read = found.session
        shown = [*read.cards, *read.requests, *found.versions.values()]
        if (shown or read.watches) and secrets.show_in([read.job, *shown]):
            hiding = replace(self, parse=secrets.hidden_from(self.parse))
            return hiding._read(session, pause, everything, None)
        return found

    def _read(
        self, session: Session, pause: Pause, everything: bool, secrets: SessionSecrets | None
    ) -> SessionReading:
        """It notes the session's `secrets`, unless they are known and hidden already."""
        from retrofit_watch.rules import dispatch, follow_ups  # slow, and seldom needed

        job, ledger, records = JobTracker(), self._ledger(session), 0
        silences = git.silence.count
        opened: set[str] = set()  # the files in which the agent may follow a skill with no load
        has_subagents = len(session.stamps) > 1
        passed_over: dict[str, int] = {}  # each file's last line of text that was not parsed

        def wanted(line: bytes) -> bool:
            pause()
            if ledger.could_matter(line, walk.tracker) or everything or job.wants(line):
                return True
            if extras.may_be_a_listing(line) or timeline.may_name_its_agent(line):
                return True
            if walk.reader.path in opened or timeline.follows_its_own or may_open_a_skill(line):
                opened.add(walk.reader.path)
                return texts.may_be_in(line)
            if not line.endswith(b"}\n"):  # so that a line which is cut short is counted
                return True
            if texts.is_an_attached_file(line):
                return True
            if not ledger.reads_every_message(walk.tracker):
                passed_over[walk.reader.path] = walk.reader.line + 1
            if walk.reader.path != session.transcript:
                return False
            if has_subagents and extras.may_name_an_agent(line):
                return True
            job.pass_over(line)
            return False

        def parse(line: bytes) -> Json | None:
            nonlocal records
            if record := self.parse(line):
                records += 1
                if secrets:
                    secrets.note(record, len(line))
                if walk.reader.path == session.transcript:
                    job.observe(record)
                job.note_route(record)
            return record

        try:
            opener = _opener_of(session)
            walk, timeline = self._follow(session, ledger, parse, wanted, opener)
            found, asked = list[Card](), list[Card]()
            for run_event in timeline:
                found += filter(None, [dispatch.card_at(run_event)])
                asked += filter(None, [follow_ups.find(run_event)])
        except OSError as error:
            raise UserError(disk.explain(error)) from None
        if not records and (walk.skipped_lines or everything):
            raise UserError(f"{session.transcript}: no line of it is a JSON record in UTF-8")
        runs = timeline.loads.runs(found)
        if secrets and (runs or session.watches):
            for path, lines in passed_over.items():
                secrets.read(path, pause, self.parse, lines, opener)
        watched = sorted(source for source, watch in ledger.verdicts.items() if watch)
        cards = [
            each
            for each in found
            if everything
            or each.owner in watched
            or each.source in watched
            or each.owner in self.also
        ]
        cards.sort(key=lambda each: (each.file != session.transcript, each.file, each.line))
        read = replace(
            session,
            rules=RULES,
            written=job.written or session.touched,
            cwd=job.cwd,
            branch=timeline.branch,
            job=job.job,
            routes=tuple(sorted(job.routes)),
            projects_provider=provider.of_project(job.cwd) if runs and not session.origin else None,
            skipped_lines=walk.skipped_lines,
            unreadable=tuple(walk.unreadable),
            watched=tuple(watched),
            tallies=tuple(ledger.untaught()),
            taught=tuple(ledger.retrofitted),
            runs=runs,
            cards=tuple(cards),
            requests=tuple(each for each in asked if each.owner in watched),
            passed_calls=timeline.loads.passed_calls(found),
            offered=timeline.offered,
            is_provisional=bool(git.silence.since(silences)),
        )
        return SessionReading(
            read,
            {
                loaded_file.version.id: loaded_file.version
                for loaded_file in timeline.loads.files_in_context
            },
        )

    def outline(self, session: Session) -> Session:
        """Its runs alone, from the few lines that load a skill."""
        _, timeline = self._follow(session, self._ledger(session), self.parse, bool, _only_loads)
        for _ in timeline:
            pass
        return replace(session, runs=timeline.loads.outline(), is_outline=True)

    def timeline(self, session: Session, pause: Pause) -> Timeline:
        """Every moment, for another finder than the rules. Reading it can raise `OSError`."""

        def wanted(line: bytes) -> bool:
            pause()
            return may_hold_events(line) or found.may_name_its_agent(line)

        opener = _opener_of(session)
        parse = session_secrets.hidden_from(self.parse, session.transcript, pause, opener)
        _, found = self._follow(session, self._ledger(session), parse, wanted, opener)
        return found

    def _ledger(self, session: Session) -> SessionTallies:
        ledger = SessionTallies(self.config)
        ledger.kits = sorted({*ledger.kits, *(w.arg for w in session.watches if w.mode == "kit")})
        return ledger

    def _follow(
        self,
        session: Session,
        ledger: SessionTallies,
        parse: Parser,
        wanted: Callable[[bytes], bool],
        opener: Callable[[str], BinaryIO],
    ) -> tuple[SessionWalker, Timeline]:
        from retrofit_watch.runs.timeline import Timeline

        def is_watched(source: Source) -> bool:
            if source not in ledger.verdicts:
                ledger.verdicts[source] = self.watch_of(source) or _covering(source, session)
            return ledger.verdicts[source] is not None

        def identify(source: Source) -> Skill:
            is_watched(source)  # also one that failed to load, which the walk never asks about
            return self.identify(source)

        walk = SessionWalker(session.transcript, ledger.kits, is_watched, parse, wanted, opener)
        return walk, Timeline(session, walk, ledger, identify)


def of_file(path: str) -> Session:
    """Every card of a transcript or a log, each with whatever was loaded last."""
    session = Session(files.session_of(path), path, files.stamps(path))
    reader = SessionReader(config.load())
    try:
        session = reader.read(session, everything=True).session
    except UserError as problem:
        raise UserError(f"cannot read the transcript: {problem}") from None
    return replace(session, cards=tuple(map(line_numbers.as_of_today, session.cards)))


def _covering(source: Source, session: Session) -> Watch | None:
    """An entry's skill stays watched for its session, whatever the config says by now."""
    if not session.watches:
        return None
    real = (source.path and paths.real(source.path)) or ""
    plugin, _ = plugins.in_clone(real) or ("", "")
    is_installed = plugins.in_cache(real) is not None  # so it is no repo's, whatever its name
    watches = (each for each in session.watches if not (each.repo and is_installed))
    return next((each for each in watches if each.covers(source, real, plugin)), None)


def _opener_of(session: Session) -> Callable[[str], BinaryIO]:
    path = session.transcript
    return headless_logs.HeadlessLog(path).open if headless_logs.is_log(path) else disk.open_regular


def _only_loads(path: str) -> BinaryIO:
    marker = SKILL_MARKER.encode()
    with disk.open_regular(path) as file:
        lines = iter(lambda: file.readline(1 << 20), b"")
        return io.BytesIO(b"".join(line for line in lines if marker in line))
