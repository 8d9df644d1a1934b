"""Format 1's rule for a pattern's key and a skill's version. Frozen: stored files depend on it.

It repeats what today's rules began as, so that those can change freely.
"""

from __future__ import annotations

import hashlib
import re

from retrofit_watch.evidence.model import Kind, Point
from retrofit_watch.skills.loaded import Loaded
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Failure
from retrofit_watch.triage.format1 import summaries

_WORD = re.compile(r"""[^\s'"`:,;()\[\]=]+""")
_DIGITS = re.compile(r"\d+")
_FILE_NAME = re.compile(r"[\w-]\.[A-Za-z]\w{0,4}$")
_NO_MESSAGE = "with no error message"


def candidates(point: Point) -> set[str]:
    """The keys that format 1 may have given this point: it may have blamed it, or not."""
    cause, summary = point.cause.value, point.summary
    failure = Failure(point.text)
    if point.kind is Kind.TOOL_ERROR and failure.cause is None:
        cause, said = summaries.diagnose(failure.output, failure.status)
        summary = said or summary
    traits = [[cause, _normalise(summary)]]
    if summary.endswith(_NO_MESSAGE):
        words = [word for each in shell_words.core(point.input or "") for word in each.words[:2]]
        traits[0] += [
            word.replace("\\", "/").rstrip("/").rpartition("/")[2] or word for word in words
        ]
    if point.blame:
        loaded = point.load.text if point.load else None
        text = _without_session(point.blame.text, loaded) if loaded else point.blame.text
        traits.append(["blamed", " ".join(text.split())])
    return {_digest("\n".join((point.skill or "", *each))) for each in traits}


def version_of(loaded: Loaded) -> str:
    return _digest(_without_session(loaded.text, loaded))


def _without_session(text: str, loaded: Loaded) -> str:
    text = text.replace(loaded.folder, "")
    if loaded.args:
        text = re.sub(rf"(?<!\w){re.escape(loaded.args[:500])}(?!\w)", "", text)
    return " ".join(text.split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]


def _normalise(summary: str) -> str:
    line = " ".join(summary.split())
    if len(line) > 200:
        line = f"{line[:98]} … {line[-98:]}"
    return _WORD.sub(lambda word: _generalise(word[0]), line.lower().rstrip("."))


def _generalise(word: str) -> str:
    is_path = (
        not word.startswith("-")
        and any(map(str.isalpha, word))
        and ("/" in word or _FILE_NAME.search(word))
    )
    if is_path or word.startswith("//") or "\\" in word:
        return "<path>"
    is_hex = len(word) >= 7 and not word.strip("0123456789abcdef-")
    if is_hex or (len(word) >= 7 and word.isalnum() and _DIGITS.search(word)):
        return "0"
    return "0" if len(_DIGITS.findall(word)) > 1 else _DIGITS.sub("0", word)
