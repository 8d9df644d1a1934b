"""What a transcript says that the hook has no use for: texts with no path, listings, and tokens."""

from __future__ import annotations

import re
from collections.abc import Iterable

from retrofit_watch.system.jsonl import Json, mapping, sequence, text
from retrofit_watch.transcript.events import AssistantEvent, Event, text_blocks
from retrofit_watch.transcript.records import events_of

BUILT_IN_AGENTS = (
    *("claude", "claude-code-guide", "general-purpose", "statusline-setup"),
    *("output-style-setup", "Bash", "Explore", "Plan"),
)
# What the client adds to the text of an agent that has `memory`. It quotes the agent's notes.
_MEMORY = "\n\n# Persistent Agent Memory\n"
_LISTED = re.compile(r"^(?=- [\w.:-]{1,200}?(?:: |$))", re.MULTILINE)


class ExtraEvent(Event):
    """It is no signal, and never reaches the tracker."""

    __slots__ = ()


class InjectedText(ExtraEvent):
    """A text that the client put before the model. It may be a command's."""

    __slots__ = ("call_id", "text")

    def __init__(self, record: Json, words: str) -> None:
        self._record = record
        self.text = words
        self.call_id = text(record, "sourceToolUseID")


class SystemPrompt(InjectedText):
    """The first part of the system prompt, which is the agent's text if an agent is at work."""

    __slots__ = ()


class AgentSetting(ExtraEvent):
    """Names the agent that is the whole session, as with `--agent`. It recurs."""

    __slots__ = ("name",)

    def __init__(self, record: Json) -> None:
        self._record = record
        self.name = text(record, "agentSetting")


class AgentStart(ExtraEvent):
    """Comes before the records of a subagent's file."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self._record = {}
        self.name = name


class SkillListing(ExtraEvent):
    """The skills and commands that the model was offered."""

    __slots__ = ()

    def __init__(self, record: Json) -> None:
        self._record = record

    @property
    def sizes(self) -> dict[str, int]:
        """The characters that each takes. A description can have a list of its own."""
        listing = mapping(self._record, "attachment")
        names, found, name = sequence(listing, "names"), dict[str, int](), ""
        for item in _LISTED.split(text(listing, "content"))[1:]:
            first = item[2:].partition("\n")[0].partition(": ")[0]
            name = first if first in names or not names else name
            found[name] = found.get(name, 0) + len(item)
        return {name: size for name, size in found.items() if name}


class Thought(ExtraEvent, AssistantEvent):
    """A record of a request that has neither words nor a call."""

    __slots__ = ()

    def __init__(self, record: Json) -> None:
        self._record = record

    @property
    def marks_a_resume(self) -> bool:
        """The client closes a turn that was cut off, with the time at which it is taken up."""
        is_made_up = mapping(self._record, "message").get("model") == "<synthetic>"
        return is_made_up and not self._record.get("isApiErrorMessage")


def all_events_of(record: Json, in_subagent: bool = False) -> list[Event]:
    if events := events_of(record, in_subagent):
        return events
    kind = record.get("type")
    if kind == "assistant":
        return [Thought(record)]
    if kind == "user" and record.get("isMeta"):
        return [
            InjectedText(record, "\n".join(text_blocks(mapping(record, "message").get("content"))))
        ]
    if kind == "agent-setting":
        return [AgentSetting(record)]
    attached = mapping(record, "attachment").get("type")
    if attached == "prompt_snapshot":
        return [SystemPrompt(record, _system_prompt_in(record))]
    return [SkillListing(record)] if attached == "skill_listing" else []


def opening_system_prompt(records: Iterable[Json]) -> SystemPrompt | None:
    """Return the system prompt that these records hold, with the time of the first message.

    Its text is empty if they hold none. With no message either, the result is None.
    """
    first = None
    for record in records:
        prompt = _system_prompt_in(record)
        if first is None and (prompt or text(record, "cwd")):
            first = record
        if first and prompt:
            return SystemPrompt(first, prompt)
    return SystemPrompt(first, "") if first else None


def _system_prompt_in(record: Json) -> str:
    """Return the first part of a recorded system prompt, less the agent's memory; else empty."""
    attachment = mapping(record, "attachment")
    parts = sequence(attachment, "systemPrompt")
    if attachment.get("type") == "prompt_snapshot" and parts and isinstance(parts[0], str):
        return parts[0].partition(_MEMORY)[0]
    return ""
