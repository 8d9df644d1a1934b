"""Works out which job a session was, and how it ended."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Optional

from retrofit_watch.system.jsonl import Json, mapping, text
from retrofit_watch.text.masking import safe_line, safe_session_line
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import (
    ATTENDED_ENTRYPOINTS,
    Notice,
    Prompt,
    Reply,
    SlashCommand,
    text_blocks,
)
from retrofit_watch.transcript.records import events_of

MAX_NAME = 70

# These slash commands ask for no work, so they do not name a job.
_SETTING_COMMANDS = (
    "clear",
    "compact",
    "model",
    "effort",
    "exit",
    "rename",
    "resume",
    "context",
    "login",
)


class Ending(Enum):
    """The way in which a session's last turn ended."""

    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    LIMIT = "limit"
    API_ERROR = "API error"


@dataclass(frozen=True)
class Job:
    """What a session was asked to do, and how it ended."""

    name: str = ""  # the session's title, or else its first prompt
    ending: Optional[Ending] = None  # noqa: UP045 (it is stored, so Python 3.9 evaluates this)
    has_exited: bool = False  # the client wrote its last record, so nothing is still running
    was_attended: bool = False
    retry_of: str = ""  # the session that this one is a headless fork of

    @property
    def was_cut_off(self) -> bool:
        """Whether a headless run ended before the agent had finished."""
        return not self.was_attended and self.ending not in (None, Ending.FINISHED)


class JobTracker:
    """Builds a `Job` from a session's records, keeping only the few that matter."""

    def __init__(self) -> None:
        self.cwd = ""
        self.routes: set[str] = set()  # the client's names for the providers that the session used
        self._entrypoint = ""
        self._title = ""
        self._first_prompt = ""
        self._fork_of = ""  # the id of the session that this one copied records from
        self._last_messages: deque[Json] = deque(maxlen=8)
        self._hit_a_limit = False
        self._has_exited = False
        self._budget: object = None  # the spending limit in dollars, as the record gave it

    def observe(self, record: Json, is_in_main_file: bool) -> None:
        """Note what a record says of the job. A subagent's record can only name a provider."""
        kind = record.get("type")
        if kind == "api-request-route" and text(record, "provider"):
            self.routes.add(safe_line(text(record, "provider"), 40))
        if not is_in_main_file:
            return
        if kind in ("user", "assistant"):
            if not self._last_messages:
                self.cwd = text(record, "cwd")
                self._entrypoint = text(record, "entrypoint")
            self._last_messages.append(record)
            self._hit_a_limit = self._has_exited = False
            if (origin := text(record, "requestSessionId")) not in ("", record.get("sessionId")):
                self._fork_of = origin
            if kind == "user" and not self._first_prompt:
                self._first_prompt = _first_request_in(record)
        elif kind == "custom-title":
            self._title = text(record, "customTitle")
        elif kind == "attachment":
            notice = mapping(record, "attachment")
            if notice.get("type") == "max_turns_reached":
                self._hit_a_limit = True
            elif notice.get("type") == "budget_usd":
                self._budget = notice.get("total")
        elif kind == "cost-state":
            self._has_exited = True
            spent = record.get("totalCostUSD")
            budget = self._budget
            if isinstance(spent, (int, float)) and isinstance(budget, (int, float)):
                self._hit_a_limit |= spent >= budget

    @property
    def written(self) -> float:
        """The time of the last message, in seconds since the epoch; 0 if none is recorded."""
        return max(
            (times.to_seconds(text(record, "timestamp")) for record in self._last_messages),
            default=0,
        )

    def job(self, hide_secrets: Callable[[str], str]) -> Job:
        """Describe the session from the records so far, with secrets masked in its name."""
        name = safe_session_line(hide_secrets(self._title or self._first_prompt), 1000)
        if len(name) > MAX_NAME:
            name = name[: MAX_NAME - 1].rstrip() + "…"
        was_attended = self._entrypoint in ATTENDED_ENTRYPOINTS
        retry_of = "" if was_attended else safe_line(self._fork_of)
        return Job(name, self._find_ending(), self._has_exited, was_attended, retry_of)

    def _find_ending(self) -> Ending | None:
        """Work out how the session ended from its last messages; None if they do not say."""
        if self._hit_a_limit:
            return Ending.LIMIT
        for record in reversed(self._last_messages):
            if record.get("isApiErrorMessage"):
                error_text = " ".join(text_blocks(mapping(record, "message").get("content")))
                is_limit = record.get("error") == "rate_limit" or "limit" in error_text.lower()
                return Ending.LIMIT if is_limit else Ending.API_ERROR
            for event in reversed(events_of(record)):
                if not isinstance(event, (SlashCommand, Notice)):  # such as `/exit`
                    return Ending.FINISHED if type(event) is Reply else Ending.INTERRUPTED
        return None


def _first_request_in(record: Json) -> str:
    """Return a record's first prompt or slash command that asks for work; empty if none does."""
    for event in events_of(record):
        if type(event) is SlashCommand and event.name not in _SETTING_COMMANDS:
            return f"/{event.name} {event.args}"
        if type(event) is Prompt and event.text:
            return event.text
    return ""
