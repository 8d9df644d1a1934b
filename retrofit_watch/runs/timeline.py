"""Follows a session's files, and gives each moment once enough of what follows it is known."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from retrofit_watch.runs import matching, page
from retrofit_watch.runs.loads import NO_SKILL, Loads, note_passing
from retrofit_watch.runs.matching import Match
from retrofit_watch.runs.moment import NO_CALL, Moment, Scene
from retrofit_watch.runs.opened_skills import OpenedSkills
from retrofit_watch.runs.page import Page
from retrofit_watch.runs.session import Session
from retrofit_watch.runs.task import Task
from retrofit_watch.signals.tally import Ledger
from retrofit_watch.signals.tracker import INTERRUPT, TOOL_ERROR
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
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
    TaskEnd,
    ToolCall,
    ToolResult,
)
from retrofit_watch.transcript.failures import Cause, Failure

LOOKAHEAD = 40  # moments
MAX_PAGES = 200


class Timeline:
    def __init__(
        self, session: Session, walk: Walk, ledger: Ledger, identify: Callable[[Source], Skill]
    ) -> None:
        self.loads = Loads(session, identify)
        self.transcript, self.branch = session.transcript, ""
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
        self._in_background: dict[str, Moment] = {}  # by the call's id, and by the task's
        self._opened = OpenedSkills(loads)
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
        elif type(event) is TaskEnd:
            moment = self._ended(event)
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
        if followed := self._opened.followed_by(call, self.scene.pages):
            self._loads.followed(followed)
            self._set_scene(followed)
        matches, reached = self._follow(call, result) if self.scene.pages else ([], [])
        self._opened.note(call, result, self.scene.pages)
        moment = self._moment(result, signal)
        if result.failed and call.skill:
            matches = self._failed_load(call.skill, result, result.text)
        moment.call, moment.called_at, moment.matches, moment.reached = call, line, matches, reached
        if moment.goes_on:
            started = replace(moment)  # not linked to the moments after it, which would all be kept
            self._in_background.update(dict.fromkeys([result.task_id or call.id, call.id], started))
        return self._with_outcome(moment)

    def _ended(self, end: TaskEnd) -> Moment | None:
        """The moment of its call over again, now with an outcome."""
        started = self._in_background.get(end.task_id) or self._in_background.get(end.call_id)
        if started is None:
            return None
        line, is_copy = self.reader.line, self._tracker.in_copy
        return self._with_outcome(replace(started, event=end, line=line, is_copy=is_copy))

    def _with_outcome(self, moment: Moment) -> Moment:
        if moment.has_passed:
            note_passing(each for each in moment.reached if moment.waited_for(each))
        elif moment.signal and moment.reached:
            self._loads.stopped[self.reader.path, moment.line] = moment.reached
        return moment

    def _follow(self, call: ToolCall, result: ToolResult) -> tuple[list[Match], list[Match]]:
        """The steps that the call came from and reached. Notes any file of a skill that it read."""
        pages = self.scene.pages
        matches = matching.of_command(pages, call) if call.command else []
        reached = [] if self._tracker.in_copy else [*matches, *matching.of_things(pages, call)]
        for match in reached:
            match.page.reached.update(match.step.span if match.step else ())
        read = None if result.failed else page.shown_by(call, result, pages)
        if read:
            self._loads.pages.append(read)
            self._set_scene(read)
        if read or any(each.is_distinctive and each.page.was_loaded for each in matches):
            self._task.distance = 0
        return matches, reached

    def _failed_load(self, name: str, event: Event, error: str) -> list[Match]:
        command, _ = Failure(error).failed_at_load
        match = self._loads.add_failed(name, event, command) if command else None
        return [match] if match else []


def _is_a_bare_refusal(event: Event) -> bool:
    failure = Failure(event.text[:2000] if type(event) is ToolResult else "")
    return failure.cause is Cause.REFUSED and not failure.users_words
