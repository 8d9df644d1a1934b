"""Builds the requests that are sent to a model, and the JSON schemas of their answers."""

from __future__ import annotations

from dataclasses import dataclass

from retrofit_watch.skills import model_prompts
from retrofit_watch.system.jsonl import Json

BYTES_PER_TOKEN = 3  # the average for a mix of commands, paths and prose

TEXT: Json = {"type": "string"}
TEXT_OR_NULL: Json = {"type": ["string", "null"]}


@dataclass(frozen=True)
class ModelRequest:
    """A system prompt, a text for the model to read, and the JSON schema of its answer."""

    prompt: str
    digest: str
    schema: Json

    @property
    def tokens(self) -> int:
        """A rough estimate of the tokens in the prompt and the digest."""
        return len((self.prompt + self.digest).encode()) // BYTES_PER_TOKEN


def object_schema(**fields: Json) -> Json:
    """Return the JSON schema of an object that has exactly these fields."""
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def array_schema(items: Json) -> Json:
    """Return the JSON schema of an array whose items have this schema."""
    return {"type": "array", "items": items}


def build_review_request(digest: str) -> ModelRequest:
    """Build the request that asks a model to review a session's digest."""
    finding = object_schema(
        skill=TEXT,
        event=TEXT,
        quote=TEXT,
        also=array_schema(TEXT),
        blame=TEXT_OR_NULL,
        fix_event=TEXT_OR_NULL,
        summary=TEXT,
        advice=TEXT,
        sure={"type": "boolean"},
        same_as=TEXT_OR_NULL,
    )
    step_outcome = {"type": "string", "enum": ["passed", "failed", "not_reached"]}
    mend = object_schema(pattern=TEXT, went=step_outcome, event=TEXT_OR_NULL)
    schema = object_schema(findings=array_schema(finding), mends=array_schema(mend))
    return ModelRequest(model_prompts.read(model_prompts.REVIEW), digest, schema)
