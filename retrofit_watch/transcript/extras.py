"""What a transcript says that the hook has no use for: texts with no path, listings, and tokens."""

from __future__ import annotations

import re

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


def may_be_a_listing(line: bytes) -> bool:
    return b'"skill_listing"' in line


def may_be_an_agent_setting(line: bytes) -> bool:
    return len(line) < 1000 and b'"agent-setting"' in line


def may_name_an_agent(line: bytes) -> bool:
    """The call that starts one, or its result. An older client leaves no `.meta.json`."""
    return b'"subagent_type"' in line or b'"agentId"' in line


def may_be_an_agents_text(line: bytes) -> bool:
    return b'"prompt_snapshot"' in line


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
        return system_prompt_of(record)
    return [SkillListing(record)] if attached == "skill_listing" else []


def system_prompt_of(record: Json, _in_subagent: bool = True) -> list[Event]:
    """Make one of any record. Its text is empty unless this record has the prompt."""
    attachment = mapping(record, "attachment")
    is_a_snapshot = attachment.get("type") == "prompt_snapshot"
    first = next(iter(sequence(attachment, "systemPrompt")), "") if is_a_snapshot else ""
    return [SystemPrompt(record, first.partition(_MEMORY)[0] if isinstance(first, str) else "")]
