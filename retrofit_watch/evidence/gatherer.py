"""Turns the signals of a walk into friction points, with all that the transcript says of each."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from retrofit_watch.evidence import blame, causes, symptoms
from retrofit_watch.evidence.calls import input_of, safe_input, subject_of
from retrofit_watch.evidence.model import (
    Call,
    How,
    Kind,
    Load,
    Point,
    Relevance,
)
from retrofit_watch.evidence.pairing import Pairing
from retrofit_watch.signals import friction
from retrofit_watch.signals import tracker as signals
from retrofit_watch.signals.walk import Walk
from retrofit_watch.skills.loaded import Loaded
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.steps import Instructions
from retrofit_watch.text.masking import MAX_MASKED_CHARS, clip, one_line, safe, safe_line
from retrofit_watch.transcript import times
from retrofit_watch.transcript.events import (
    AssistantEvent,
    Command,
    Event,
    Interrupt,
    Prompt,
    Reply,
    SkillText,
    ToolCall,
    ToolResult,
)
from retrofit_watch.transcript.failures import Cause, Failure

MAX_TEXT = 4000
NEARBY_CALLS = 3


class _File:
    """What is remembered only while one file is being read."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.calls: dict[str, ToolCall] = {}
        self.recent: deque[tuple[int, ToolCall]] = deque(maxlen=NEARBY_CALLS)
        self.wanting_calls: list[tuple[Point, int]] = []  # each with its full count of them
        self.pairing = Pairing()
        self.refusal: Point | None = None  # the next prompt may say why
        self.not_copied: list[Point | Load] = []
        self.args: dict[str, str] = {}  # by the id of the Skill call; a typed command has none
        self.loads = 0
        self.prompted_since_load = False


