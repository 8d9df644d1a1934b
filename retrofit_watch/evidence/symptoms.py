"""What makes two complaints the same, whatever paths, numbers and ids they hold."""

from __future__ import annotations

import hashlib
import re

from retrofit_watch.evidence import causes
from retrofit_watch.evidence.model import Point
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words

_WORD = re.compile(r"""[^\s'"`:,;()\[\]=]+""")
_DIGITS = re.compile(r"\d+")


def of(point: Point) -> str:
    """A digest, so that it can be stored though the summary may be the assistant's prose."""
    traits = [point.cause.value, normalise(point.summary)]
    if point.summary.endswith(causes.NO_MESSAGE):  # only the command tells these apart
        segments = shell_words.core(point.input or "")
        traits += [base_name(word) for segment in segments for word in segment.words[:2]]
    return hashlib.sha256("\n".join(traits).encode("utf-8", "replace")).hexdigest()[:16]


def normalise(summary: str) -> str:
    """The summary without its paths, numbers and ids."""
    return _WORD.sub(lambda word: _generalise(word[0]), summary.lower().rstrip("."))


def _generalise(word: str) -> str:
    if shell_words.is_path(word) or word.startswith("//") or "\\" in word:
        return "<path>"
    is_hex = len(word) >= 7 and not word.strip("0123456789abcdef-")
    if is_hex or (len(word) >= 7 and word.isalnum() and _DIGITS.search(word)):
        return "0"
    return "0" if len(_DIGITS.findall(word)) > 1 else _DIGITS.sub("0", word)
