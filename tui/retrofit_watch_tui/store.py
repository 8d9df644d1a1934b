"""The TUI's own files: private JSON documents, each marked with its format."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from retrofit_watch import Problem
from retrofit_watch.system import disk, jsonl
from retrofit_watch_tui import fastjson

FORMAT = 1


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or user_data_path("retrofit-watch", appauthor=False)
        self.damaged: list[str] = []  # the files that were set aside

    def read(self, name: str, shape: dict[str, Any]) -> dict[str, Any] | None:
        """The document, or None if there is none. A damaged one is set aside, never deleted."""
        path = self.folder / name
        try:
            document = fastjson.parse(disk.read_bytes(str(path))) or {}
        except FileNotFoundError:
            return None
        if jsonl.number(document, "format") > FORMAT:
            raise Problem(f"{path} was written by a newer retrofit-watch; upgrade to use it")
        if document.get("format") != FORMAT or not jsonl.conforms(document, shape):
            path.replace(path.with_suffix(".damaged"))
            self.damaged.append(name)
            return None
        return document

    def write(self, name: str, document: dict[str, Any], durable: bool = False) -> None:
        path = self.folder / name
        disk.make_private_dir(str(path.parent))
        disk.replace(str(path), jsonl.dump({"format": FORMAT, **document}), durable=durable)
