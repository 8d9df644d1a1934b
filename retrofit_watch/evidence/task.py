"""Whether the agent is still at the skill's own task. The hook's attribution outlasts it."""

from __future__ import annotations

MAX_CALLS = 20
CLOSE_CALLS = 3
ANSWER_WORDS = 4


class Task:
    """It lasts from each contact with the skill: its load, one of its files, or a step."""

    def __init__(self) -> None:
        self.has_begun = False  # the agent has done or said something since the load
        self._calls = 0
        self._is_over = False
        self._was_asked = False
        self._was_commanded = False

    @property
    def goes_on(self) -> bool:
        return not self._is_over and self._calls <= MAX_CALLS

    @property
    def is_close(self) -> bool:
        """Whether the agent has only just come from the skill."""
        return not self._is_over and self._calls <= CLOSE_CALLS

    @property
    def has_had_no_other(self) -> bool:
        """However long it has taken, the user has asked for nothing else."""
        return not self._is_over

    def loaded(self) -> None:
        self.has_begun = self._was_commanded = False
        self.touched_the_skill()

    def touched_the_skill(self) -> None:
        self._calls, self._is_over = 0, False

    def commanded(self, has_loaded: bool) -> None:
        """A built-in command starts no turn. One that does is a task of its own."""
        self._was_commanded = not has_loaded

    def called(self) -> None:
        self._calls += 1
        self._is_over, self._was_commanded = self._is_over or self._was_commanded, False
        self._was_asked, self.has_begun = False, True

    def replied(self, text: str) -> None:
        self._was_asked, self.has_begun = "?" in text[-600:], True

    def prompted(self, text: str) -> None:
        """An answer, or a word such as "yes", goes on with the task."""
        is_answer = self._was_asked and len(text) < 200
        self._is_over |= not (is_answer or len(text.split()) <= ANSWER_WORDS)
        self._was_asked = self._was_commanded = False
