"""Whether the agent is still at the skill's own task. The hook's attribution outlasts it."""

import math

from retrofit_watch.runs import user_requests

MAX_CALLS = 20
CLOSE_CALLS = 3
ANSWER_WORDS = 4


class SkillTask:
    """It lasts from each contact with the skill: its load, one of its files, or a step."""

    def __init__(self) -> None:
        self.distance = 0.0  # the calls since then; infinite once the user asks for something else
        self.has_begun = False  # the agent has done or said something since the load
        self.is_uninterrupted = True  # the user has only answered the agent's questions
        self._was_asked = False
        self._was_commanded = False
        self._last_words = ""  # the agent's, if it has made no call since
        self._was_followed_up = False

    @property
    def is_on(self) -> bool:
        """A request of a few words may be part of it, but not for long."""
        limit = MAX_CALLS if self._was_followed_up else math.inf
        return self.distance < limit and not self._was_commanded

    def loaded(self) -> None:
        self.has_begun = self._was_commanded = self._was_followed_up = False
        self._last_words = ""
        self.distance, self.is_uninterrupted = 0, True

    def touched_skill(self) -> None:
        """Note that the agent took one of the skill's steps, or read one of its files."""
        self.distance = 0

    def retried(self) -> None:
        """Take the task up again, however it had ended."""
        self.distance, self._last_words, self.is_uninterrupted = 0, "", True
        self._was_asked = self._was_commanded = self._was_followed_up = False

    def commanded(self, has_loaded: bool) -> None:
        """A built-in command starts no turn. One that does is a task of its own."""
        self._was_commanded = not has_loaded
        self.is_uninterrupted &= has_loaded

    def called(self) -> None:
        self.distance = math.inf if self._was_commanded else self.distance + 1
        self._was_commanded, self._was_asked, self.has_begun = False, False, True
        self._last_words = ""

    def replied(self, text: str) -> None:
        self._was_asked, self.has_begun = user_requests.asks(text[-600:]), True
        self._last_words = text
        self.distance = math.inf if self._was_commanded else self.distance

    def is_followed_up_by(self, prompt: str) -> bool:
        """Whether this is the user's first request since the load, and the agent had finished."""
        reply, self._last_words = self._last_words, ""
        if self._was_followed_up or self.distance == math.inf or not reply:
            return False
        self._was_followed_up = user_requests.is_a_request(prompt, reply)
        return self._was_followed_up

    def prompted(self, text: str) -> None:
        """An answer, or a word such as "yes", goes on with the task."""
        is_answer = self._was_asked and len(text) < 200
        self.is_uninterrupted &= is_answer
        if not (is_answer or user_requests.length_in_words(text) <= ANSWER_WORDS):
            self.distance = math.inf
        self._was_asked = self._was_commanded = False
