"""Caches answers that are slow to work out, each until a file that it came from is written.

Nothing here is needed: a cache that is damaged or cannot be written only costs the time.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from retrofit_watch import __version__
from retrofit_watch.rules import RULES
from retrofit_watch.system import disk, git, jsonl, paths

Stamps = Mapping[str, tuple[int, int]]  # each file's `disk.stamp`, by its path


def get(name: str, question: str) -> Any:
    """Return the cached answer to this very question; None if there is none, or a file changed."""
    cached = jsonl.read_object(_cache_path(name))
    stamps = jsonl.mapping(cached, "stamps")
    if cached.get("question") != [__version__, RULES, name, question]:
        return None
    is_current = all(list(disk.stamp(path)) == stamp for path, stamp in stamps.items())
    return cached.get("answer") if is_current else None


def put(name: str, question: str, answer: object, stamps: Stamps) -> None:
    """Cache an answer under a name, for as long as the files in `stamps` stay as they are."""
    cached = {"question": [__version__, RULES, name, question], "stamps": stamps, "answer": answer}
    with suppress(OSError):
        disk.make_private_dir(os.path.dirname(_cache_path(name)))
        disk.replace(_cache_path(name), jsonl.dump(cached), durable=False)


def put_from_git(name: str, question: str, answer: object, stamps: Stamps) -> None:
    """Cache an answer that rests on git, unless git has left a question of ours unanswered."""
    if not git.silence.count:
        put(name, question, answer, stamps)


def _cache_path(name: str) -> str:
    """Return the path of the file that holds the answer with this name."""
    return os.path.join(paths.store_dir(), "cache", f"{zlib.crc32(jsonl.dump(name)):08x}.json")
