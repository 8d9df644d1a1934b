"""Names an entry's skills, step and repo for the screen.

The names are masked, since a queue line is no more trusted than a transcript.
"""

from functools import lru_cache

from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import paths
from retrofit_watch.text import masking

_safe = lru_cache(maxsize=4096)(masking.safe_line)  # thousands of entries share a few names


def skills(entry: Entry) -> str:
    """Return the labels of the entry's skills, joined by commas."""
    return _safe(", ".join(watch.label for watch in entry.watches)) or "no skill"


def step(entry: Entry) -> str:
    """Return the pipeline step that the queue line names."""
    return _safe(entry.step)


def repo(entry: Entry) -> str:
    """Return the name of the entry's checkout or, if it was imported, where it came from."""
    if entry.origin:
        return _safe(f"from {entry.origin}")
    return _safe(paths.checkout_name(entry.repo or entry.cwd))


def whereabouts(entry: Entry) -> str:
    """Return the entry's step and repo, joined by a space."""
    return " ".join(filter(None, (step(entry), repo(entry))))
