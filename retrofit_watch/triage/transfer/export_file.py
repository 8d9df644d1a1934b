"""Reads and writes an export's file, which is one JSON document so that truncation is noticed."""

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
    """The sessions, skill versions, decisions and entries that move to another machine."""

    sessions: list[Session] = field(default_factory=list)
    versions: list[Version] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    finished: list[FinishedEntry] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)


def to_json(export: Export) -> dict[str, Any]:
    """Encode an export as a JSON document that names its format and version."""
    parts = codec.encode(replace(export, entries=[]))
    entries = [entry.record for entry in export.entries]
    return {"format": FORMAT, "version": VERSION, **parts, "entries": entries}


def from_json(document: Any) -> Export:
    """Decode an export of this or an earlier format, masking every text again as it is untrusted.

    Raise `UserError` for a newer format, and one of `codec.MALFORMED` for a damaged document.
    """
    version = document["version"]
    if version > VERSION:
        raise UserError(
            f"a newer retrofit-watch wrote this export (format {version}); upgrade to import it"
        )
    if version != VERSION:
        from retrofit_watch.triage.store.migrations import format2, format3

        if version == 1:
            document = format2.upgrade_export(document)
        format3.upgrade_export(document)
    parts = codec.map_strings(document, lambda text: safe(text, MAX_TEXT))
    return Export(
        [decode_session(session) for session in parts["sessions"]],
        codec.decode(list[Version], parts["versions"]),
        codec.decode(list[Decision], parts["decisions"]),
        codec.decode(list[FinishedEntry], parts["finished"]),
        [Entry({**record}) for record in parts["entries"]],
    )


def dump(export: Export) -> bytes:
    """Return the content of an export's file."""
    return jsonl.dump(to_json(export)) + b"\n"


def load(content: bytes) -> Export:
    """Parse the content of an export's file, or raise `UserError` if it is not whole JSON."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise UserError("the export is cut short or damaged") from None
    return from_json(document)


def is_export(start: bytes) -> bool:
    """Tell from a file's first bytes whether it is an export."""
    # The key is sought anywhere, as a tool such as `jq -S` may have moved it. A transcript that
    # quotes an export does not match, because its quotation marks are escaped.
    return re.search(r'"format":\s*"retrofit-watch export"', jsonl.decode_text(start)) is not None
