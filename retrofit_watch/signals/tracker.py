"""Classifies events as work or friction, and tracks whose they are, with no I/O of its own."""

from __future__ import annotations

from retrofit_watch.signals import friction
from retrofit_watch.skills.source import KIT, NOTHING, Source
from retrofit_watch.system.paths import base_name
from retrofit_watch.transcript.events import (
    AssistantEvent,
    Interrupt,
    Prompt,
    Reply,
    SkillText,
    SlashCommand,
    ToolCall,
    ToolResult,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from retrofit_watch.system.jsonl import Json
    from retrofit_watch.transcript.events import Event

WORK = "work"
TOOL_ERROR = "tool_error"
INTERRUPT = "interrupt"
CORRECTION = "correction"
NARRATION = "narration"

# This stands in for the call id and the message id, which a typed command lacks.
_TYPED = "typed"


class SignalTracker:
    """Turns events, fed in order, into signals. The hook and every other reader share it.

    Each signal belongs to the skill in `current`, as it stands after the event.
    """

    def __init__(
        self, kits: list[str], is_watched: Callable[[Source], bool], follows_all: bool = False
    ) -> None:
        """Start with nothing loaded.

        With `follows_all`, an unwatched source becomes current wherever nothing else would be.
        """
        self._follows_all = follows_all
        self._kits = kits
        self._is_watched = is_watched
        self.current = NOTHING
        self.loads = 0  # how many times something was made current
        self.in_copy = False  # whether a fork copied the current turn from another session
        self._after_failure = False  # whether the previous event was a failed result
        self._source_keys: dict[str, str] = {}  # by the name that each skill loaded under
        # Both of these map a Skill call's id to the skill's name and the id of the call's message.
        self._requested: dict[str, list[str]] = {}  # the calls that await their result
        self._launched: dict[str, list[str]] = {}  # the calls that await the skill's text
        self._watched_message = ""  # the id of the latest message that loaded something watched

    def as_json(self) -> Json:
        return {
            "current": self.current.key,
            "in_copy": self.in_copy,
            "after_failure": self._after_failure,
            "known": self._source_keys,
            "requested": self._requested,
            "launched": self._launched,
            "watched_message": self._watched_message,
        }

    def restore(self, saved: Json) -> None:
        """Restore the state that `as_json` saved."""
        self.current = Source.from_key(saved["current"])
        self.in_copy = saved["in_copy"]
        self._after_failure = saved["after_failure"]
        self._source_keys = saved["known"]
        self._requested = saved["requested"]
        self._launched = saved["launched"]
        self._watched_message = saved["watched_message"]

    @property
    def is_idle(self) -> bool:
        """Whether only a load could give the next event an owner."""
        return not (self.current or self._requested or self._launched or self.in_copy)

    @property
    def needs_successful_results(self) -> bool:
        """Whether a successful result could change the tracker's state."""
        return self._after_failure or bool(self._requested)

    def feed(self, event: Event) -> str | None:
        """Take in one event, and return `WORK`, a kind of friction, or None if it is neither."""
        after_failure = self._after_failure
        self._after_failure = False
        if type(event) is ToolResult:
            return self._feed_result(event)
        if isinstance(event, AssistantEvent):
            self._note_assistant_event(event)
            if type(event) is ToolCall:
                return self._feed_call(event)
            if type(event) is Reply and friction.narration_phrase(event.text):
                return NARRATION
        elif type(event) is Prompt:
            if not event.mid_turn:
                self.in_copy = False
            return CORRECTION if friction.is_correction(event.text) else None
        elif type(event) is Interrupt:
            return None if after_failure and event.is_during_tool_use else INTERRUPT
        elif type(event) is SlashCommand:
            self.in_copy = False
            self._watched_message = ""
            self._launched = {}
            self._launch(_TYPED, event.name, _TYPED)
        elif type(event) is SkillText:
            self._feed_skill_text(event)
        return None

    def _note_assistant_event(self, event: AssistantEvent) -> None:
        """Note whether the turn is a copy, and stop waiting for the skills of earlier messages."""
        self.in_copy = event.copied
        if self._launched:
            message_id = event.message_id
            self._launched = {
                call_id: launch
                for call_id, launch in self._launched.items()
                if launch[1] == message_id
            }

    def _feed_call(self, call: ToolCall) -> str | None:
        """Note any skill or kit that a call uses, and return `WORK` if the call counts as work."""
        if call.asks_for_a_skill:
            self._requested[call.id] = [call.skill, call.message_id]
        for kit in self._kits:
            if _uses_kit(call, kit):
                self._load(Source.for_kit(kit), call.message_id)
        return WORK if call.is_work else None

    def _feed_result(self, result: ToolResult) -> str | None:
        """Return `TOOL_ERROR` for a failed result; otherwise launch any skill that was called."""
        request = self._requested.pop(result.call_id, None)
        if result.failed:
            self._after_failure = True
            return TOOL_ERROR
        if request:
            name, message_id = request
            self._launch(result.call_id, name, message_id)
        return None

    def _launch(self, call_id: str, name: str, message_id: str) -> None:
        """Load the source that a skill's name alone reveals, and wait for the skill's text.

        If the text follows, it overrides what the name revealed.
        """
        self._launched[call_id] = [name, message_id]
        kit = next((kit for kit in self._kits if name.startswith(kit + "-")), None)
        if kit:
            self._load(Source.for_kit(kit), message_id)
        if name in self._source_keys:
            self._load(Source.from_key(self._source_keys[name]), message_id)
        elif ":" in name and not kit:
            self._load(Source.for_plugin_command(name), message_id)

    def _feed_skill_text(self, skill: SkillText) -> None:
        """Load the skill whose text has arrived, and remember the names that it goes by."""
        source = Source.for_skill(skill.folder)
        call_id = skill.call_id or next(iter(self._launched), "")
        name, message_id = self._launched.pop(call_id, (source.name, ""))
        self._source_keys[name] = source.key
        self._source_keys.setdefault(source.name, source.key)
        self._load(source, message_id)

    def _load(self, source: Source, message_id: str) -> None:
        """Make a watched source current. An unwatched one may end the current skill's credit."""
        if self._is_watched(source):
            self.current = source
            self.loads += 1
            self._watched_message = message_id
        elif self._ends_attribution(source, message_id):
            if self._follows_all:
                self.current = source
                self.loads += 1
            else:
                self.current = NOTHING

    def _ends_attribution(self, unwatched: Source, message_id: str) -> bool:
        """Tell whether loading an unwatched source stops signals going to the current skill.

        An unwatched kit never displaces a watched skill. Nor does a skill that was loaded by the
        same message as the watched one.
        """
        if unwatched.kind == KIT:
            return not (self.current and self._is_watched(self.current))
        return not (message_id and message_id == self._watched_message)


def _uses_kit(call: ToolCall, kit: str) -> bool:
    """Tell whether a call runs a kit's program or starts one of its agents."""
    if not call.command:
        return call.starts_agent and call.agent_type.startswith(kit + "-")
    if kit not in call.command:
        return False
    from retrofit_watch.text import shell

    return any(base_name(segment.program) == kit for segment in shell.segments(call.command))
