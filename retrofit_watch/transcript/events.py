"""What a transcript can say. Every field has its type, whatever the record held."""

from __future__ import annotations

from retrofit_watch.system.jsonl import mapping, number, sequence, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json

SHELLS = ("Bash", "PowerShell")
BOOKKEEPING = ("TodoWrite", "ToolSearch", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet")
QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
READ_TOOL = "Read"
MCP_PREFIX = "mcp__"
_NOT_WORK = frozenset(("Skill", "EnterPlanMode", *QUESTION_TOOLS, *BOOKKEEPING))
# The hook learns who is there from the environment, which a transcript does not have.
ATTENDED_ENTRYPOINTS = ("", "cli", "claude-desktop", "claude-vscode")
_TOKENS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_NOT_IN_THE_TOTAL = ("advisor_message", "compaction")


class Event:
    """Facts that few readers ask for stay in the record until one does."""

    __slots__ = ("_record",)
    _record: Json

    @property
    def timestamp(self) -> str:
        """ISO 8601 in UTC, so it sorts as text; empty if the record has none."""
        return text(self._record, "timestamp")

    @property
    def uuid(self) -> str:
        """The record's identity, which a fork's copy keeps."""
        return text(self._record, "uuid")

    @property
    def session_ids(self) -> list[str]:
        """The session's id and, in a fork's copy, the original's."""
        return [text(self._record, key) for key in ("sessionId", "requestSessionId")]

    @property
    def cwd(self) -> str:
        return text(self._record, "cwd")

    @property
    def is_headless(self) -> bool:
        return text(self._record, "entrypoint") not in ATTENDED_ENTRYPOINTS

    @property
    def branch(self) -> str:
        return text(self._record, "gitBranch")


class Prompt(Event):
    """Words from the user."""

    __slots__ = ("mid_turn", "text")

    def __init__(self, record: Json, words: str, mid_turn: bool = False) -> None:
        self._record = record
        self.text = words
        self.mid_turn = mid_turn


class Notice(Event):
    """A turn begun by something other than the user's words, such as a finished task."""

    __slots__ = ()

    def __init__(self, record: Json) -> None:
        self._record = record


class TaskEnd(Notice):
    """The client's word that something which ran in the background has ended."""

    __slots__ = ("call_id", "status", "task_id", "text")

    def __init__(self, record: Json, call_id: str, task_id: str, status: str, summary: str) -> None:
        self._record = record
        self.call_id = call_id
        self.task_id = task_id
        self.status = status
        self.text = summary

    @property
    def exit_status(self) -> int:
        digits = self.text.rpartition("exit code ")[2].rstrip(").")
        return int(digits) if digits.isdecimal() and len(digits) < 5 else 0

    @property
    def has_passed(self) -> bool:
        return self.status == "completed" and not self.exit_status

    @property
    def has_failed(self) -> bool:
        """One that a signal stopped has neither passed nor failed."""
        is_an_error = self.status == "failed" or self.exit_status
        return bool(is_an_error) and self.status != "killed" and self.exit_status <= 128


class Interrupt(Event):
    """The user pressed Esc, or refused a tool call."""

    __slots__ = ("text",)

    def __init__(self, record: Json, marker: str) -> None:
        self._record = record
        self.text = marker

    @property
    def of_tool_use(self) -> bool:
        return "for tool use]" in self.text[:60].lower()


class SlashCommand(Event):
    """A typed slash command, without its slash."""

    __slots__ = ("args", "name")

    def __init__(self, record: Json, name: str, args: str) -> None:
        self._record = record
        self.name = name
        self.args = args


class SkillText(Event):
    """A skill's instructions, as the client put them in front of the model."""

    __slots__ = ("call_id", "folder", "text")

    def __init__(self, record: Json, folder: str, instructions: str) -> None:
        self._record = record
        self.folder = folder
        self.text = instructions
        self.call_id = text(record, "sourceToolUseID")


class LoadFailure(Event):
    """A typed skill did not load, because a command in its text failed."""

    __slots__ = ("text",)

    def __init__(self, record: Json, message: str) -> None:
        self._record = record
        self.text = message


class EventExcerpt(Event):
    """Stands for an event that is held for long, without its record, which can be huge."""

    __slots__ = ("text",)

    def __init__(self, event: Event, words: str) -> None:
        self._record = {"uuid": event.uuid, "timestamp": event.timestamp}
        self.text = words


class AssistantEvent(Event):
    __slots__ = ()

    @property
    def message_id(self) -> str:
        """Shared by the parallel calls of one message."""
        return text(mapping(self._record, "message"), "id")

    @property
    def has_usage(self) -> bool:
        """Whether the record counts the tokens of its request."""
        message = mapping(self._record, "message")
        return bool(mapping(message, "usage")) and message.get("model") != "<synthetic>"

    @property
    def usage(self) -> tuple[int, ...]:
        """Its request's tokens: in, out, read from the cache, and written to it."""
        usage = mapping(mapping(self._record, "message"), "usage")
        counts = [number(usage, name) for name in _TOKENS]
        for step in sequence(usage, "iterations"):
            if type(step) is dict and step.get("type") in _NOT_IN_THE_TOTAL:
                counts = [each + number(step, name) for each, name in zip(counts, _TOKENS)]
        return tuple(counts)

    @property
    def copied(self) -> bool:
        """Whether a fork copied this record from another session."""
        origin = self._record.get("requestSessionId")
        return type(origin) is str and origin != self._record.get("sessionId")


class Reply(AssistantEvent):
    """One block of the assistant's prose."""

    __slots__ = ("text",)

    def __init__(self, record: Json, prose: str) -> None:
        self._record = record
        self.text = prose


class ToolCall(AssistantEvent):
    __slots__ = ("command", "id", "input", "tool")

    def __init__(self, record: Json, block: Json) -> None:
        self._record = record
        self.id = text(block, "id")
        self.tool = text(block, "name")
        self.input = mapping(block, "input")
        self.command = text(self.input, "command") if self.tool in SHELLS else ""

    def with_input(self, arguments: Json) -> ToolCall:
        """Return the same call with other arguments."""
        return ToolCall(self._record, {"id": self.id, "name": self.tool, "input": arguments})

    @property
    def in_background(self) -> bool:
        return self.input.get("run_in_background") is True

    @property
    def file(self) -> str:
        """The file that a file tool works on."""
        return text(self.input, "file_path") or text(self.input, "notebook_path")

    @property
    def path(self) -> str:
        """The file, or the place that a search looks in."""
        return self.file or text(self.input, "path")

    @property
    def sought(self) -> str:
        """The path, or the one that a Glob looks for in any folder."""
        if self.tool != "Glob":
            return self.path
        pattern = text(self.input, "pattern").removeprefix("**/")
        return self.path if "*" in pattern else pattern

    @property
    def writes(self) -> bool:
        return self.tool in ("Edit", "Write", "MultiEdit", "NotebookEdit")

    @property
    def asks_the_user(self) -> bool:
        return self.tool in QUESTION_TOOLS

    @property
    def asks_a_question(self) -> bool:
        """Whether its result is the user's own words, unlike the approval of a plan."""
        return self.tool == "AskUserQuestion"

    @property
    def is_work(self) -> bool:
        """Whether the hook counts the call as work, unlike a question or bookkeeping."""
        return self.tool not in _NOT_WORK

    @property
    def reads_a_file(self) -> bool:
        return self.tool == READ_TOOL

    @property
    def finds_files_by_name(self) -> bool:
        return self.tool == "Glob"

    @property
    def searches(self) -> bool:
        """Whether it looks for files, by their names or by their content."""
        return self.tool in ("Glob", "Grep")

    @property
    def is_of_an_mcp_tool(self) -> bool:
        return self.tool.startswith(MCP_PREFIX)

    @property
    def asks_for_a_skill(self) -> bool:
        return self.tool == "Skill"

    @property
    def keeps_books(self) -> bool:
        return self.tool in BOOKKEEPING

    @property
    def skill(self) -> str:
        """The name that a Skill call asks for."""
        return text(self.input, "skill").lstrip("/") if self.tool == "Skill" else ""

    @property
    def skill_args(self) -> str:
        return text(self.input, "args")

    @property
    def starts_agent(self) -> bool:
        return self.tool in ("Agent", "Task", "Workflow")

    @property
    def agent_type(self) -> str:
        return text(self.input, "subagent_type") if self.starts_agent else ""


class ToolResult(Event):
    __slots__ = ("_content", "call_id", "failed")

    def __init__(self, record: Json, block: Json) -> None:
        self._record = record
        self._content = block.get("content")
        self.call_id = text(block, "tool_use_id")
        self.failed = block.get("is_error") is True

    @property
    def text(self) -> str:
        content = self._content
        return content if type(content) is str else "\n".join(text_blocks(content))

    @property
    def found_no_files(self) -> bool:
        """Whether a search by name found nothing, which the client does not call an error."""
        return self.text.startswith("No files found")

    @property
    def agent_id(self) -> str:
        """The subagent, or the Workflow's run, that this call started."""
        result = mapping(self._record, "toolUseResult")
        return text(result, "agentId") or text(result, "runId")

    @property
    def task_id(self) -> str:
        """Of a command that goes on in the background, whether or not the call asked for that."""
        if found := text(mapping(self._record, "toolUseResult"), "backgroundTaskId"):
            return found
        opening = self._content[:200] if type(self._content) is str else ""
        is_one = opening.startswith("Command ") and "background" in opening
        return opening.partition("ID: ")[2].partition(" ")[0].rstrip(".)") if is_one else ""

    @property
    def was_denied(self) -> bool:
        """Whether a rule kept the call from running. Headless, it says "user-rejected" too."""
        record = self._record
        return bool(record.get("toolDenialKind")) and record.get("toolDenialByPerson") is not True


def text_blocks(content: object) -> list[str]:
    """The texts in a `content` field, which is a string or a list of blocks."""
    if type(content) is str:
        return [content]
    if type(content) is not list:
        return []
    blocks = (block for block in content if type(block) is dict and block.get("type") == "text")
    return [text(block, "text") for block in blocks]
