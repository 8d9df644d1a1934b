"""Reads a whole session as signals: the main transcript, and then each subagent's file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import BinaryIO, Optional

from retrofit_watch.signals.tracker import SignalTracker
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.system import disk
from retrofit_watch.system.jsonl import Parser
from retrofit_watch.transcript import extra_events, files
from retrofit_watch.transcript.events import Event, ToolCall, ToolResult
from retrofit_watch.transcript.extra_events import AgentStart, ExtraEvent, SystemPrompt
from retrofit_watch.transcript.reader import TranscriptReader

Signals = Iterator[tuple[Event, Optional[str]]]  # each event, with what the hook counts it as


class SessionWalker:
    """Yields the signals of each file in turn. `reader` and `tracker` are the current file's.

    A main transcript that cannot be read raises `OSError`. Such a subagent goes in `unreadable`.
    """

    def __init__(
        self,
        transcript: str,
        kits: list[str],
        is_watched: Callable[[Source], bool],
        parse: Parser,
        opener: Callable[[str], BinaryIO],
    ) -> None:
        self._transcript = transcript
        self._kits = kits
        self._is_watched = is_watched
        self._parse = parse
        self._opener = opener
        self._skill_at_start: dict[str, Source] = {}  # the parent's, by a call's id or an agent's
        self._agent_types: dict[str, str] = {}  # by the same ids
        self._skill_changes: list[tuple[str, Source]] = []  # in the main file, with their times
        self.reader = self._new_reader(transcript)
        self.tracker = SignalTracker(kits, is_watched, follows_all=True)
        self.inherited = NOTHING  # the skill that the current file began with
        self.parent_keys: list[str] = []  # the ids that can tie it to the call that started it
        self.skipped_lines = 0
        self.unreadable: list[str] = []

    @property
    def is_in_main_file(self) -> bool:
        return self.reader.path == self._transcript

    def __iter__(self) -> Iterator[Signals]:
        yield self._signals()
        waiting = {path: files.parent_keys(path) for path in files.subagents_of(self._transcript)}
        while waiting:
            # A subagent can start another, so those whose parent has been read go first.
            ready = [path for path, keys in waiting.items() if self._skill_at_start.keys() & keys]
            for path in ready or list(waiting):
                self._open_subagent(path, waiting.pop(path))
                yield self._signals_of_subagent()

    def find_agent_prompt(self) -> SystemPrompt | None:
        """Find the system prompt among the current file's records before the first answer.

        The result has the time of the first message. Its text is empty if none was recorded.
        """
        return extra_events.opening_system_prompt(
            files.opening_records(self.reader.path, self._parse)
        )

    def _new_reader(self, path: str) -> TranscriptReader:
        return TranscriptReader(
            path,
            parse=self._parse,
            in_subagent=path != self._transcript,
            opener=self._opener,
            events_of=extra_events.all_events_of,
        )

    def _open_subagent(self, path: str, parent_keys: list[str]) -> None:
        """Make a subagent's file the current one."""
        earlier = self.reader
        self.reader = self._new_reader(path)
        self.reader.repeats.share_seen_with(earlier.repeats)
        self.parent_keys = parent_keys
        self.inherited = self._inherited_skill(path)
        self.tracker = SignalTracker(self._kits, self._is_watched, follows_all=True)
        self.tracker.current = self.inherited

    def _signals_of_subagent(self) -> Signals:
        """Yield the start of the agent and then its signals, as far as the file can be read."""
        name = files.agent_type(self.reader.path)
        for key in self.parent_keys:
            name = name or self._agent_types.get(key, "")
        try:
            yield AgentStart(name), None
            yield from self._signals()
        except OSError as error:
            self.unreadable.append(disk.explain(error))

    def _signals(self) -> Signals:
        """Yield the current file's signals, noting which skill each subagent will inherit."""
        tracker, is_main = self.tracker, self.is_in_main_file
        current = tracker.current
        for event in self.reader:
            if isinstance(event, ExtraEvent):
                yield event, None
                continue
            signal = tracker.feed(event)
            if tracker.current is not current:
                current = tracker.current
                if is_main and event.timestamp:
                    self._skill_changes.append((event.timestamp, current))
            if type(event) is ToolCall:
                if event.starts_agent or event.asks_for_a_skill:
                    self._skill_at_start[event.id] = current
                    self._agent_types[event.id] = event.agent_type
            elif type(event) is ToolResult and event.call_id in self._skill_at_start:
                self._skill_at_start[event.agent_id] = self._skill_at_start[event.call_id]
                self._agent_types[event.agent_id] = self._agent_types.get(event.call_id, "")
            yield event, signal
        self.skipped_lines += self.reader.skipped

    def _inherited_skill(self, path: str) -> Source:
        """Return the skill at the call that started a subagent, or else at the time it started."""
        for key in self.parent_keys:
            if key in self._skill_at_start:
                return self._skill_at_start[key]
        if not self._skill_changes:
            return NOTHING
        started = files.first_timestamp(path)
        for changed_at, skill in reversed(self._skill_changes):
            if changed_at <= started:
                return skill
        return NOTHING
