"""What moves between machines, and its file: one JSON document, so that a cut cannot go unseen."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from retrofit_watch import UserError
from retrofit_watch.queue.entry import Entry
from retrofit_watch.runs.session import Session, Version
from retrofit_watch.system import jsonl
from retrofit_watch.text.masking import safe
from retrofit_watch.triage.store import codec
from retrofit_watch.triage.store.documents import Decision, FinishedEntry
from retrofit_watch.triage.store.store import decode_session

FORMAT = "retrofit-watch export"
VERSION = 3
MAX_BYTES = 100 << 20
MAX_TEXT = 400_000


@dataclass
class Export:
    sessions: list[Session] = field(default_factory=list)
    versions: list[Version] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    finished: list[FinishedEntry] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)


def to_json(export: Export) -> dict[str, Any]:
    entries = [each.record for each in export.entries]
    parts = {**codec.encode(replace(export, entries=[])), "entries": entries}
    return {"format": FORMAT, "version": VERSION, **parts}


def from_json(document: Any) -> Export:
    """It is foreign, so every text is masked again. Raises one of `codec.MALFORMED`."""
    version = document["version"]
    if version > VERSION:
        raise UserError(
            f"a newer retrofit-watch wrote this export (format {version}); upgrade to import it"
        )
    if version != VERSION:
        from retrofit_watch.triage.store.migrations import format2, format3

        document = format2.export(document) if version == 1 else document
        format3.upgrade_export(document)
    parts = codec.with_texts(document, lambda text: safe(text, MAX_TEXT))
    return Export(
        list(map(decode_session, parts["sessions"])),
        codec.decode(list[Version], parts["versions"]),
        codec.decode(list[Decision], parts["decisions"]),
        codec.decode(list[FinishedEntry], parts["finished"]),
        [Entry({**each}) for each in parts["entries"]],
    )


def dump(export: Export) -> bytes:
    return jsonl.dump(to_json(export)) + b"\n"


def load(content: bytes) -> Export:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise UserError("the export is cut short or damaged") from None
    return from_json(document)


def is_one(start: bytes) -> bool:
    """A tool such as `jq -S` may have moved the key. In a transcript's text it would be escaped."""
    return re.search(r'"format":\s*"retrofit-watch export"', jsonl.decoded(start)) is not None
