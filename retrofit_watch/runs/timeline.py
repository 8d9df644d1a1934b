"""Follows a session's files, and gives each moment once enough of what follows it is known."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator

from retrofit_watch.runs import matching, page
from retrofit_watch.runs.loads import Loads
from retrofit_watch.runs.matching import Match
from retrofit_watch.runs.moment import NO_CALL, Moment, Scene
from retrofit_watch.runs.page import Page
from retrofit_watch.runs.session import Session
from retrofit_watch.runs.task import Task
from retrofit_watch.signals.tally import Ledger
from retrofit_watch.signals.tracker import INTERRUPT, TOOL_ERROR
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe_line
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
from retrofit_watch.transcript.failures import Cause, Failure

LOOKAHEAD = 40  # moments
MAX_PAGES = 200
MAX_PATHS = 10  # of one call
NO_SKILL = Skill("", "", "")


class Timeline:
    def __init__(
        self, session: Session, walk: Walk, ledger: Ledger, identify: Callable[[Source], Skill]
    ) -> None:
        self.loads = Loads(session, identify)
        self.branch = ""
        self._session, self._walk, self._ledger = session, walk, ledger

    def __iter__(self) -> Iterator[Moment]:
        walk, files = self._walk, list[_File]()
        waiting: deque[Moment] = deque()
        for event, signal in walk:
            if not files or files[-1].reader is not walk.reader:
                yield from waiting
                waiting.clear()
                files.append(_File(self._session, walk, self.loads, self._inherited(files)))
            tracker = walk.tracker
            self._ledger.observe(event, tracker, signal)
            moment = files[-1].see(event, signal)
            if signal and not self.branch and tracker.current:
                self.branch = safe_line(event.branch)
            # Only the assistant's records say that a fork copied them, and all before them.
            if tracker.in_copy and isinstance(event, AssistantEvent):
                self.loads.all_were_copied(event)
                for each in waiting:
                    each.is_copy = True
            if moment:
                if waiting:
                    waiting[-1].next = moment
                waiting.append(moment)
                if len(waiting) > LOOKAHEAD:
                    yield waiting.popleft()
        yield from waiting

    def _inherited(self, files: list[_File]) -> list[Page]:
        """A subagent begins with the pages of its parent's skill."""
        source = self._walk.inherited
        own = ([e for e in each.scene.pages if e.run.source == source] for each in files)
        return next(filter(None, own), [])


class _File:
    """The main transcript, or a subagent's."""

    def __init__(self, session: Session, walk: Walk, loads: Loads, pages: list[Page]) -> None:
        self.reader, self._tracker, self._loads = walk.reader, walk.tracker, loads
        self.scene = Scene(session, self.reader.path, Source(), NO_SKILL, tuple(pages))
        self._task = Task()
        self._calls: dict[str, tuple[ToolCall, int]] = {}  # awaiting a result, each with its line
        self._args: dict[str, str] = {}  # by the id of the Skill call; a typed command has none
        self._typed = ""
        self._is_stopped = False  # by the user, who has yet to say why
        self._load_count = 0
        self._set_scene()

    def see(self, event: Event, signal: str | None) -> Moment | None:
        has_loaded = self._load_count != self._tracker.loads or type(event) is SkillText
        if has_loaded:
            self._load(event)
        if signal:
            self._loads.counted(self.scene.source, event, self._tracker.in_copy)
        if isinstance(event, (AssistantEvent, Command)):
            self._is_stopped = False
        elif signal == INTERRUPT or (signal == TOOL_ERROR and _is_a_bare_refusal(event)):
            self._is_stopped = True
        moment = None
        if type(event) is ToolCall:
            self._task.called()
            self._calls[event.id] = event, self.reader.line
            if event.tool == "Skill":
                self._args[event.id] = event.skill_args
        elif type(event) is ToolResult:
            moment = self._returned(event, signal)
        elif type(event) is Reply and event.text.strip():
            self._task.replied(event.text)
            moment = self._moment(event, signal)
        elif type(event) is Prompt:
            moment = self._moment(event, signal)
            moment.is_an_answer, self._is_stopped = self._is_stopped, False
            if not event.mid_turn:
                self._task.prompted(event.text)
        elif type(event) is Command:
            self._typed, self._args[""] = event.name, event.args
            self._task.commanded(has_loaded)
            moment = self._moment(event, signal)
        elif type(event) is Interrupt and signal:
            moment = self._moment(event, signal)
        elif type(event) is LoadFailure:
            moment = self._moment(event, signal)
            moment.matches = self._failed_load(self._typed, event, event.text)
        return moment

    def _moment(self, event: Event, signal: str | None) -> Moment:
        task, is_copy = self._task, self._tracker.in_copy
        return Moment(
            event, signal, self.reader.line, self.scene, task.distance, task.has_begun, is_copy
        )

    def _load(self, event: Event) -> None:
        self._load_count = self._tracker.loads
        self._task.loaded()
        if type(event) is SkillText:  # it is a load even if another skill stays current
            self._set_scene(self._loads.add_text(event, self._args.get(event.call_id, "")))
        else:
            self._loads.add_name(self._tracker.current, event)
            self._set_scene()

    def _set_scene(self, new: Page | None = None) -> None:
        scene, source, pages = self.scene, self._tracker.current, self.scene.pages
        if new:
            others = (e for e in pages if (e.run.source, e.name) != (new.run.source, new.name))
            pages = (new, *others)[:MAX_PAGES]
        skill = self._loads.skill_of(source) if source else NO_SKILL
        self.scene = Scene(scene.session, scene.file, source, skill, pages)

    def _returned(self, result: ToolResult, signal: str | None) -> Moment:
        call, line = self._calls.pop(result.call_id, (NO_CALL, 0))
        matches = self._follow(call, result) if self.scene.pages else []
        moment = self._moment(result, signal)
        if result.failed and call.skill:
            matches = self._failed_load(call.skill, result, result.text)
        moment.call, moment.called_at, moment.matches = call, line, matches
        return moment

    def _follow(self, call: ToolCall, result: ToolResult) -> list[Match]:
        """Note the steps that the call reached, and any file of a skill that it read."""
        pages = self.scene.pages
        segments = shell_words.commands(call.command) if call.command else []
        matches = matching.of_command(pages, segments) if segments else []
        if not self._tracker.in_copy:
            given = [word for each in segments for word in each.words[1:] if "/" in word]
            reached = list(matches)
            for path in filter(None, [call.sought, *given[:MAX_PATHS]]):
                reached += matching.of_path(pages, path)
            name = call.agent_type or call.skill or (call.tool.startswith("mcp__") and call.tool)
            for match in (*reached, name and matching.of_name(pages, name)):
                if match and match.step:
                    match.page.reached.update(match.step.span)
        read = None if result.failed else page.shown_by(call, result, pages)
        if read:
            self._loads.pages.append(read)
            self._set_scene(read)
        if read or any(match.is_distinctive for match in matches):
            self._task.distance = 0
        return matches

    def _failed_load(self, name: str, event: Event, error: str) -> list[Match]:
        command, _ = Failure(error).failed_at_load
        match = self._loads.add_failed(name, event, command) if command else None
        return [match] if match else []


def _is_a_bare_refusal(event: Event) -> bool:
    failure = Failure(event.text[:2000] if type(event) is ToolResult else "")
    return failure.cause is Cause.REFUSED and not failure.users_words
