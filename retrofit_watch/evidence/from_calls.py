"""The points that calls make: errors, failures that exited 0, and departures from a step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from retrofit_watch.evidence import blame, causes, departures, hidden, load_time, relevance
from retrofit_watch.evidence.attempts import Attempt, Complaint
from retrofit_watch.evidence.calls import safe_input, subject_of
from retrofit_watch.evidence.fixes import Fixes
from retrofit_watch.evidence.model import How, Kind, Pass, Point, Reason, Relevance
from retrofit_watch.evidence.notebook import Notebook
from retrofit_watch.evidence.playbook import Match, Playbook
from retrofit_watch.skills.steps import Step
from retrofit_watch.text.masking import clean, ends, safe_line
from retrofit_watch.transcript.events import LoadFailure, ToolCall, ToolResult
from retrofit_watch.transcript.failures import Cause, Failure


class FromCalls:
    def __init__(self, notebook: Notebook, on_refusal: Callable[[Point, str], object]) -> None:
        self._notebook, self._on_refusal = notebook, on_refusal
        self._waiting: dict[str, ToolCall] = {}
        self._fixes = Fixes()
        self._empty: list[Point] = []  # each a failure only if a changed call then finds something
        self._departures: dict[Step, Point] = {}  # each one only if its step is never followed
        self._untied: list[tuple[Point, Attempt]] = []  # failures of everyday steps
        self._followed: set[Step] = set()

    def called(self, call: ToolCall) -> None:
        self._waiting[call.id] = call
        self._fixes.called(call)

    def end_turn(self) -> None:
        self._fixes = Fixes()

    def borne_out(self) -> list[Point]:
        """Settle what only the rest of the file could confirm, and return the hints among it."""
        for point, attempt in self._untied:
            blame.in_hindsight(point, attempt)
        found = [hint for hint in self._empty if hint.fix and hint.fix.how is How.CHANGED]
        return found + [h for step, h in self._departures.items() if step not in self._followed]

    def returned(self, result: ToolResult, is_point: bool) -> None:
        notebook, playbook = self._notebook, self._notebook.playbook
        call = self._waiting.pop(result.call_id, None)
        if call is None:
            if is_point:
                self._diagnosed(result, None)
            return
        attempt = Attempt(call, result, notebook.reader.line)
        if playbook:
            self._follow(attempt)
        if is_point:
            self._failed(attempt)
        elif not result.failed and (playbook or notebook.current):
            self._passed(attempt)
        edits_the_skill = call.writes and playbook.owner_of(call.file, call.cwd) is not None
        self._fixes.returned(attempt, edits_the_skill)

    def failed_to_load(self, event: LoadFailure, name: str) -> None:
        """A typed skill leaves no failed call, so the hook counts nothing."""
        hint = self._notebook.draft(event, Kind.HIDDEN_FAILURE, Cause.OTHER, event.text)
        if load_time.blame(hint, name, event.cwd, Failure(event.text), self._notebook.loads):
            self._notebook.add(hint)

    def _follow(self, attempt: Attempt) -> None:
        call, result, playbook = attempt.call, attempt.result, self._notebook.playbook
        attempt.matches = playbook.match(attempt.segments) if call.command else []
        self._followed.update(match.step for match in attempt.matches)
        if not self._notebook.tracker.in_copy:
            for match in (*attempt.matches, *_otherwise_reached(playbook, attempt)):
                match.page.trace.reached.update(match.step.span)
        has_read = not result.failed and playbook.add_read(call, result.text)
        if has_read or any(match.is_distinctive for match in attempt.matches):
            self._notebook.task.touched_the_skill()

    def _diagnosed(self, result: ToolResult, call: ToolCall | None) -> tuple[Point, Complaint]:
        notebook, failure = self._notebook, Failure(clean(ends(result.text)), result.was_denied)
        cause, summary = causes.diagnose(failure, subject_of(call))
        point = notebook.add(notebook.draft(result, Kind.TOOL_ERROR, cause, result.text, call))
        point.summary, point.noise = (
            _masked(summary, result.text, notebook.latest_text),
            cause is Cause.TOOL_MECHANICS,
        )
        point.reason = Reason.NOISE if point.noise else point.reason
        return point, Complaint(cause, summary, failure.output)

    def _failed(self, attempt: Attempt) -> None:
        call = attempt.call
        point, attempt.complaint = self._diagnosed(attempt.result, call)
        self._judge(point, attempt)
        failure = Failure(attempt.complaint.output)
        if call.skill:
            load_time.blame(point, call.skill, call.cwd, failure, self._notebook.loads)
        if point.cause is Cause.REFUSED:
            self._on_refusal(point, failure.users_words)

    def _passed(self, attempt: Attempt) -> None:
        notebook, call, output = self._notebook, attempt.call, attempt.result.text
        if call.in_background or not (attempt.matches or notebook.task.goes_on):
            return
        attempt.complaint = hidden.complaint_in(output, attempt.segments) if call.command else None
        if attempt.complaint:
            hint = self._hidden(attempt, attempt.complaint)
            if hint.relevance is Relevance.TIED or relevance.is_worth_a_hint(attempt.complaint):
                notebook.add(hint)
        elif hidden.is_empty(output):
            self._found_nothing(attempt)
        if not attempt.complaint and notebook.task.goes_on:
            self._look_for_a_departure(attempt)

    def _found_nothing(self, attempt: Attempt) -> None:
        call, output = attempt.call, attempt.result.text
        if call.sought != call.path:
            absent = Complaint(Cause.NOT_FOUND, f"no file is at {call.sought}", output)
            hint = self._hidden(replace(attempt, complaint=absent), absent)
            if hint.relevance is Relevance.TIED:
                self._notebook.add(hint)
        elif any(match.is_as_written for match in attempt.matches):
            nothing = Complaint(Cause.EMPTY_RESULT, f"{subject_of(call)} found nothing", output)
            hint = self._hidden(replace(attempt, complaint=nothing), nothing)
            if hint.relevance is Relevance.TIED:
                self._empty.append(hint)

    def _hidden(self, attempt: Attempt, complaint: Complaint) -> Point:
        result, kind = attempt.result, Kind.HIDDEN_FAILURE
        hint = self._notebook.draft(result, kind, complaint.cause, result.text, attempt.call)
        hint.summary = _masked(complaint.summary, result.text, self._notebook.latest_text)
        self._judge(hint, attempt)
        return hint

    def _look_for_a_departure(self, attempt: Attempt) -> None:
        notebook, call = self._notebook, attempt.call
        found = departures.find(notebook.playbook.pages_of(notebook.current), attempt)
        if found and found.step not in self._departures:
            used = found.used.removeprefix(call.cwd + "/")
            text = f"used {used} where the skill says {found.written}"
            hint = notebook.draft(attempt.result, Kind.DEPARTURE, Cause.DEPARTURE, text, call)
            hint.probable_fix = Pass(attempt.line, safe_input(call), How.CHANGED)
            blame.Tie(Reason.DEPARTED, found.page, found.step).bind(hint)
            self._departures[found.step] = hint

    def _judge(self, point: Point, attempt: Attempt) -> None:
        notebook = self._notebook
        tie = blame.find(notebook.playbook, attempt)
        point.reason = relevance.at_once(attempt, tie, notebook)
        if tie and point.relevance is Relevance.TIED:
            tie.bind(point)
        elif attempt.matches and not tie and point.reason is Reason.OWN_TASK:
            self._untied.append((point, attempt))
        if tie and tie.step:
            self._followed.add(tie.step)
        self._fixes.failed(point, attempt)


def _otherwise_reached(playbook: Playbook, attempt: Attempt) -> list[Match]:
    """The steps that give the call's path, or name its tool, agent or skill."""
    call = attempt.call
    if sought := call.sought:
        given = [sought]
    else:
        given = [word for each in attempt.segments for word in each.words[1:] if "/" in word]
    found = list(playbook.giving(given[:10]))
    name = call.agent_type or call.skill or (call.tool if call.tool.startswith("mcp__") else "")
    named = playbook.naming(name) if name else None
    return [*found, named] if named else found


def _masked(summary: str, text: str, masked_text: str) -> str:
    """A line can be a secret only because of the lines before it, as in a private key."""
    line = safe_line(summary)
    if summary in text and line[:60] not in " ".join(masked_text.split()):
        return "[masked]"
    return line
