"""Converts timestamps to numbers. It is kept out of `events` to spare the hook `datetime`."""

from __future__ import annotations

from datetime import datetime


def to_seconds(timestamp: str) -> float:
    """Convert an ISO 8601 timestamp to seconds since the epoch; 0 if it is empty or invalid."""
    try:
        # Python 3.9 does not know the `Z`.
        return max(0.0, datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp())
    except (ValueError, OverflowError, OSError):
        return 0.0
