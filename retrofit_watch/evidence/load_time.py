"""A skill whose load-time command failed. It never loaded, so only its file can show the line."""

from __future__ import annotations

from retrofit_watch.evidence import causes
from retrofit_watch.evidence.blame import MAX_TEXT
from retrofit_watch.evidence.model import Blame, Point, Reason
from retrofit_watch.skills import files, location
from retrofit_watch.skills.source import Source
from retrofit_watch.text.masking import safe, safe_line
from retrofit_watch.transcript.failures import Failure


def blame(point: Point, name: str, cwd: str, failure: Failure) -> bool:
    """Tie the point to the skill of this name, if that has the command that failed."""
    command, output = failure.failed_at_load
    for folder in location.candidates(name, cwd) if command else ():
        path = files.main_file(folder)
        for number, line in enumerate(files.lines_of(path), 1):
            if command in line:
                point.reason, point.owner, point.load = Reason.LOAD, Source(f"skill:{folder}"), None
                point.blame = Blame(path, number, safe(line.strip(), MAX_TEXT), number)
                point.cause, summary = causes.diagnose(Failure(f"Exit code 1\n{output}"), command)
                point.summary = safe_line(summary)
                if point.kind.is_hint:
                    point.skill = safe_line(point.owner.name)
                return True
    return False
