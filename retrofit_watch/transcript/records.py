"""Turns a record into events by its structure alone, so that quoted text is never an event."""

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
# These tags open another agent's words, which the client may introduce with a line of its own.
RELAYED_TAGS = ("<teammate-message", "<agent-message", "<cross-session-message")

# A line that holds none of these cannot load a skill or a command.
LOAD_HINTS = (SKILL_MARKER.encode(), b'"Skill"', b"command-name")
_RESULT_START = b'"role":"user","content":[{"tool_use_id":'
_THOUGHT_START = b'"role":"assistant","content":[{"type":"thinking"'
_NEXT_BLOCK = b'},{"'


def may_hold_events(line: bytes) -> bool:
    """Tell, without parsing it, whether a line could hold an event.

    The other lines are the client's bookkeeping, which is a quarter of a transcript's lines.
    """
    return b'"message"' in line or b"queued_command" in line or b"local_command" in line


def is_uneventful(line: bytes, heeds_a_success: bool) -> bool:
    """Tell, without parsing it, whether a line holds only a thought or a successful result.

    Such lines are half of a transcript's bytes. With `heeds_a_success`, no result is uneventful.
    Quotes are escaped inside a text, so no output can pass for such a line. A line whose JSON is
    spelled in another way is left for the parser.
    """
    role_index = line.find(b'"role":', 0, 1000)
    if line.startswith(_RESULT_START, role_index):
        return not (heeds_a_success or b'"is_error":true' in line or _NEXT_BLOCK in line)
    return line.startswith(_THOUGHT_START, role_index) and _NEXT_BLOCK not in line


def may_nest_records(line: bytes) -> bool:
    """Tell whether a line may be a progress record, which holds a subagent's message and its id."""
    return line.find(b'"progress"', 0, 1000) != -1


def events_of(record: Json, in_subagent: bool = False) -> list[Event]:
    """Return the events that a record holds, in order."""
    kind = record.get("type")
    if kind == "assistant":
        return _assistant_events(record)
    if kind == "user":
        return _user_events(record, in_subagent or record.get("isSidechain") is True)
    if kind == "attachment":
        blocks = text_blocks(mapping(record, "attachment").get("prompt"))
        task_ends = _task_end_events(record, blocks)
        if task_ends or in_subagent:
            return task_ends
        return _mid_turn_events(record)
    if kind == "system" and LOAD_FAILED in text(record, "content")[:100]:
        return [LoadFailure(record, _read_tag(text(record, "content"), "local-command-stderr"))]
    return []


def _assistant_events(record: Json) -> list[Event]:
    """Return the replies and calls in an assistant's record; none if the client made it up."""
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


def _user_events(record: Json, in_subagent: bool) -> list[Event]:
    """Return the events in a `user` record, which also carries results and the client's texts."""
    content = mapping(record, "message").get("content")
    if record.get("isMeta"):
        return _skill_text_events(record, text_blocks(content))
    if record.get("isCompactSummary") or content is None:
        return []
    events: list[Event] = []
    if type(content) is list:
        for block in content:
            if type(block) is dict and block.get("type") == "tool_result":
                events.append(ToolResult(record, block))
        if len(events) == len(content):
            return events
    blocks = text_blocks(content)
    by_human = not in_subagent and _is_by_human(record)
    events += _typed_events(record, blocks, by_human)
    if events:
        return events
    return _task_end_events(record, blocks) or [Notice(record)]


def _task_end_events(record: Json, blocks: list[str]) -> list[Event]:
    """Return a `TaskEnd` for each task notification in these text blocks."""
    events: list[Event] = []
    for block in blocks:
        if not block.lstrip().startswith(TASK_ENDED):
            continue
        for notice in block.split(TASK_ENDED)[1:]:
            call_id = _read_tag(notice, "tool-use-id")
            task_id = _read_tag(notice, "task-id")
            status = _read_tag(notice, "status")
            summary = _read_tag(notice, "summary")
            events.append(TaskEnd(record, call_id, task_id, status, summary))
    return events


def _typed_events(record: Json, blocks: list[str], by_human: bool) -> list[Event]:
    """Return the interrupts and slash commands in these blocks and, if `by_human`, the prompt."""
    events: list[Event] = []
    words = []
    for block in map(str.strip, blocks):
        if block[: len(INTERRUPT_MARKER)].lower() == INTERRUPT_MARKER:
            events.append(Interrupt(record, block))
        elif block.startswith("<command-") and (name := _read_tag(block, "command-name")):
            events.append(SlashCommand(record, name.lstrip("/"), _read_tag(block, "command-args")))
        elif by_human and _is_users_text(block):
            words.append(block)
    if words:
        events.append(Prompt(record, "\n".join(words)))
    return events


def _skill_text_events(record: Json, blocks: list[str]) -> list[Event]:
    """Return a `SkillText` for each block that holds a skill's instructions."""
    events: list[Event] = []
    for block in blocks:
        if block.startswith(SKILL_MARKER):
            folder, _, instructions = block[len(SKILL_MARKER) :].partition("\n")
            if folder.strip():
                events.append(SkillText(record, folder.strip(), instructions))
    return events


def _mid_turn_events(record: Json) -> list[Event]:
    """Return the prompt that the user queued during a turn, if this attachment holds one."""
    attachment = mapping(record, "attachment")
    if (
        attachment.get("type") != "queued_command"
        or attachment.get("commandMode") not in (None, "prompt")
        or attachment.get("isMeta")
        or not _is_by_human(attachment)
    ):
        return []
    blocks = map(str.strip, text_blocks(attachment.get("prompt")))
    words = [block for block in blocks if _is_users_text(block)]
    return [Prompt(record, "\n".join(words), mid_turn=True)] if words else []


def _is_users_text(block: str) -> bool:
    """Tell whether a block holds the user's words, rather than the client's or another agent's."""
    if "<" not in block:
        return bool(block)
    if block.startswith(CLIENT_TAGS):
        return False
    lines = [line.lstrip() for line in block[:1000].split("\n") if line.strip()]
    return not any(line.startswith(RELAYED_TAGS) for line in lines[:2])


def _is_by_human(record: Json) -> bool:
    """Tell whether a record comes from a person, which is assumed if it names no origin."""
    return mapping(record, "origin").get("kind") in (None, "human")


def _read_tag(block: str, name: str) -> str:
    """Return the text inside a block's first `<name>` tag; empty if there is no such tag."""
    return block.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()
