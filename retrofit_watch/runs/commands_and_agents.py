"""Finds the files of commands and agents, for which a transcript records no path."""

from __future__ import annotations

import os

from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.skills import definitions, files
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk
from retrofit_watch.transcript import times
from retrofit_watch.transcript.extra_events import InjectedText, SystemPrompt

AgentAndPrompt = tuple[Source, SystemPrompt]


class CommandAndAgentFinder:
    """A finder of the file of a command or an agent, by its name and its text.

    It has no `Definitions` if the session is another machine's.
    """

    def __init__(self, walker: SessionWalker, on_this_machine: Definitions | None) -> None:
        self._walker = walker
        self._definitions = on_this_machine
        self._agent_name = ""  # the agent that the whole session runs as, if any
        self._agent_text: str | None = None  # that agent's latest system prompt

    def find_command(self, name: str, body: InjectedText) -> Source | None:
        """Find the file on this machine that a command's text was loaded from."""
        if self._definitions is None or not body.text:
            return None
        return self._definitions.find_command(name, body.cwd, body.text)

    def find_subagent(self, name: str, cwd: str) -> AgentAndPrompt | None:
        """Find the file and the prompt of the subagent whose transcript is being read.

        An older client does not record the prompt's text. Then the file's text is used, if the
        file has not changed since.
        """
        if self._definitions is None or not self._definitions.may_have_agent(name, cwd):
            return None
        prompt = self._walker.find_agent_prompt()
        if not prompt:
            return None
        file = self._definitions.find_agent(name, cwd, prompt.text)
        if not file:
            return None
        is_unchanged = disk.modified_time(file.path) < times.to_seconds(prompt.timestamp)
        # A kit's agent may have run as a stale copy, so its file proves nothing.
        if is_unchanged and not prompt.text and not file.kit:
            prompt.text = files.read_body(file.path)
        return file, prompt

    def find_agent_by_name(self, name: str) -> AgentAndPrompt | None:
        """Note the name of the session's agent and, the first time, find its file and prompt.

        A transcript names the agent before it gives the agent's text.
        """
        self._agent_name = name
        if self._agent_text is not None or not name:
            return None
        prompt = self._walker.find_agent_prompt()
        return self.find_agent_by_prompt(prompt) if prompt else None

    def find_agent_by_prompt(self, prompt: SystemPrompt) -> AgentAndPrompt | None:
        """Find the file of the session's agent again, or return None if its prompt is unchanged."""
        name, cwd = self._agent_name, prompt.cwd
        if not name or prompt.text == self._agent_text:
            return None
        self._agent_text = prompt.text
        file = self._definitions.find_agent(name, cwd, prompt.text) if self._definitions else None
        # A text that no file here has was given on the command line.
        could_tell = self._definitions and prompt.text and os.path.isdir(cwd)
        if not (file or could_tell):
            file = definitions.guess_agent_file(name, cwd)
        return (file, prompt) if file else None
