"""Which job a session was, and how it ended."""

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
    Event,
    Notice,
    Prompt,
    Reply,
    SlashCommand,
    text_blocks,
)
from retrofit_watch.transcript.records import events_of

MAX_NAME = 70

_SETTINGS = ("clear", "compact", "model", "effort", "exit", "rename", "resume", "context", "login")


class Ending(Enum):
    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    LIMIT = "limit"
    API_ERROR = "API error"


@dataclass(frozen=True)
class Job:
    name: str = ""  # the session's, or else its first prompt
    ending: Optional[Ending] = None  # noqa: UP045 (it is stored, so Python 3.9 evaluates this)
    has_exited: bool = False  # the client wrote its last record, so nothing is still running
    was_attended: bool = False
    retry_of: str = ""  # the session that this one is a headless fork of

    @property
    def was_cut_off(self) -> bool:
        """Whether a headless run ended before the agent had finished."""
        return not self.was_attended and self.ending not in (None, Ending.FINISHED)


class JobTracker:
    """Fed every record of a main transcript, it keeps only the few that matter."""

    def __init__(self) -> None:
        self.cwd = self._entrypoint = self._title = self._first_prompt = self._fork_of = ""
        self._latest: deque[Json] = deque(maxlen=8)
        self._hit_a_limit = self._has_exited = False
        self._budget: object = None
        self.routes: set[str] = set()  # the client's names for the providers that it used

    def observe(self, record: Json, is_in_main_file: bool) -> None:
        """Take in a record. A subagent's can only say which provider was used."""
        kind = record.get("type")
        if kind == "api-request-route" and text(record, "provider"):
            self.routes.add(safe_line(text(record, "provider"), 40))
        if not is_in_main_file:
            return
        if kind in ("user", "assistant"):
            if not self._latest:
                self.cwd, self._entrypoint = text(record, "cwd"), text(record, "entrypoint")
            self._latest.append(record)
            self._hit_a_limit = self._has_exited = False
            if (origin := text(record, "requestSessionId")) not in ("", record.get("sessionId")):
                self._fork_of = origin
            if kind == "user" and not self._first_prompt:
                self._first_prompt = next(filter(None, map(_request, events_of(record))), "")
        elif kind == "custom-title":
            self._title = text(record, "customTitle")
        elif kind == "attachment":
            notice = mapping(record, "attachment")
            self._hit_a_limit |= notice.get("type") == "max_turns_reached"
            if notice.get("type") == "budget_usd":
                self._budget = notice.get("total")
        elif kind == "cost-state":
            spent, budget, self._has_exited = record.get("totalCostUSD"), self._budget, True
            if isinstance(spent, (int, float)) and isinstance(budget, (int, float)):
                self._hit_a_limit |= spent >= budget

    @property
    def written(self) -> float:
        """When the last message was; 0 if none says."""
        return max((times.seconds(text(each, "timestamp")) for each in self._latest), default=0)

    def job(self, hide_secrets: Callable[[str], str]) -> Job:
        """Describe the session by the records so far. Its name is masked."""
        name = safe_session_line(hide_secrets(self._title or self._first_prompt), 1000)
        name = name if len(name) <= MAX_NAME else name[: MAX_NAME - 1].rstrip() + "…"
        was_attended = self._entrypoint in ATTENDED_ENTRYPOINTS
        retry_of = "" if was_attended else safe_line(self._fork_of)
        return Job(name, self._ending(), self._has_exited, was_attended, retry_of)

    def _ending(self) -> Ending | None:
        if self._hit_a_limit:
            return Ending.LIMIT
        for record in reversed(self._latest):
            if record.get("isApiErrorMessage"):
                said = " ".join(text_blocks(mapping(record, "message").get("content")))
                is_limit = record.get("error") == "rate_limit" or "limit" in said.lower()
                return Ending.LIMIT if is_limit else Ending.API_ERROR
            for event in reversed(events_of(record)):
                if not isinstance(event, (SlashCommand, Notice)):  # such as `/exit`
                    return Ending.FINISHED if type(event) is Reply else Ending.INTERRUPTED
        return None


def _request(event: Event) -> str:
    if type(event) is SlashCommand and event.name not in _SETTINGS:
        return f"/{event.name} {event.args}"
    return event.text if type(event) is Prompt else ""
