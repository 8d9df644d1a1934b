"""What a model is asked: a prompt, a text to read, and the form of the answer."""

from __future__ import annotations

from dataclasses import dataclass

from retrofit_watch.skills import prompts
from retrofit_watch.system.jsonl import Json

BYTES_A_TOKEN = 3  # of commands, paths and prose together

TEXT: Json = {"type": "string"}
TEXT_OR_NULL: Json = {"type": ["string", "null"]}


@dataclass(frozen=True)
class ModelRequest:
    prompt: str
    digest: str
    schema: Json

    @property
    def tokens(self) -> int:
        """Roughly."""
        return len((self.prompt + self.digest).encode()) // BYTES_A_TOKEN


def object_of(**fields: Json) -> Json:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def list_of(items: Json) -> Json:
    return {"type": "array", "items": items}


def for_review(digest: str) -> ModelRequest:
    finding = object_of(
        skill=TEXT,
        event=TEXT,
        quote=TEXT,
        also=list_of(TEXT),
        blame=TEXT_OR_NULL,
        fix_event=TEXT_OR_NULL,
        summary=TEXT,
        advice=TEXT,
        sure={"type": "boolean"},
        same_as=TEXT_OR_NULL,
    )
    went = {"type": "string", "enum": ["passed", "failed", "not_reached"]}
    mend = object_of(pattern=TEXT, went=went, event=TEXT_OR_NULL)
    schema = object_of(findings=list_of(finding), mends=list_of(mend))
    return ModelRequest(prompts.read(prompts.REVIEW), digest, schema)
