"""The loads of a session, with the arguments and surroundings of each."""

from __future__ import annotations

from retrofit_watch.evidence.model import Load, Point
from retrofit_watch.skills.loaded import Loaded
from retrofit_watch.skills.source import Source
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import Event, SkillText, ToolCall


class Loads:
    def __init__(self, are_local: bool) -> None:
        self.are_local = are_local  # false for another machine's session
        self.all: list[Load] = []
        self.latest: dict[Source, Load] = {}
        self._surroundings: list[str] = []
        self._resumed: dict[Load, float] = {}
        self._unused: Load | None = None  # the latest, until anything is counted for it

    def add(self, source: Source, event: Event, args: str) -> Load | None:
        """None for a repeat load, which has no new text."""
        text = None
        if type(event) is SkillText:
            self.note_surroundings(event)
            text = Loaded(event.folder, event.text, args, self._surroundings, self.are_local)
            # `plugin:name` was taken for a command, until its text showed it to be a skill.
            taken = self._unused.source if self._unused else Source()
            if taken.kind == "command" and taken.endswith(f":{source.name}"):
                self.all.remove(self.latest.pop(taken))
        elif source in self.latest:
            return None
        load = self._unused = self.latest[source] = Load(
            source, times.seconds(event), text, event.uuid
        )
        self.all.append(load)
        return load

    def counted(self, source: Source, event: Event, in_copy: bool) -> None:
        """A fork that works on under a skill that it copied has a run of its own, from then."""
        self._unused, load = None, self.latest.get(source)
        if load and load.copied and not in_copy and type(event) is ToolCall:
            load.copied, load.record = False, event.uuid
            self._resumed[load] = times.seconds(event)

    def runs(self) -> list[Load]:
        for load, moment in self._resumed.items():
            load.at = moment
        return self.all

    def note_surroundings(self, event: Event) -> None:
        for value in (*event.session_ids, event.cwd):
            if value not in self._surroundings:
                self._surroundings.append(value)

    def at_the_time_of(self, point: Point) -> Load | None:
        own = [load for load in self.all if load.source == point.source]
        return next((load for load in reversed(own) if load.at <= point.at), next(iter(own), None))
