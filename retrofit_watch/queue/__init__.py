"""Reads and writes `queue.jsonl` and `done.jsonl`, the record of entries, and `metrics.jsonl`."""

from retrofit_watch.queue.reading import DONE, QUEUE, QueueListing, QueueReader, read, stamps
from retrofit_watch.queue.writing import (
    PATIENCE_SECONDS,
    append,
    append_chosen,
    finish,
    record_finished,
    restore,
    withdraw,
)

__all__ = [
    "DONE",
    "PATIENCE_SECONDS",
    "QUEUE",
    "QueueListing",
    "QueueReader",
    "append",
    "append_chosen",
    "finish",
    "read",
    "record_finished",
    "restore",
    "stamps",
    "withdraw",
]
