"""Reads one session for its runs and its cards. It needs no store, so any process can do it.

The rules and the timeline are imported only once there is something to read: they are slow to load.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from retrofit_watch import UserError
from retrofit_watch.runs import line_numbers, session_secrets
from retrofit_watch.runs.session import Session, Version
from retrofit_watch.signals.session_tallies import SessionTallies
from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.skills import identity, plugins
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, paths
from retrofit_watch.system.config import Config
from retrofit_watch.system.jsonl import Parser
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.transcript import files, headless_logs

if TYPE_CHECKING:
    from retrofit_watch.runs.timeline import Timeline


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
    with_instructions: bool = False  # whether to ask git for the repo's instructions

    def read(
        self, session: Session, pause: Pause = never_pause, everything: bool = False
    ) -> SessionReading:
        """Read a session's files. With `everything`, keep far cards and those of no skill too."""
        from retrofit_watch.triage.index.one_pass import OnePass

        try:
            one_pass = OnePass(session, self._new_timeline, self.also, pause, everything)
            one_pass.run()
        except OSError as error:
            raise UserError(disk.explain(error)) from None
        return SessionReading(*one_pass.result())

    def timeline_without_secrets(self, session: Session, pause: Pause) -> Timeline:
        """Return the session's events for a review to read. Iterating can raise `OSError`."""
        parse = session_secrets.hiding_parser(session.transcript, pause, _opener_of(session))
        return self._new_timeline(session, parse)

    def _new_timeline(self, session: Session, parse: Parser) -> Timeline:
        """Set up the trackers of a session, to be fed the records that `parse` returns."""
        from retrofit_watch.runs.timeline import Timeline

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
        return Timeline(
            session, walker, tallies, identify, self.with_instructions and not session.origin
        )


def read_file(path: str) -> Session:
    """Read a transcript or a log for all its cards, each with whatever skill was loaded last."""
    session = Session(files.session_of(path), path, files.stamps(path))
    reader = SessionReader(config.load())
    try:
        session = reader.read(session, everything=True).session
    except UserError as problem:
        raise UserError(f"cannot read the transcript: {problem}") from None
    return replace(session, cards=tuple(map(line_numbers.with_current_line, session.cards)))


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
