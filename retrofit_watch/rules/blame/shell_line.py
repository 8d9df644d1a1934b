"""The shell names the line of a script that it could not run, and the skill has that line."""

from __future__ import annotations

from retrofit_watch.rules.failures.complaint import Complaint
from retrofit_watch.runs.card import Reason
from retrofit_watch.runs.matching import Match
from retrofit_watch.skills import templates
from retrofit_watch.skills.steps import Step


def find(complaint: Complaint) -> Match | None:
    """Also a line with no command in it, such as an assignment."""
    span = complaint.line_named
    ran = complaint.call.command[span.start : span.stop].strip()
    for page in complaint.moment.scene.pages if len(ran) > 5 else ():
        lines = enumerate(map(str.strip, page.text.split("\n")))
        found = [
            Step(index, [line])
            for index, line in lines
            if line[:4] == ran[:4] and templates.fills(templates.with_holes(line), ran)
        ]
        if found:
            return Match(Reason.STEP, page, None if found[1:] else found[0])
    return None
