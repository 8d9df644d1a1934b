"""The points that words make: the user's corrections and objections, and narrated detours."""

from __future__ import annotations

from retrofit_watch.evidence import expected, narration, objections
from retrofit_watch.evidence.model import Kind, Point, Reason, Relevance
from retrofit_watch.evidence.notebook import Notebook
from retrofit_watch.signals import friction
from retrofit_watch.text.masking import one_line, safe_line
from retrofit_watch.transcript.events import Interrupt, Prompt, Reply
from retrofit_watch.transcript.failures import Cause


class FromWords:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._stop: Point | None = None  # a refusal or an interrupt: the next prompt may say why
        self._doubt: Point | None = None  # a prompt, which is an objection if the reply concedes

    def refused(self, point: Point, words: str) -> None:
        if words:
            self._tie(point, words)
        else:
            self._stop = point

    def interrupted(self, event: Interrupt) -> None:
        notebook = self._notebook
        point = notebook.add(notebook.draft(event, Kind.INTERRUPT, Cause.INTERRUPT, event.text))
        point.summary, self._stop = "interrupted by the user", point

    def commanded(self) -> None:
        self._stop = None

    def answered(self) -> None:
        self._stop = None

    def prompted(self, prompt: Prompt, corrects: bool) -> None:
        notebook, stop, words = self._notebook, self._stop, prompt.text
        self._stop = self._doubt = None
        if stop:
            stop.summary = safe_line(f"{stop.summary}, then said: {words}")
        if corrects:
            point = notebook.draft(prompt, Kind.CORRECTION, Cause.CORRECTION, words)
            self._tie(notebook.add(point), words)
        elif stop and objections.only_resumes(words):
            stop.reason = Reason.PAUSE
        elif stop:
            self._tie(stop, words)
        elif notebook.current and notebook.task.has_begun and len(words) <= objections.MAX_CHARS:
            hint = notebook.draft(prompt, Kind.OBJECTION, Cause.OBJECTION, words)
            self._tie(hint, words)
            if objections.pushes_back(words):
                notebook.add(hint)
            else:
                self._doubt = hint
        if not prompt.mid_turn:
            notebook.task.prompted(words)

    def replied(self, reply: Reply, narrates: bool) -> None:
        if self._doubt and objections.concedes(reply.text):
            self._notebook.add(self._doubt)
        self._doubt = None
        self._notebook.task.replied(reply.text)
        if narrates:
            self._narrated(reply)

    def _narrated(self, reply: Reply) -> None:
        notebook, source = self._notebook, self._notebook.current
        phrase = friction.narration_phrase(reply.text) or ""
        substitutes = phrase in friction.SUBSTITUTION_PHRASES
        cause = Cause.SUBSTITUTION if substitutes else Cause.ABSENCE
        point = notebook.add(notebook.draft(reply, Kind.NARRATION, cause, reply.text))
        said = narration.sentences(notebook.latest_text, phrase)
        pages = notebook.playbook.pages_of(source)
        naming = [each for each in said if narration.names_a_thing(each, pages, source)]
        point.noise, point.phrase = substitutes and not naming, phrase
        point.summary = one_line((naming or said)[0])
        if point.reason is not Reason.OWN_TASK:
            return
        tie = narration.tie_of((naming or said)[0], phrase, pages)
        if tie and not expected.allows_for_absence(tie):
            point.noise = False
            tie.bind(point)
        elif substitutes or not naming:  # such words are mostly about the code being written
            point.reason = Reason.NOISE

    def _tie(self, point: Point, words: str) -> None:
        if point.relevance is Relevance.TIED:
            return
        # The user answers the whole turn, however long ago the skill was last touched in it.
        notebook = self._notebook
        is_own = bool(point.source) and notebook.task.has_had_no_other
        point.reason = Reason.OWN_TASK if is_own else Reason.OTHER_TASK
        if tie := objections.tie_of(words, notebook.playbook, point.source, is_own):
            tie.bind(point)
