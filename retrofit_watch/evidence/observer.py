"""Follows the events of one file, and hands each to the part that can make a point of it."""

from __future__ import annotations

from retrofit_watch.evidence.from_calls import FromCalls
from retrofit_watch.evidence.from_words import FromWords
from retrofit_watch.evidence.model import Point
from retrofit_watch.evidence.notebook import Notebook
from retrofit_watch.signals import tracker as signals
from retrofit_watch.skills.source import Source
from retrofit_watch.transcript.events import (
    AssistantEvent,
    Command,
    Event,
    Interrupt,
    LoadFailure,
    Prompt,
    Reply,
    SkillText,
    ToolCall,
    ToolResult,
)


class Observer:
    def __init__(self, notebook: Notebook) -> None:
        self.notebook = notebook
        self._words = FromWords(notebook)
        self._calls = FromCalls(notebook, on_refusal=self._words.refused)
        self._args: dict[str, str] = {}  # by the id of the Skill call; a typed command has none
        self._typed = ""
        self._load_count = 0
        self._last_load: Event | None = None

    def see(self, event: Event, signal: str | None) -> None:
        notebook = self.notebook
        if self._load_count != notebook.tracker.loads or type(event) is SkillText:
            self._loaded(event)
        if signal:
            notebook.loads.counted(notebook.current, event, notebook.tracker.in_copy)
        if type(event) is ToolResult:
            self._calls.returned(event, signal == signals.TOOL_ERROR)
        elif isinstance(event, AssistantEvent):
            self._assistant_spoke(event, signal == signals.NARRATION)
        elif type(event) is Interrupt and signal:
            self._words.interrupted(event)
        elif type(event) is Prompt:
            self._words.prompted(event, signal == signals.CORRECTION)
            self._calls.end_turn()
        elif type(event) is Command:
            self._typed, self._args[""] = event.name, event.args
            self._words.commanded()
            notebook.task.commanded(has_loaded=self._last_load is event)
            self._calls.end_turn()
        elif type(event) is LoadFailure:
            self._calls.failed_to_load(event, self._typed)

    def conclude(self) -> list[Point]:
        return self.notebook.points + self._calls.borne_out()

    def _loaded(self, event: Event) -> None:
        notebook = self.notebook
        self._load_count = notebook.tracker.loads
        notebook.task.loaded()
        self._last_load, source, args = event, notebook.current, ""
        if type(event) is SkillText:  # it is a load even if another skill stays current
            source, args = Source(f"skill:{event.folder}"), self._args.get(event.call_id, "")
        if load := notebook.loads.add(source, event, args):
            notebook.loaded(load)

    def _assistant_spoke(self, event: AssistantEvent, narrates: bool) -> None:
        notebook = self.notebook
        if notebook.tracker.in_copy:
            notebook.loads.note_surroundings(event)
            notebook.all_so_far_was_copied()
        self._words.answered()
        if type(event) is ToolCall:
            notebook.called(event)
            self._calls.called(event)
            if event.tool == "Skill":
                self._args[event.id] = event.skill_args
        elif type(event) is Reply and event.text.strip():
            self._words.replied(event, narrates)
