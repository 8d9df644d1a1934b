"""Defines a transcript's events. Every field has its declared type, whatever the record held."""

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
# The hook learns from the environment whether a user is present. A transcript has only these.
ATTENDED_ENTRYPOINTS = ("", "cli", "claude-desktop", "claude-vscode")
_TOKEN_FIELDS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
# A request's own token counts leave out the iterations of these types.
_UNCOUNTED_ITERATIONS = ("advisor_message", "compaction")


class Event:
    """Something that happened in a session, as told by one record of its transcript.

    Fields that few readers need are properties, which look in the record only when asked.
    """

    __slots__ = ("_record",)
    _record: Json

    @property
    def timestamp(self) -> str:
        """The record's time as ISO 8601 in UTC, which sorts as text; empty if it has none."""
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
        """Whether the session's entry point is one at which no user is present."""
        return text(self._record, "entrypoint") not in ATTENDED_ENTRYPOINTS

    @property
    def branch(self) -> str:
        return text(self._record, "gitBranch")


class Prompt(Event):
    """A message that the user typed, either to begin a turn or in the middle of one."""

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
    """The client's notice that a background task has ended."""

    __slots__ = ("call_id", "status", "task_id", "text")

    def __init__(self, record: Json, call_id: str, task_id: str, status: str, summary: str) -> None:
        self._record = record
        self.call_id = call_id
        self.task_id = task_id
        self.status = status
        self.text = summary

    @property
    def exit_status(self) -> int:
        """The exit code that the notice's summary gives; 0 if it gives none."""
        digits = self.text.rpartition("exit code ")[2].rstrip(").")
        return int(digits) if digits.isdecimal() and len(digits) < 5 else 0

    @property
    def has_passed(self) -> bool:
        return self.status == "completed" and not self.exit_status

    @property
    def has_failed(self) -> bool:
        """Whether the task failed. A task that a signal stopped has neither passed nor failed."""
        if self.status == "killed":
            return False
        exit_status = self.exit_status
        return exit_status <= 128 and (self.status == "failed" or exit_status != 0)


class Interrupt(Event):
    """The user pressed Esc, or refused a tool call."""

    __slots__ = ("text",)

    def __init__(self, record: Json, marker: str) -> None:
        self._record = record
        self.text = marker

    @property
    def is_during_tool_use(self) -> bool:
        """Whether the user interrupted a tool call."""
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
    """A small stand-in for an event that is kept for long, since a whole record can be huge."""

    __slots__ = ("text",)

    def __init__(self, event: Event, words: str) -> None:
        self._record = {"uuid": event.uuid, "timestamp": event.timestamp}
        self.text = words


class AssistantEvent(Event):
    """An event that comes from one of the assistant's messages."""

    __slots__ = ()

    @property
    def message_id(self) -> str:
        """The id of the assistant's message, which parallel calls share."""
        return text(mapping(self._record, "message"), "id")

    @property
    def has_usage(self) -> bool:
        """Whether the record counts the tokens of its request."""
        message = mapping(self._record, "message")
        return bool(mapping(message, "usage")) and message.get("model") != "<synthetic>"

    @property
    def usage(self) -> tuple[int, ...]:
        """The request's token counts: input, output, read from the cache, and written to it."""
        usage = mapping(mapping(self._record, "message"), "usage")
        counts = [number(usage, name) for name in _TOKEN_FIELDS]
        for iteration in sequence(usage, "iterations"):
            if type(iteration) is dict and iteration.get("type") in _UNCOUNTED_ITERATIONS:
                counts = [
                    count + number(iteration, name) for count, name in zip(counts, _TOKEN_FIELDS)
                ]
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
    """The assistant's call of one tool."""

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
    def sought_path(self) -> str:
        """The call's `path`, or for a Glob the literal path that it looks for in any folder."""
        if self.tool != "Glob":
            return self.path
        pattern = text(self.input, "pattern").removeprefix("**/")
        return self.path if "*" in pattern else pattern

    @property
    def searched_place(self) -> str:
        """The file or folder that a search looks in: its path, and its pattern up to a wildcard."""
        if not self.finds_files_by_name:
            return self.path if self.searches_files else ""
        names = [self.path] if self.path else []
        for name in text(self.input, "pattern").removeprefix("**/").split("/"):
            if "*" in name or "{" in name or "?" in name:
                break
            names.append(name)
        return "/".join(names)

    @property
    def writes_a_file(self) -> bool:
        """Whether the tool is one that writes or edits a file."""
        return self.tool in ("Edit", "Write", "MultiEdit", "NotebookEdit")

    @property
    def asks_the_user(self) -> bool:
        """Whether the call waits for the user to answer a question or approve a plan."""
        return self.tool in QUESTION_TOOLS

    @property
    def asks_a_question(self) -> bool:
        """Whether the call's result is the user's own words, unlike the approval of a plan."""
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
    def searches_files(self) -> bool:
        """Whether the call looks for files, by their names or by their content."""
        return self.tool in ("Glob", "Grep")

    @property
    def is_mcp(self) -> bool:
        return self.tool.startswith(MCP_PREFIX)

    @property
    def asks_for_a_skill(self) -> bool:
        return self.tool == "Skill"

    @property
    def is_bookkeeping(self) -> bool:
        """Whether the call only manages the agent's task list or looks up tools."""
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
        """The type of subagent that the call starts; empty if it names none."""
        return text(self.input, "subagent_type") if self.starts_agent else ""


class ToolResult(Event):
    """The result of one tool call."""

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
        """The id of the subagent, or of the Workflow's run, that the call started."""
        result = mapping(self._record, "toolUseResult")
        return text(result, "agentId") or text(result, "runId")

    @property
    def task_id(self) -> str:
        """The id of the background task that the command became; empty if it became none.

        A command can go on in the background even if the call did not ask for that.
        """
        if task_id := text(mapping(self._record, "toolUseResult"), "backgroundTaskId"):
            return task_id
        opening = self._content[:200] if type(self._content) is str else ""
        if opening.startswith("Command ") and "background" in opening:
            return opening.partition("ID: ")[2].partition(" ")[0].rstrip(".)")
        return ""

    @property
    def was_denied(self) -> bool:
        """Whether a rule, rather than a person, kept the call from running.

        In a headless run, the client says "user-rejected" for a rule's denial too.
        """
        record = self._record
        return bool(record.get("toolDenialKind")) and record.get("toolDenialByPerson") is not True


def text_blocks(content: object) -> list[str]:
    """Return the texts in a `content` field, which is a string or a list of blocks."""
    if type(content) is str:
        return [content]
    if type(content) is not list:
        return []
    blocks = (block for block in content if type(block) is dict and block.get("type") == "text")
    return [text(block, "text") for block in blocks]
