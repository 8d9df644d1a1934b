"""Reads the events that the hook has no use for: texts with no path, listings, and tokens."""

from __future__ import annotations

import re
from collections.abc import Iterable

from retrofit_watch.system.jsonl import Json, mapping, sequence, text
from retrofit_watch.transcript.events import AssistantEvent, Event, text_blocks
from retrofit_watch.transcript.records import events_of

BUILT_IN_AGENTS = (
    "claude",
    "claude-code-guide",
    "general-purpose",
    "statusline-setup",
    "output-style-setup",
    "Bash",
    "Explore",
    "Plan",
)
# The client adds this section, which quotes the agent's notes, if an agent has `memory`.
_MEMORY_HEADING = "\n\n# Persistent Agent Memory\n"
_LIST_ITEM_START = re.compile(r"^(?=- [\w.:-]{1,200}?(?:: |$))", re.MULTILINE)


class ExtraEvent(Event):
    """An event that is never a signal, and so never reaches the `SignalTracker`."""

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
    """A recurring record that names the agent running the whole session, as with `--agent`."""

    __slots__ = ("name",)

    def __init__(self, record: Json) -> None:
        self._record = record
        self.name = text(record, "agentSetting")


class AgentStart(ExtraEvent):
    """A marker that comes before the events of a subagent's file, and names the agent."""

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
        """The number of characters that each skill takes in the listing, by the skill's name."""
        listing = mapping(self._record, "attachment")
        names = sequence(listing, "names")
        sizes: dict[str, int] = {}
        name = ""
        for item in _LIST_ITEM_START.split(text(listing, "content"))[1:]:
            label = item[2:].partition("\n")[0].partition(": ")[0]
            # A description can have a list of its own, whose items count towards the same skill.
            if not names or label in names:
                name = label
            sizes[name] = sizes.get(name, 0) + len(item)
        return {name: size for name, size in sizes.items() if name}


class InstructionFiles(ExtraEvent):
    """The instruction files that the client loaded: at the start, or a nested one later."""

    __slots__ = ()

    def __init__(self, record: Json) -> None:
        self._record = record

    @property
    def project_files(self) -> list[tuple[str, str]]:
        """The path and the text of each file of the project, without the user's and local ones."""
        attachment = mapping(self._record, "attachment")
        return [
            (text(file, "path"), text(file, "content"))
            for file in (*sequence(attachment, "files"), attachment.get("content"))
            if type(file) is dict and file.get("type") == "Project"
        ]


class Thought(ExtraEvent, AssistantEvent):
    """An assistant's record that has neither a reply nor a call."""

    __slots__ = ()

    def __init__(self, record: Json) -> None:
        self._record = record

    @property
    def marks_a_resume(self) -> bool:
        """Whether the client wrote this record to close a turn that was cut off.

        Such a record has the time at which the session was resumed.
        """
        is_synthetic = mapping(self._record, "message").get("model") == "<synthetic>"
        return is_synthetic and not self._record.get("isApiErrorMessage")


def all_events_of(record: Json, in_subagent: bool = False) -> list[Event]:
    """Return a record's ordinary events or, if it has none, any extra event that it holds."""
    if events := events_of(record, in_subagent):
        return events
    kind = record.get("type")
    if kind == "assistant":
        return [Thought(record)]
    if kind == "user" and record.get("isMeta"):
        blocks = text_blocks(mapping(record, "message").get("content"))
        return [InjectedText(record, "\n".join(blocks))]
    if kind == "agent-setting":
        return [AgentSetting(record)]
    attachment_type = mapping(record, "attachment").get("type")
    if attachment_type == "prompt_snapshot":
        return [SystemPrompt(record, _system_prompt_in(record))]
    if attachment_type in ("instructions", "nested_memory"):
        return [InstructionFiles(record)]
    return [SkillListing(record)] if attachment_type == "skill_listing" else []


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
        return parts[0].partition(_MEMORY_HEADING)[0]
    return ""
