"""A record's timestamp as a number. Apart from `events`, as the hook has no use for `datetime`."""

from __future__ import annotations

from datetime import datetime


def seconds(timestamp: str) -> float:
    """Since the epoch; 0 if the record does not say."""
    try:
        # Python 3.9 does not know the `Z`.
        return max(0.0, datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp())
    except (ValueError, OverflowError, OSError):
        return 0.0
