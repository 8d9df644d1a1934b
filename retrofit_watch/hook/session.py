"""Keeps the hook's view of one session up to date from the lines added to its transcript."""

from __future__ import annotations

import time

from retrofit_watch.signals.session_tallies import SessionTallies
from retrofit_watch.signals.tracker import SignalTracker
from retrofit_watch.transcript.events import Notice, Prompt, Reply, SlashCommand, ToolCall
from retrofit_watch.transcript.reader import TranscriptReader
from retrofit_watch.transcript.records import is_uneventful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.config import Config
    from retrofit_watch.transcript.events import Event


class _OutOfTime(Exception):
    """The time allowed for reading the transcript has run out."""


class HookSession:
    """The hook's counts for one session, and its place in that session's transcript."""

    def __init__(self, config: Config) -> None:
        self.ledger = SessionTallies(config)
        self.tracker = SignalTracker(config.kits, self.ledger.is_watched)
        self.offset = 0  # how many bytes of the transcript have been read
        self.latest = ""  # the newest timestamp before `offset`
        # The past is followed, to know which skill is current, but never counted. It ends at a
        # byte offset or, where the file did not exist yet, at a time.
        self.past_offset = 0
        self.past_time = ""
        self.last_tool = ""  # the tool that this turn called last
        # Claude's last message, for a payload that lacks it. It is never saved.
        self.last_reply = ""
        self.answering = False  # whether this turn is answering our request for a retro
        self.asked_about: list[str] = []  # the labels in a request whose outcome is still to come
        self.queuing = ""  # the id of an entry that may or may not have reached the queue

    def ignore_existing_lines(self, transcript_size: int) -> None:
        """Read again from the top, counting nothing in the first `transcript_size` bytes."""
        self.offset = 0
        self.past_offset = transcript_size

    def catch_up(self, transcript: str, seconds: float) -> bool:
        """Read and count the transcript's new complete lines, for at most `seconds`.

        Return False if time ran out, in which case the next call goes on from there.
        """
        ledger = self.ledger
        tracker = self.tracker
        clock = time.monotonic
        deadline = clock() + seconds

        def is_wanted(line: bytes) -> bool:
            """Tell whether a line is worth parsing. Raise `_OutOfTime` after the deadline."""
            if clock() > deadline:
                raise _OutOfTime
            could_matter = ledger.could_matter(line, tracker)
            return could_matter and not is_uneventful(line, tracker.needs_successful_results)

        reader = TranscriptReader(
            transcript,
            offset=self.offset,
            latest=self.latest,
            wanted=is_wanted,
            leave_unfinished=True,
        )
        try:
            for event in reader:
                signal = tracker.feed(event)
                self._track_turn(event)
                if self.answering or self.past_time or reader.offset <= self.past_offset:
                    signal = None
                ledger.observe(event, tracker, signal)
        except _OutOfTime:
            return False
        finally:
            self.offset = reader.offset
            self.latest = reader.repeats.latest
        return True

    def _track_turn(self, event: Event) -> None:
        """Track the turn's last tool and reply, and notice when a turn starts or the past ends."""
        if self.past_time and event.timestamp >= self.past_time:
            self.past_time = ""
        if type(event) is ToolCall:
            self.last_tool = event.tool
            self.last_reply = ""
        elif type(event) is Reply:
            self.last_reply = event.text
        elif type(event) in (Prompt, SlashCommand, Notice):
            self.last_tool = self.last_reply = ""
            self.answering = False
