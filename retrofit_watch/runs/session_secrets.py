"""The secrets that a session gives away anywhere, so that they can be masked everywhere in it.

They are held in memory for one reading, and never stored.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import BinaryIO

from retrofit_watch.runs.secret_calls import SecretCalls
from retrofit_watch.system import disk, jsonl
from retrofit_watch.system.jsonl import Json, Parser
from retrofit_watch.text import masking
from retrofit_watch.text.secrets import names, skimming
from retrofit_watch.transcript import files, texts
from retrofit_watch.transcript.reader import TranscriptReader

BATCH_BYTES = 2 << 20
MAX_TYPED = 2000  # characters of a prompt, beyond which it is a paste


class SessionSecrets:
    def __init__(self) -> None:
        self._found: set[str] = set()
        self._folders: set[str] = set()
        self._calls = SecretCalls()
        # Many texts at once are read far faster, and often none need be.
        self._unread: defaultdict[str, set[str]] = defaultdict(set)
        self._size = 0

    @property
    def values(self) -> set[str]:
        """A password that is also the project's name is no more secret than its path."""
        self._skim()
        return {value for value in self._found if not any(value in e for e in self._folders)}

    def note(self, record: Json, size: int) -> None:
        """Learn a record's secrets. Those that only its call gives away are taken out of it."""
        texts.gather(record, self._unread)
        self._found.update(self._calls.withhold(record))
        self._folders.add(jsonl.text(record, "cwd"))
        self._size += size
        if self._size > BATCH_BYTES:
            self._skim()

    def read(
        self,
        path: str,
        pause: Callable[[], object],
        parse: Parser,
        lines: float = float("inf"),
        opener: Callable[[str], BinaryIO] = disk.open_regular,
    ) -> None:
        """Note a file's first lines."""

        def wanted(line: bytes) -> bool:
            pause()
            if reader.line >= lines:
                raise EOFError
            if texts.may_be_in(line) and (record := parse(line)):
                self.note(record, len(line))
            return False

        reader = TranscriptReader(path, wanted=wanted, opener=opener)
        with suppress(EOFError, OSError):  # whoever reads it for its events says why it cannot be
            list(reader)

    def show_in(self, things: Iterable[object]) -> bool:
        """Also by one end, as a text may have been cut in the middle of one."""
        values = self.values
        shown = repr(list(things)) if values else ""
        return any(repr(end)[1:-1] in shown for each in values for end in (each[:4], each[-4:]))

    def hidden_from(self, parse: Parser) -> Parser:
        """Whatever is made of these records then has none of them."""
        values = self.values

        def parse_and_hide(line: bytes) -> Json | None:
            if record := parse(line):
                self._calls.withhold(record)
                if values:
                    texts.changed(record, lambda text: masking.hide(text, values))
            return record

        return parse_and_hide

    def _skim(self) -> None:
        unread, self._unread, self._size = self._unread, defaultdict(set), 0
        typed, others = list[str](), list[str]()
        for name, said in unread.items():
            self._folders.update(texts.folders_loaded_by(said) if name == "text" else ())
            others += (f'{name}: "{each}"' for each in said) if names.says(name).is_sure else said
            if name in ("command", texts.PROMPT):
                typed += (each for each in said if len(each) < MAX_TYPED or name == "command")
        if len(self._found) < masking.MAX_KNOWN:
            self._found.update(skimming.distinctive_secrets(others, typed))


def hidden_from(
    parse: Parser,
    file: str,
    pause: Callable[[], object],
    opener: Callable[[str], BinaryIO] = disk.open_regular,
) -> Parser:
    """For any file of a session."""
    transcript, found = files.transcript_of(file), SessionSecrets()
    for path in (transcript, *files.subagents_of(transcript)):
        found.read(path, pause, parse, opener=opener)
    return found.hidden_from(parse)
