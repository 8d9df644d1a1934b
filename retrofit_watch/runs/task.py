"""Whether the agent is still at the skill's own task. The hook's attribution outlasts it."""

import math

MAX_CALLS = 20
CLOSE_CALLS = 3
ANSWER_WORDS = 4


class Task:
    """It lasts from each contact with the skill: its load, one of its files, or a step."""

    def __init__(self) -> None:
        self.distance = 0.0  # the calls since then; infinite once the user asks for something else
        self.has_begun = False  # the agent has done or said something since the load
        self._was_asked = False
        self._was_commanded = False

    def loaded(self) -> None:
        self.has_begun = self._was_commanded = False
        self.distance = 0

    def commanded(self, has_loaded: bool) -> None:
        """A built-in command starts no turn. One that does is a task of its own."""
        self._was_commanded = not has_loaded

    def called(self) -> None:
        self.distance = math.inf if self._was_commanded else self.distance + 1
        self._was_commanded, self._was_asked, self.has_begun = False, False, True

    def replied(self, text: str) -> None:
        self._was_asked, self.has_begun = "?" in text[-600:], True

    def prompted(self, text: str) -> None:
        """An answer, or a word such as "yes", goes on with the task."""
        is_answer = self._was_asked and len(text) < 200
        if not (is_answer or len(text.split()) <= ANSWER_WORDS):
            self.distance = math.inf
        self._was_asked = self._was_commanded = False
