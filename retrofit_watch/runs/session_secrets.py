"""Finds the secrets that a session gives away anywhere, to mask them everywhere in it.

They are held in memory for one reading, and never stored.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import BinaryIO

from retrofit_watch.runs.secret_calls import SecretCalls
from retrofit_watch.system import disk, fast_json, jsonl
from retrofit_watch.system.jsonl import Json, Parser
from retrofit_watch.system.pausing import Pause
from retrofit_watch.text import masking
from retrofit_watch.text.secrets import names, skimming
from retrofit_watch.transcript import files, texts
from retrofit_watch.transcript.events import ToolCall
from retrofit_watch.transcript.reader import TranscriptReader

MAX_HELD_BYTES = 16 << 20  # of text that has not been searched yet
MAX_TYPED = 2000  # characters of a prompt, beyond which it is a paste


class KnownSecrets:
    """The secrets of one session, and the ways to hide them. It is false when there are none."""

    def __init__(self, values: Collection[str]) -> None:
        self._values = values

    def __bool__(self) -> bool:
        return bool(self._values)

    def hide(self, text: str) -> str:
        return masking.hide(text, self._values)

    def hide_in_excerpt(self, excerpt: str, whole: str) -> str:
        """Hide the secrets in a piece of `whole`, also one that the piece begins or ends inside."""
        return masking.hide_in_excerpt(excerpt, whole, self._values)

    def hide_in_call(self, call: ToolCall) -> ToolCall:
        """Return the call with the secrets hidden in its arguments."""
        return call.with_input(texts.changed_copy(call.input, self.hide)) if self else call


NO_SECRETS = KnownSecrets(())


class SecretCollector:
    """Takes in a session's records, and searches their text only once its secrets are asked for."""

    def __init__(self) -> None:
        self._found: set[str] = set()
        self._folders: set[str] = set()
        self.calls = SecretCalls()
        self._held: defaultdict[str, set[str]] = defaultdict(set)  # texts, by their field's name
        self._held_bytes = 0

    def note(self, record: Json, size: int) -> None:
        """Take in a record of this size, and withhold in place what only its call gives away."""
        texts.gather_by_field(record, self._held)
        self._found.update(self.calls.withhold(record))
        self._folders.add(jsonl.text(record, "cwd"))
        self._held_bytes += size
        if self._held_bytes > MAX_HELD_BYTES:
            self._search_held_texts()

    def secrets(self) -> KnownSecrets:
        """Return the secrets of the records so far."""
        self._search_held_texts()
        # A password that is also the project's name is no more secret than the project's path.
        return KnownSecrets(
            {value for value in self._found if not any(value in each for each in self._folders)}
        )

    def _search_held_texts(self) -> None:
        """Search the texts that are held for secrets, and let go of the texts."""
        held, self._held, self._held_bytes = self._held, defaultdict(set), 0
        every: list[str] = []
        typed: list[str] = []
        for field, values in held.items():
            if field == "text":
                self._folders.update(texts.folders_loaded_by(values))
            if names.classify_name(field).is_sure:
                every += (f'{field}: "{value}"' for value in values)
            else:
                every += values
            if field == "command":
                typed += values
            elif field == texts.PROMPT:
                typed += (value for value in values if len(value) < MAX_TYPED)
        if len(self._found) < masking.MAX_KNOWN:
            self._found.update(skimming.distinctive_secrets(every, typed))


def hiding_parser(
    file: str, pause: Pause, opener: Callable[[str], BinaryIO] = disk.open_regular
) -> Parser:
    """Read the whole session that a file is part of, and return a parser that hides its secrets.

    It serves whoever shows or sends the session's own text, and so must know them all beforehand.
    """
    collector = SecretCollector()

    def collect(line: bytes) -> None:
        pause()
        if record := fast_json.parse(line):
            collector.note(record, len(line))

    transcript = files.main_transcript_of(file)
    for path in (transcript, *files.subagents_of(transcript)):
        with suppress(OSError):  # whoever reads it for its events says why it cannot be read
            list(TranscriptReader(path, parse=collect, opener=opener))
    secrets, secret_calls = collector.secrets(), collector.calls

    def parse_and_hide(line: bytes) -> Json | None:
        pause()
        record = fast_json.parse(line)
        if record:
            secret_calls.withhold(record)
            if secrets:
                texts.change_in_place(record, secrets.hide)
        return record

    return parse_and_hide
