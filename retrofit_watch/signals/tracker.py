"""Events to signals: is this work or friction, and whose? A pure fold, shared by every reader."""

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

_TYPED = "typed"  # stands for the call id and the message id that a typed command lacks


class SignalTracker:
    """Feed it events in order. Each signal belongs to `current`, as it stands after the event."""

    def __init__(
        self, kits: list[str], is_watched: Callable[[Source], bool], follows_all: bool = False
    ) -> None:
        """With `follows_all`, what is not watched is current wherever nothing else would be."""
        self._follows_all = follows_all
        self._kits = kits
        self._is_watched = is_watched
        self.current = NOTHING
        self.loads = 0  # how many times something was made current
        self.in_copy = False  # inside a turn that a fork copied from another session
        self._after_failure = False
        self._known: dict[str, str] = {}  # the key of each skill, by the name it loaded under
        self._requested: dict[str, list[str]] = {}  # call id -> name, message; awaiting a result
        self._launched: dict[str, list[str]] = {}  # the same, awaiting the skill's text
        self._watched_message = ""  # the latest message that loaded something watched

    def as_json(self) -> Json:
        return {
            "current": self.current.key,
            "in_copy": self.in_copy,
            "after_failure": self._after_failure,
            "known": self._known,
            "requested": self._requested,
            "launched": self._launched,
            "watched_message": self._watched_message,
        }

    def restore(self, saved: Json) -> None:
        self.current = Source.from_key(saved["current"])
        self.in_copy = saved["in_copy"]
        self._after_failure = saved["after_failure"]
        self._known = saved["known"]
        self._requested = saved["requested"]
        self._launched = saved["launched"]
        self._watched_message = saved["watched_message"]

    @property
    def is_idle(self) -> bool:
        """Whether only a load could give the next event an owner."""
        return not (self.current or self._requested or self._launched or self.in_copy)

    @property
    def heeds_a_success(self) -> bool:
        """Whether a result that is no error could change anything."""
        return self._after_failure or bool(self._requested)

    def feed(self, event: Event) -> str | None:
        """Take one event, and say whether it is `WORK`, a kind of friction, or neither."""
        after_failure, self._after_failure = self._after_failure, False
        if type(event) is ToolResult:
            return self._result(event)
        if isinstance(event, AssistantEvent):
            self._assistant_spoke(event)
            if type(event) is ToolCall:
                return self._call(event)
            if type(event) is Reply and friction.narration_phrase(event.text):
                return NARRATION
        elif type(event) is Prompt:
            self.in_copy = self.in_copy and event.mid_turn
            return CORRECTION if friction.is_correction(event.text) else None
        elif type(event) is Interrupt:
            return None if after_failure and event.of_tool_use else INTERRUPT
        elif type(event) is SlashCommand:
            self.in_copy = False
            self._watched_message = ""
            self._launched = {}
            self._launch(_TYPED, event.name, _TYPED)
        elif type(event) is SkillText:
            self._skill_text(event)
        return None

    def _assistant_spoke(self, event: AssistantEvent) -> None:
        self.in_copy = event.copied
        if self._launched:
            message = event.message_id
            self._launched = {
                call: launch for call, launch in self._launched.items() if launch[1] == message
            }

    def _call(self, call: ToolCall) -> str | None:
        if call.asks_for_a_skill:
            self._requested[call.id] = [call.skill, call.message_id]
        for kit in self._kits:
            if _uses_kit(call, kit):
                self._load(Source.for_kit(kit), call.message_id)
        return WORK if call.is_work else None

    def _result(self, result: ToolResult) -> str | None:
        request = self._requested.pop(result.call_id, None)
        if result.failed:
            self._after_failure = True
            return TOOL_ERROR
        if request:
            self._launch(result.call_id, *request)
        return None

    def _launch(self, call_id: str, name: str, message: str) -> None:
        """Load what the name alone reveals. The skill's text, if it follows, has the last word."""
        self._launched[call_id] = [name, message]
        kit = next((kit for kit in self._kits if name.startswith(kit + "-")), None)
        if kit:
            self._load(Source.for_kit(kit), message)
        if name in self._known:
            self._load(Source.from_key(self._known[name]), message)
        elif ":" in name and not kit:
            self._load(Source.for_plugin_command(name), message)

    def _skill_text(self, skill: SkillText) -> None:
        source = Source.for_skill(skill.folder)
        call_id = skill.call_id or next(iter(self._launched), "")
        name, message = self._launched.pop(call_id, (source.name, ""))
        self._known[name] = source.key
        self._known.setdefault(source.name, source.key)
        self._load(source, message)

    def _load(self, source: Source, message: str) -> None:
        if self._is_watched(source):
            self.current = source
            self.loads += 1
            self._watched_message = message
        elif self._ends_attribution(source, message):
            self.current = source if self._follows_all else NOTHING
            self.loads += self._follows_all

    def _ends_attribution(self, unwatched: Source, message: str) -> bool:
        if unwatched.kind == KIT:
            return not (self.current and self._is_watched(self.current))
        return not (message and message == self._watched_message)


def _uses_kit(call: ToolCall, kit: str) -> bool:
    if not call.command:
        return call.starts_agent and call.agent_type.startswith(kit + "-")
    if kit not in call.command:
        return False
    from retrofit_watch.text import shell

    return any(base_name(segment.program) == kit for segment in shell.segments(call.command))
