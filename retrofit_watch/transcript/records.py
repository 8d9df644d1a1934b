"""One record to its events, by structure alone: text quoted in tool output is never an event."""

from __future__ import annotations

from retrofit_watch.system.jsonl import mapping, text
from retrofit_watch.transcript.events import (
    Event,
    Interrupt,
    LoadFailure,
    Notice,
    Prompt,
    Reply,
    SkillText,
    SlashCommand,
    TaskEnd,
    ToolCall,
    ToolResult,
    text_blocks,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

SKILL_MARKER = "Base directory for this skill: "
LOAD_FAILED = "failed for pattern"
INTERRUPT_MARKER = "[request interrupted by user"
TASK_ENDED = "<task-notification>"
CLIENT_TAGS = (
    TASK_ENDED,
    "<bash-",
    "<local-command-",
    "<command-",
    "<system-reminder>",
    "<ide_",
)
# Another agent's words, which the client may introduce with a line of its own.
RELAYED_TAGS = ("<teammate-message", "<agent-message", "<cross-session-message")

# A line that holds none of these cannot load a skill or a command.
LOAD_HINTS = (SKILL_MARKER.encode(), b'"Skill"', b"command-name")
_RESULT = b'"role":"user","content":[{"tool_use_id":'
_THOUGHT = b'"role":"assistant","content":[{"type":"thinking"'
_NEXT_BLOCK = b'},{"'


def may_hold_events(line: bytes) -> bool:
    """False for the client's bookkeeping, which is a quarter of a transcript's lines."""
    return b'"message"' in line or b"queued_command" in line or b"local_command" in line


def is_uneventful(line: bytes, heeds_a_success: bool) -> bool:
    """A lone thought, or a lone result that is no error: half of a transcript's bytes.

    Quotes are escaped inside a text, so no output can pass for one. Other spellings are parsed.
    """
    at = line.find(b'"role":', 0, 1000)
    if line.startswith(_RESULT, at):
        return not (heeds_a_success or b'"is_error":true' in line or _NEXT_BLOCK in line)
    return line.startswith(_THOUGHT, at) and _NEXT_BLOCK not in line


def may_nest_records(line: bytes) -> bool:
    """A progress record holds a subagent's message, with that one's id."""
    return line.find(b'"progress"', 0, 1000) != -1


def events_of(record: Json, in_subagent: bool = False) -> list[Event]:
    kind = record.get("type")
    if kind == "assistant":
        return _assistant(record)
    if kind == "user":
        return _user(record, in_subagent or record.get("isSidechain") is True)
    if kind == "attachment":
        ended = _task_ends(record, text_blocks(mapping(record, "attachment").get("prompt")))
        return ended or ([] if in_subagent else _mid_turn_prompt(record))
    if kind == "system" and LOAD_FAILED in text(record, "content")[:100]:
        return [LoadFailure(record, _tag(text(record, "content"), "local-command-stderr"))]
    return []


def _assistant(record: Json) -> list[Event]:
    message = mapping(record, "message")
    if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return []
    content = message.get("content")
    if type(content) is not list:
        return [Reply(record, content)] if type(content) is str else []
    events: list[Event] = []
    for block in content:
        kind = block.get("type") if type(block) is dict else None
        if kind == "tool_use":
            events.append(ToolCall(record, block))
        elif kind == "text":
            events.append(Reply(record, text(block, "text")))
    return events


def _user(record: Json, in_subagent: bool) -> list[Event]:
    content = mapping(record, "message").get("content")
    if record.get("isMeta"):
        return _skill_texts(record, text_blocks(content))
    if record.get("isCompactSummary") or content is None:
        return []
    events: list[Event] = []
    if type(content) is list:
        for block in content:
            if type(block) is dict and block.get("type") == "tool_result":
                events.append(ToolResult(record, block))
        if len(events) == len(content):
            return events
    said = _what_was_said(record, text_blocks(content), not in_subagent and _by_human(record))
    if said:
        return events + said
    return events or _task_ends(record, text_blocks(content)) or [Notice(record)]


def _task_ends(record: Json, blocks: list[str]) -> list[Event]:
    notices = (block for block in blocks if block.lstrip().startswith(TASK_ENDED))
    return [
        TaskEnd(record, *(_tag(each, e) for e in ("tool-use-id", "task-id", "status", "summary")))
        for notice in notices
        for each in notice.split(TASK_ENDED)[1:]
    ]


def _what_was_said(record: Json, blocks: list[str], by_human: bool) -> list[Event]:
    events: list[Event] = []
    words = []
    for block in map(str.strip, blocks):
        if block[: len(INTERRUPT_MARKER)].lower() == INTERRUPT_MARKER:
            events.append(Interrupt(record, block))
        elif block.startswith("<command-") and (name := _tag(block, "command-name")):
            events.append(SlashCommand(record, name.lstrip("/"), _tag(block, "command-args")))
        elif by_human and _is_the_users(block):
            words.append(block)
    if words:
        events.append(Prompt(record, "\n".join(words)))
    return events


def _skill_texts(record: Json, blocks: list[str]) -> list[Event]:
    events: list[Event] = []
    for block in blocks:
        if block.startswith(SKILL_MARKER):
            folder, _, instructions = block[len(SKILL_MARKER) :].partition("\n")
            if folder.strip():
                events.append(SkillText(record, folder.strip(), instructions))
    return events


def _mid_turn_prompt(record: Json) -> list[Event]:
    attachment = mapping(record, "attachment")
    if (
        attachment.get("type") != "queued_command"
        or attachment.get("commandMode") not in (None, "prompt")
        or attachment.get("isMeta")
        or not _by_human(attachment)
    ):
        return []
    blocks = map(str.strip, text_blocks(attachment.get("prompt")))
    words = [block for block in blocks if _is_the_users(block)]
    return [Prompt(record, "\n".join(words), mid_turn=True)] if words else []


def _is_the_users(block: str) -> bool:
    if "<" not in block:
        return bool(block)
    opening = (line.lstrip() for line in block[:1000].split("\n") if line.strip())
    is_relayed = any(next(opening, "").startswith(RELAYED_TAGS) for _ in range(2))
    return not (is_relayed or block.startswith(CLIENT_TAGS))


def _by_human(record: Json) -> bool:
    return mapping(record, "origin").get("kind") in (None, "human")


def _tag(block: str, name: str) -> str:
    return block.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()
