"""A skill whose load-time command failed. It never loaded, so only its file can show the line."""

from __future__ import annotations

import os

from retrofit_watch.evidence import causes
from retrofit_watch.evidence.blame import Tie
from retrofit_watch.evidence.loads import Loads
from retrofit_watch.evidence.model import Load, Point, Reason
from retrofit_watch.evidence.playbook import Page
from retrofit_watch.skills import files, location
from retrofit_watch.skills.loaded import Loaded
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.steps import Step
from retrofit_watch.text.masking import safe_line
from retrofit_watch.transcript.failures import Failure


def blame(point: Point, name: str, cwd: str, failure: Failure, loads: Loads) -> bool:
    """Tie the point to the skill of this name, and count that as a run of it."""
    command, output = failure.failed_at_load
    folders = location.candidates(name, cwd) if command and loads.are_local else ()
    folder = next((each for each in folders if os.path.isfile(files.main_file(each))), None)
    if folder is None:
        return False
    loaded = Loaded(folder, files.body_of(files.main_file(folder)), "", [])
    is_as_it_was = command in loaded.text
    load = Load(Source(f"skill:{folder}"), point.at, loaded if is_as_it_was else None, point.record)
    loads.all.append(load)
    page = Page(load, loaded, files.MAIN, loaded.text if is_as_it_was else command, is_as_it_was)
    lines = enumerate(page.text.split("\n"), 1)
    step = next((Step(n, [line.strip()]) for n, line in lines if command in line), None)
    Tie(Reason.LOAD, page, step).bind(point)
    point.cause, summary = causes.diagnose(Failure(f"Exit code 1\n{output}"), command)
    point.summary = safe_line(summary)
    return True
