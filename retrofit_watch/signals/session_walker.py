"""A whole session as signals: the main transcript, then its subagents, each with its skill."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import BinaryIO

from retrofit_watch.signals.tracker import SignalTracker
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.system import disk, jsonl
from retrofit_watch.system.jsonl import Parser
from retrofit_watch.transcript import extras, files
from retrofit_watch.transcript.events import Event, ToolCall, ToolResult
from retrofit_watch.transcript.extras import AgentStart, ExtraEvent, SystemPrompt
from retrofit_watch.transcript.reader import TranscriptReader


class SessionWalker:
    """Iterate for (event, signal). `reader` and `tracker` are those of the file being read.

    A main transcript that cannot be read raises; such a subagent's file goes in `unreadable`.
    """

    def __init__(
        self,
        transcript: str,
        kits: list[str],
        is_watched: Callable[[Source], bool],
        parse: Parser = jsonl.parse,
        wanted: Callable[[bytes], bool] = bool,
        opener: Callable[[str], BinaryIO] = disk.open_regular,
    ) -> None:
        self._opener = opener
        self._transcript = transcript
        self._kits = kits
        self._is_watched = is_watched
        self._parse = parse
        self._wanted = wanted
        self._spawned: dict[str, Source] = {}  # call id or agent id -> its parent's skill then
        self._agent_types: dict[str, str] = {}  # by the same ids
        self._timeline: list[tuple[str, Source]] = []  # when the main file's skill changed
        self.reader = self._new_reader(transcript)
        self.tracker = SignalTracker(kits, is_watched, follows_all=True)
        self.inherited = NOTHING  # what the file being read began with
        self.parent_keys: list[str] = []  # the ids that can tie it to the call that started it
        self.skipped_lines = 0
        self.unreadable: list[str] = []

    def __iter__(self) -> Iterator[tuple[Event, str | None]]:
        yield from self._read(self._transcript, NOTHING)
        waiting = {path: files.parent_keys(path) for path in files.subagents_of(self._transcript)}
        while waiting:
            # A subagent can start another, so those whose parent has been read go first.
            tied = [path for path, keys in waiting.items() if self._spawned.keys() & keys]
            for path in tied or list(waiting):
                self.parent_keys = waiting.pop(path)
                try:
                    yield from self._read(path, self._inherited(path, self.parent_keys))
                except OSError as error:
                    self.unreadable.append(disk.explain(error))

    def agents_text(self) -> SystemPrompt | None:
        """Look ahead in the file being read. It has the first message's time, and may be empty."""

        def wanted(line: bytes) -> bool:
            return not first or extras.may_be_an_agents_text(line)

        first: SystemPrompt | None = None
        for found in TranscriptReader(
            self.reader.path, parse=self._parse, wanted=wanted, events_of=extras.system_prompt_of
        ):
            assert isinstance(found, SystemPrompt)
            first = first or (found if found.cwd or found.text else None)
            if first and found.text:
                first.text = found.text
                break
        return first

    def _new_reader(self, path: str) -> TranscriptReader:
        in_subagent = path != self._transcript
        return TranscriptReader(
            path,
            parse=self._parse,
            wanted=self._wanted,
            in_subagent=in_subagent,
            opener=self._opener,
            events_of=extras.all_events_of,
        )

    def _read(self, path: str, inherited: Source) -> Iterator[tuple[Event, str | None]]:
        earlier, self.reader = self.reader, self._new_reader(path)
        self.reader.repeats.go_on_from(earlier.repeats)
        tracker = self.tracker = SignalTracker(self._kits, self._is_watched, follows_all=True)
        current = tracker.current = self.inherited = inherited
        spawned = self._spawned
        if path != self._transcript:
            named = (self._agent_types.get(key) for key in self.parent_keys)
            yield AgentStart(files.agent_type(path) or next(filter(None, named), "")), None
        for event in self.reader:
            if isinstance(event, ExtraEvent):
                yield event, None
                continue
            signal = tracker.feed(event)
            if tracker.current != current:
                current = tracker.current
                if path == self._transcript and event.timestamp:
                    self._timeline.append((event.timestamp, current))
            if type(event) is ToolCall:
                if event.starts_agent or event.tool == "Skill":
                    spawned[event.id], self._agent_types[event.id] = current, event.agent_type
            elif type(event) is ToolResult and event.call_id in spawned:
                spawned[event.agent_id] = spawned[event.call_id]
                self._agent_types[event.agent_id] = self._agent_types.get(event.call_id, "")
            yield event, signal
        self.skipped_lines += self.reader.skipped

    def _inherited(self, path: str, keys: list[str]) -> Source:
        for key in keys:
            if key in self._spawned:
                return self._spawned[key]
        if not self._timeline:
            return NOTHING
        started = next((event.timestamp for event in self._new_reader(path)), "")
        return next((skill for at, skill in reversed(self._timeline) if at <= started), NOTHING)
