"""Tracks whether the agent is still working on a skill's own task.

The hook keeps crediting a skill after its task has ended.
"""

import math

from retrofit_watch.runs import user_requests

MAX_CALLS = 20
CLOSE_CALLS = 3
ANSWER_WORDS = 4


class SkillTask:
    """The state of the task that a skill was loaded for.

    The task lasts from each contact with the skill: its load, a read of its files, or a step.
    """

    def __init__(self) -> None:
        # The calls since the last contact; infinite once the user asks for something else.
        self.distance = 0.0
        self.has_begun = False  # the agent has done or said something since the load
        self.is_uninterrupted = True  # the user has only answered the agent's questions
        self._agent_asked = False  # the agent's last reply had a question, not yet answered
        self._is_after_command = False  # the user has just typed a command that loaded no skill
        self._last_reply = ""  # the agent's last reply, if it has made no call since
        self._was_followed_up = False  # the user has made a request since the agent finished

    @property
    def is_on(self) -> bool:
        """Whether the task is still going on.

        A request of a few words may be part of the task, but only for `MAX_CALLS` calls.
        """
        limit = MAX_CALLS if self._was_followed_up else math.inf
        return self.distance < limit and not self._is_after_command

    def note_load(self) -> None:
        """Start the task, as the skill has just been loaded."""
        self.distance = 0
        self.has_begun = False
        self.is_uninterrupted = True
        self._is_after_command = False
        self._last_reply = ""
        self._was_followed_up = False

    def note_contact(self) -> None:
        """Note that the agent took one of the skill's steps, or read one of its files."""
        self.distance = 0

    def note_retry(self) -> None:
        """Take the task up again for a retry, however it had ended."""
        self.distance = 0
        self.is_uninterrupted = True
        self._agent_asked = False
        self._is_after_command = False
        self._last_reply = ""
        self._was_followed_up = False

    def note_command(self, has_loaded: bool) -> None:
        """Note that the user typed a slash command, and whether it loaded a skill.

        A built-in command starts no turn. A command that does start one is a task of its own, so
        this task ends if the agent works next.
        """
        self._is_after_command = not has_loaded
        if not has_loaded:
            self.is_uninterrupted = False

    def note_call(self) -> None:
        """Note that the agent made a tool call."""
        self.distance = math.inf if self._is_after_command else self.distance + 1
        self.has_begun = True
        self._agent_asked = False
        self._is_after_command = False
        self._last_reply = ""

    def note_reply(self, text: str) -> None:
        """Note that the agent replied with this text."""
        self.has_begun = True
        self._agent_asked = user_requests.has_question(text[-600:])
        self._last_reply = text
        if self._is_after_command:
            self.distance = math.inf

    def is_followed_up_by(self, prompt: str) -> bool:
        """Tell whether a prompt is the user's first request since the agent finished the task.

        The answer is remembered, so call this only once for each prompt.
        """
        reply = self._last_reply
        self._last_reply = ""
        if self._was_followed_up or self.distance == math.inf or not reply:
            return False
        self._was_followed_up = user_requests.is_a_request(prompt, reply)
        return self._was_followed_up

    def note_prompt(self, text: str) -> None:
        """Note a prompt, which ends the task unless it is an answer or a word such as "yes"."""
        is_answer = self._agent_asked and len(text) < 200
        if not is_answer:
            self.is_uninterrupted = False
            if user_requests.length_in_words(text) > ANSWER_WORDS:
                self.distance = math.inf
        self._agent_asked = False
        self._is_after_command = False
