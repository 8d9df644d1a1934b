"""Answers that are slow to work out, each kept until a file that it came from is written.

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

Stamps = Mapping[str, tuple[int, int]]  # by path, as `disk.stamp` gives them


def get(name: str, question: str) -> Any:
    """None unless this very question was answered, and every file is as it was then."""
    kept = jsonl.read_object(_path(name))
    stamps = jsonl.mapping(kept, "stamps")
    if kept.get("question") != [__version__, RULES, name, question]:
        return None
    is_current = all(list(disk.stamp(path)) == stamp for path, stamp in stamps.items())
    return kept.get("answer") if is_current else None


def put(name: str, question: str, answer: object, stamps: Stamps) -> None:
    kept = {"question": [__version__, RULES, name, question], "stamps": stamps, "answer": answer}
    with suppress(OSError):
        disk.make_private_dir(os.path.dirname(_path(name)))
        disk.replace(_path(name), jsonl.dump(kept), durable=False)


def put_from_git(name: str, question: str, answer: object, stamps: Stamps) -> None:
    """Keep an answer that rests on git's, unless git has left a question of ours unanswered."""
    if not git.silence.count:
        put(name, question, answer, stamps)


def _path(name: str) -> str:
    return os.path.join(paths.store_dir(), "cache", f"{zlib.crc32(jsonl.dump(name)):08x}.json")
