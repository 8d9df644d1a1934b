"""What the hook knows of one session, brought up to date from the lines added since last time."""

from __future__ import annotations

import time

from retrofit_watch.signals.tally import SessionTallies
from retrofit_watch.signals.tracker import SignalTracker
from retrofit_watch.transcript.events import Notice, Prompt, Reply, SlashCommand, ToolCall
from retrofit_watch.transcript.reader import TranscriptReader
from retrofit_watch.transcript.records import is_uneventful

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.config import Config
    from retrofit_watch.transcript.events import Event


class _OutOfTime(Exception):
    pass


class HookSession:
    def __init__(self, config: Config) -> None:
        self.ledger = SessionTallies(config)
        self.tracker = SignalTracker(config.kits, self.ledger.is_watched)
        self.offset = 0
        self.latest = ""  # the newest timestamp before `offset`
        # The past is followed, to know which skill is current, but never counted. It ends at a
        # byte offset or, where the file did not exist yet, at a time.
        self.past_offset = 0
        self.past_time = ""
        self.last_tool = ""
        self.last_reply = ""  # never saved: it stands in for a payload that lacks it
        self.answering = False  # inside the turn that answers our request
        self.asked_about: list[str] = []  # the labels in a request whose outcome is still to come
        self.queuing = ""  # the id of an entry that may or may not have reached the queue

    def forget_the_past(self, transcript_size: int) -> None:
        """Read the transcript anew, counting nothing that it holds now."""
        self.offset, self.past_offset = 0, transcript_size

    def catch_up(self, transcript: str, seconds: float) -> bool:
        """Take in the new complete lines. False if time ran out; the next call goes on."""
        ledger, tracker = self.ledger, self.tracker
        clock = time.monotonic
        deadline = clock() + seconds

        def wanted(line: bytes) -> bool:
            if clock() > deadline:
                raise _OutOfTime
            could_matter = ledger.could_matter(line, tracker)
            return could_matter and not is_uneventful(line, tracker.heeds_a_success)

        reader = TranscriptReader(
            transcript, offset=self.offset, latest=self.latest, wanted=wanted, leave_unfinished=True
        )
        try:
            for event in reader:
                signal = tracker.feed(event)
                self._follow_turn(event)
                if self.answering or self.past_time or reader.offset <= self.past_offset:
                    signal = None
                ledger.observe(event, tracker, signal)
        except _OutOfTime:
            return False
        finally:
            self.offset, self.latest = reader.offset, reader.repeats.latest
        return True

    def _follow_turn(self, event: Event) -> None:
        if self.past_time and event.timestamp >= self.past_time:
            self.past_time = ""
        if type(event) is ToolCall:
            self.last_tool, self.last_reply = event.tool, ""
        elif type(event) is Reply:
            self.last_reply = event.text
        elif type(event) in (Prompt, SlashCommand, Notice):
            self.last_tool = self.last_reply = ""
            self.answering = False
