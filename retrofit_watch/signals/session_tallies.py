"""Gives each signal of a session to the tally of its watched skill."""

from __future__ import annotations

import os

from retrofit_watch.signals.due_for_retro import Tally
from retrofit_watch.signals.tracker import WORK
from retrofit_watch.skills.source import KIT_FINDINGS
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system.paths import base_name
from retrofit_watch.transcript.events import AssistantEvent, SlashCommand, ToolCall, ToolResult
from retrofit_watch.transcript.records import LOAD_HINTS, may_hold_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.signals.tracker import SignalTracker
    from retrofit_watch.skills.source import Source
    from retrofit_watch.system.config import Config
    from retrofit_watch.transcript.events import Event


class SessionTallies:
    """The tally of each watched skill in one session."""

    def __init__(self, config: Config, verdicts: dict[Source, Watch | None] | None = None) -> None:
        self._config = config
        self.kits = config.kits
        self._load_hints = (*LOAD_HINTS, KIT_FINDINGS.encode(), *map(os.fsencode, config.kits))
        # Each source's watch, or None if it is not watched, is kept so that git is asked only once.
        self.verdicts = {} if verdicts is None else verdicts
        self.unanswered: dict[Source, str] = {}  # why git gave no answer, by source
        self.tallies: dict[str, Tally] = {}  # by the watch's key
        self.retrofitted: list[str] = []  # each `Watch.arg` whose lessons were already taken up
        self.findings: dict[str, str] = {}  # call id -> folder of the TODO.md that the call wrote

    def is_watched(self, source: Source) -> bool:
        """Tell whether a source is watched, and remember the verdict."""
        if source not in self.verdicts:
            from retrofit_watch.skills import ownership
            from retrofit_watch.system import git

            unanswered_before = git.silence.count
            self.verdicts[source] = ownership.watch_of(source, self._config)
            if self.verdicts[source] is None and (
                cause := git.silence.cause_since(unanswered_before)
            ):
                self.unanswered[source] = cause
        return self.verdicts[source] is not None

    def could_matter(self, line: bytes, tracker: SignalTracker) -> bool:
        """Tell whether an unparsed line could change the counts. Before a load, few lines can."""
        if self.tallies or self.findings or not tracker.is_idle:
            return may_hold_events(line)
        return any(map(line.__contains__, self._load_hints))

    def observe(self, event: Event, tracker: SignalTracker, signal: str | None) -> None:
        """Count an event's signal, and note what makes a retro needless."""
        if type(event) is ToolResult:
            if event.failed:
                self.findings.pop(event.call_id, None)
        elif type(event) is SlashCommand:
            self._note_command(event.name, event.args)
        elif type(event) is ToolCall:
            self._note_call(event)

        if tracker.in_copy:
            # Only the assistant's records are marked, so what came before was a copy too.
            if isinstance(event, AssistantEvent):
                for tally in self.tallies.values():
                    tally.work = tally.friction = 0
        elif signal and (watch := self.verdicts.get(tracker.current)):
            self._count(watch, signal)

    def due(self) -> list[Tally]:
        """Return the tallies of the skills that are due for a retro."""
        return [tally for tally in self.not_retrofitted() if tally.is_due]

    def not_retrofitted(self) -> list[Tally]:
        """Return the tallies of the skills whose lessons the session did not take up itself."""
        self._note_kit_findings()
        return [tally for tally in self.tallies.values() if tally.watch.arg not in self.retrofitted]

    def _count(self, watch: Watch, signal: str) -> None:
        """Add one signal to a watched skill's work or friction."""
        tally = self.tallies.get(watch.key)
        if tally is None:
            tally = self.tallies[watch.key] = Tally(watch)
        if not tally.friction:
            # A plugin is labelled by the first of its skills to meet friction.
            tally.watch = watch
        if signal == WORK:
            tally.work += 1
        else:
            tally.friction += 1

    def _note_call(self, call: ToolCall) -> None:
        """Note a call that runs `retrofit-skill`, or that writes to a kit's findings file."""
        if call.asks_for_a_skill:
            self._note_command(call.skill, call.skill_args)
        elif call.writes_a_file and base_name(call.file) == KIT_FINDINGS:
            self.findings[call.id] = os.path.dirname(os.path.join(call.cwd, call.file))

    def _note_command(self, name: str, args: str) -> None:
        """Mark the skills named in `args` as retrofitted, if the command is `retrofit-skill`."""
        if name.rpartition(":")[2] != "retrofit-skill":
            return
        from retrofit_watch.text.masking import mask

        words = (word.strip("\"'`,.:;") for word in mask(args[:1000]).split())
        names = [word for word in words if word and not word.startswith("-")]
        tallied = {tally.watch.arg for tally in self.tallies.values()}
        for position, skill_name in enumerate(names):
            is_a_target = position == 0 or skill_name in tallied
            if is_a_target and skill_name not in self.retrofitted:
                self.retrofitted.append(skill_name)

    def _note_kit_findings(self) -> None:
        """Mark a kit as retrofitted if the session wrote to the findings file in its repository."""
        kits = [watch for watch in self.verdicts.values() if watch and watch.mode == "kit"]
        if not (self.findings and kits):
            return
        from retrofit_watch.system import git

        folders = {os.path.realpath(path) for path in self.findings.values() if os.path.isdir(path)}
        for kit in kits:
            if kit.repo and not folders.isdisjoint(git.worktrees(kit.repo)):
                self.retrofitted.append(kit.arg)
        self.findings = {}