class Gatherer:
    def __init__(self, walk: Walk, unowned: bool, nearby_calls: bool) -> None:
        self._walk = walk
        self._unowned = unowned  # whether friction with no skill is wanted too
        self._nearby_calls = nearby_calls
        self._skills: dict[str, Instructions] = {}
        self._file = _File("")
        self._found: list[Point] = []
        self._latest: dict[Source, Load] = {}
        self._surroundings: list[str] = []
        self._taken: Load | None = None  # the latest load, until anything is counted for it
        self.loads: list[Load] = []
        self.branch = ""

    def run(self) -> Iterator[Point]:
        walk = self._walk
        for event, signal in walk:
            if walk.reader.path != self._file.path:
                self._file = _File(walk.reader.path)
            call = self._follow(event)
            self._taken = None if signal else self._taken
            if signal and signal != signals.WORK and (self._unowned or walk.tracker.current):
                self._add(event, Kind(signal), call)
            if type(event) is Prompt or type(event) is Command:
                self._end_turn(event)
        for point in self._found:
            _conclude(point)
            yield point

    def _follow(self, event: Event) -> ToolCall | None:
        """Keep track of calls and skills. For a result, return its call."""
        file, walk = self._file, self._walk
        if file.loads != walk.tracker.loads:
            file.loads, file.prompted_since_load = walk.tracker.loads, False
            self._note_load(event)
        if type(event) is ToolResult:
            call = file.calls.pop(event.call_id, None)
            if call:
                file.pairing.returned(call, event, walk.reader.line)
            return call
        if isinstance(event, AssistantEvent):
            file.refusal = None
            if walk.tracker.in_copy:  # then so was all that came before
                self._note_surroundings(event)
                while file.not_copied:
                    file.not_copied.pop().copied = True
            if type(event) is ToolCall:
                self._follow_call(event)
        elif type(event) is Command:
            file.args[""] = event.args
        return None

    def _note_load(self, event: Event) -> None:
        source = self._walk.tracker.current
        if type(event) is SkillText:
            self._note_surroundings(event)
            args = self._file.args.get(event.call_id, "")
            text = Loaded(event.folder, event.text, args, self._surroundings)
            self._skills[source] = Instructions(text)
            # `plugin:name` was taken for a command, until its text showed it to be a skill.
            if self._taken and _is_name_of(self._taken.source, source):
                self.loads.remove(self._latest.pop(self._taken.source))
        elif source in self._latest:  # a repeat load, with no new text
            return
        else:
            text = None
        load = self._taken = self._latest[source] = Load(source, times.seconds(event), text)
        self._file.not_copied.append(load)
        self.loads.append(load)

    def _note_surroundings(self, event: Event) -> None:
        for value in (*event.session_ids, event.cwd):
            if value not in self._surroundings:
                self._surroundings.append(value)

    def _follow_call(self, call: ToolCall) -> None:
        file = self._file
        file.calls[call.id] = call
        file.pairing.called(call)
        if call.tool == "Skill":
            file.args[call.id] = call.skill_args
        if self._nearby_calls:
            file.recent.append((self._walk.reader.line, call))
            file.wanting_calls = [
                (p, full) for p, full in file.wanting_calls if len(p.nearby) < full
            ]
            for point, _ in file.wanting_calls:
                point.nearby.append(_nearby(*file.recent[-1]))

    def _end_turn(self, event: Prompt | Command) -> None:
        file = self._file
        if type(event) is Prompt:
            if file.refusal:
                file.refusal.summary = safe_line(f"{file.refusal.summary}, then said: {event.text}")
            file.prompted_since_load = file.prompted_since_load or not event.mid_turn
        file.refusal = None
        file.pairing = Pairing()

    def _add(self, event: Event, kind: Kind, call: ToolCall | None) -> None:
        assert isinstance(event, (ToolResult, Prompt, Interrupt, Reply))
        file, tracker = self._file, self._walk.tracker
        skill = self._skills.get(tracker.current)
        text = safe(event.text, MAX_MASKED_CHARS)
        call_id = call.id if call else kind.value
        point = Point(
            file=file.path,
            line=self._walk.reader.line,
            kind=kind,
            skill=safe_line(tracker.current.name) or None,
            tool=safe_line(call.tool) if call else None,
            input=safe_input(call) if call else None,
            text=clip(text, MAX_TEXT),
            cause=Cause.CORRECTION if kind is Kind.CORRECTION else Cause.INTERRUPT,
            noise=False,
            summary=one_line(text),
            record=event.uuid and safe_line(f"{event.uuid} {call_id}"),
            at=times.seconds(event),
            source=tracker.current,
            load=self._latest.get(tracker.current),
            copied=tracker.in_copy,
        )
        names_skill = False
        if kind is Kind.TOOL_ERROR:
            names_skill = self._explain_error(point, text, call, skill)
        elif kind is Kind.NARRATION:
            names_skill = _explain_narration(point, event.text, text, skill, tracker.current)
        elif kind is Kind.INTERRUPT:
            point.summary = "interrupted by the user"
            file.refusal = point
        author = call or event
        credited = isinstance(author, AssistantEvent) and author.credited_to_skill
        is_tied = bool(point.blame) or names_skill or credited
        point.other_task = bool(point.skill) and file.prompted_since_load and not is_tied

        if self._nearby_calls:
            point.nearby = [_nearby(*each) for each in file.recent]
            file.wanting_calls.append((point, len(point.nearby) + NEARBY_CALLS))
        file.not_copied.append(point)
        self._found.append(point)
        self.branch = self.branch or safe_line(event.branch)

    def _explain_error(
        self, point: Point, text: str, call: ToolCall | None, skill: Instructions | None
    ) -> bool:
        """Fill in the cause, summary and blame. True if the call names the skill's things."""
        failure = Failure(text)
        point.cause, summary = causes.diagnose(failure, subject_of(call))
        point.summary = one_line(summary)
        point.noise = point.cause is Cause.TOOL_MECHANICS
        if point.cause is Cause.REFUSED and not failure.users_words:
            self._file.refusal = point
        if call is None:
            return False
        self._file.pairing.failed(point, call)
        if skill is None:
            return False
        point.blame = blame.find(skill, call, point.cause, summary)
        return self._file.prompted_since_load and skill.is_named_in(point.input or "")


def _explain_narration(
    point: Point, reply: str, text: str, skill: Instructions | None, source: Source
) -> bool:
    """Fill in the cause and the summary. True if the sentence names the skill's things."""
    phrase = friction.narration_phrase(reply) or ""
    sentences = causes.narrating_sentences(text, phrase)
    if skill:
        naming = list(filter(skill.is_named_in, sentences))
    else:
        naming = [each for each in sentences if source.kind == "kit" and source.ref in each]
    is_substitution = phrase in friction.SUBSTITUTION_PHRASES
    point.cause = Cause.SUBSTITUTION if is_substitution else Cause.ABSENCE
    point.noise = is_substitution and not naming
    point.summary = one_line((naming or sentences)[0])
    point.phrase = phrase
    return bool(naming)


def _conclude(point: Point) -> None:
    """What can be said only once the rest of the turn is known."""
    if point.passed_later and point.passed_later.how is How.AFTER_EDITS:
        point.blame = None  # the command was right, and the code was wrong
    point.symptom = symptoms.of(point)
    point.relevance = (
        Relevance.TIED if point.blame else Relevance.FAR if point.noise else Relevance.NEAR
    )


def _is_name_of(command: Source, skill: Source) -> bool:
    return command.kind == "command" and command.endswith(f":{skill.name}")


def _nearby(line: int, call: ToolCall) -> Call:
    return Call(line, safe_line(call.tool), safe_line(input_of(call)))
