"""Reads what `claude -p` printed.

Neither its exit status nor its `is_error` says whether it answered.
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.masking import clean, safe_line

MAX_MESSAGE_CHARS = 400  # the most of Claude Code's error message that is kept

# The keys by which a result is recognised, the most telling first.
_RESULT_KEYS = "structured_output", "total_cost_usd", "is_error"
# These mean no login, no credit, no such model, or a limit, so the next request would fail too.
_HOPELESS_STATUSES = (401, 402, 403, 404, 429)
_HOPELESS_WORDS = re.compile(
    r"(?i)not logged in|run /login|credit balance|hit your .{0,30}limit|usage limit|unknown option"
)


@dataclass(frozen=True)
class ModelReply:
    """A model's answer or the reason why there is none, and what the request cost."""

    answer: Json | None = None  # the model's JSON, which is untrusted and not yet checked
    failure: str = ""  # why there is no answer
    cost: float = 0  # the cost in dollars, or 0 if Claude Code does not say
    is_hopeless: bool = False  # whether the next request would fail in the same way


def parse_reply(status: int, output: bytes, errors: bytes) -> ModelReply:
    """Build a reply from the exit status, stdout and stderr of `claude -p`."""
    result = _find_result(output.decode("utf-8", "replace"))
    if result is None:
        message = safe_line(
            (errors.strip() or output).decode("utf-8", "replace"), MAX_MESSAGE_CHARS
        )
        advice = " (this Claude Code is too old: update it)" if "unknown option" in message else ""
        failure = (
            f"claude exited with status {status} and no result: {message or 'it said nothing'}"
        )
        return ModelReply(
            failure=failure + advice, is_hopeless=bool(_HOPELESS_WORDS.search(message))
        )
    reported_cost: Any = result.get("total_cost_usd")
    cost = (
        float(reported_cost)
        if type(reported_cost) in (int, float) and 0 < reported_cost < 1e6
        else 0
    )
    if isinstance(answer := result.get("structured_output"), dict):
        return ModelReply(answer, cost=cost)
    if not result.get("is_error"):
        return ModelReply(
            failure="the model answered in prose, not in the form asked for", cost=cost
        )
    message_parts = [jsonl.text(result, "result"), *map(str, jsonl.sequence(result, "errors"))]
    message = safe_line(" ".join(message_parts), MAX_MESSAGE_CHARS) or "claude gave no reason"
    is_refused = result.get("api_error_status") in _HOPELESS_STATUSES
    is_hopeless = is_refused or bool(_HOPELESS_WORDS.search(message))
    return ModelReply(failure=message, cost=cost, is_hopeless=is_hopeless)


def _find_result(output: str) -> Json | None:
    """Find Claude Code's JSON result among whatever it or a wrapper prints around it."""
    output = clean(output)
    documents: list[Json] = []
    parsed_to = 0
    for line_prefix in re.finditer(r"^[^{\n]*(?=\{)", output, re.MULTILINE):
        start = line_prefix.end()
        if start >= parsed_to:
            with suppress(ValueError, RecursionError):
                document, parsed_to = json.JSONDecoder(strict=False).raw_decode(output, start)
                documents.append(document)
    # The document that looks most like a result wins, and the last of them if there is a tie.
    return max(reversed(documents), key=_rank_as_result, default=None)


def _rank_as_result(document: Json) -> list[bool]:
    """Return a sort key that says which of a result's keys a document has."""
    return [key in document for key in _RESULT_KEYS]
