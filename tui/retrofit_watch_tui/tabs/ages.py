"""Says how long ago something happened."""

from retrofit_watch.text.plurals import count

DAY = 86400
_UNITS = ((365 * DAY, "year"), (DAY, "day"), (3600, "hour"), (60, "minute"))


def short(moment: float, now: float) -> str:
    """Return a moment's age in a few characters, such as `3d`."""
    for seconds, unit in _UNITS:
        if now - moment >= seconds:
            return f"{int((now - moment) // seconds)}{unit[0]}" if moment else "?"
    return "now"


def ago(moment: float, now: float) -> str:
    """Return a moment's age in words, such as `3 days ago`."""
    for seconds, unit in _UNITS:
        if now - moment >= seconds:
            return f"{count(int((now - moment) // seconds), unit)} ago" if moment else "undated"
    return "just now"
