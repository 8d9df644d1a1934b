"""What an entry is called on screen. A queue line is as foreign as a transcript."""

from functools import lru_cache

from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import paths
from retrofit_watch.text import masking

_safe = lru_cache(maxsize=4096)(masking.safe_line)  # thousands of entries share a few names


def skills(entry: Entry) -> str:
    return _safe(", ".join(watch.label for watch in entry.watches)) or "no skill"


def step(entry: Entry) -> str:
    return _safe(entry.step)


def repo(entry: Entry) -> str:
    if entry.origin:
        return _safe(f"from {entry.origin}")
    return _safe(paths.checkout_name(entry.repo or entry.cwd))


def whereabouts(entry: Entry) -> str:
    return " ".join(filter(None, (step(entry), repo(entry))))
