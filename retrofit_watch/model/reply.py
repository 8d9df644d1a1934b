"""What `claude -p` printed. Neither its status nor its `is_error` says whether it answered."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from retrofit_watch.system import jsonl
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text.masking import clean, safe_line

MAX_WORDS = 400  # characters of the client's

_OF_A_RESULT = "structured_output", "total_cost_usd", "is_error"
# No login, no credit, no such model, or a limit: the next request would end in the same way.
_HOPELESS_STATUSES = (401, 402, 403, 404, 429)
_HOPELESS_WORDS = re.compile(
    r"(?i)not logged in|run /login|credit balance|hit your .{0,30}limit|usage limit|unknown option"
)


@dataclass(frozen=True)
class ModelReply:
    answer: Json | None = None  # foreign, and not yet checked
    failure: str = ""  # why there is none
    cost: float = 0  # in dollars; 0 if the client does not say
    is_hopeless: bool = False


def of(status: int, output: bytes, errors: bytes) -> ModelReply:
    result = _result_in(output.decode("utf-8", "replace"))
    if result is None:
        said = safe_line((errors.strip() or output).decode("utf-8", "replace"), MAX_WORDS)
        advice = " (this Claude Code is too old: update it)" * ("unknown option" in said)
        failure = f"claude exited with status {status} and no result: {said or 'it said nothing'}"
        return ModelReply(failure=failure + advice, is_hopeless=bool(_HOPELESS_WORDS.search(said)))
    given: Any = result.get("total_cost_usd")
    cost = float(given) if type(given) in (int, float) and 0 < given < 1e6 else 0
    if isinstance(answer := result.get("structured_output"), dict):
        return ModelReply(answer, cost=cost)
    if not result.get("is_error"):
        return ModelReply(
            failure="the model answered in prose, not in the form asked for", cost=cost
        )
    words = [jsonl.text(result, "result"), *map(str, jsonl.sequence(result, "errors"))]
    said = safe_line(" ".join(words), MAX_WORDS) or "claude gave no reason"
    is_refused = result.get("api_error_status") in _HOPELESS_STATUSES
    return ModelReply(None, said, cost, is_refused or bool(_HOPELESS_WORDS.search(said)))


def _result_in(output: str) -> Json | None:
    """Find the client's JSON among what it or a wrapper prints around it."""
    found: list[Json] = []
    output, end = clean(output), 0
    for start in re.finditer(r"^[^{\n]*(?=\{)", output, re.MULTILINE):
        if start.end() >= end:
            with suppress(ValueError, RecursionError):
                document, end = json.JSONDecoder(strict=False).raw_decode(output, start.end())
                found.append(document)
    return max(found[::-1], key=lambda each: [key in each for key in _OF_A_RESULT], default=None)
