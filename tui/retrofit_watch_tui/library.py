"""Gets an entry's evidence. Slow, so it is called from worker threads."""

from collections.abc import Callable

from retrofit_watch import Problem
from retrofit_watch.entry import Entry
from retrofit_watch.evidence import collect
from retrofit_watch.masking import safe_line
from retrofit_watch_tui import fastjson
from retrofit_watch_tui.item import Findings

Pause = Callable[[], object]


class Library:
    def examine(self, entry: Entry, pause: Pause, nearby_calls: bool = False) -> Findings:
        try:
            options = collect.Options(fastjson.parse, pause, nearby_calls)
            return Findings(collect.of_entry(entry, options))
        except collect.TranscriptGone:
            return Findings(None, gone=True)
        except Problem as problem:
            return Findings(None, trouble=safe_line(str(problem), 500))
