"""Commands and agents, for which a transcript has a name and a text, but no path."""

from __future__ import annotations

import os

from retrofit_watch.signals.session_walker import SessionWalker
from retrofit_watch.skills import definitions, files
from retrofit_watch.skills.definitions import Definitions
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk
from retrofit_watch.transcript import times
from retrofit_watch.transcript.extras import InjectedText, SystemPrompt

AgentAndPrompt = tuple[Source, SystemPrompt]


class CommandAndAgentFinder:
    """Gives each its file. With no `Definitions`, the session is another machine's."""

    def __init__(self, walk: SessionWalker, on_this_machine: Definitions | None) -> None:
        self._walk, self._definitions = walk, on_this_machine
        self._agent = ""  # the name of the one that is the whole session
        self._text: str | None = None  # its latest

    def find_command(self, name: str, body: InjectedText) -> Source | None:
        if self._definitions is None or not body.text:
            return None
        return self._definitions.find_command(name, body.cwd, body.text)

    def find_subagent(self, name: str, cwd: str) -> AgentAndPrompt | None:
        """Find the agent of the file being read.

        An older client does not record the text. Then today's serves, if it is as it was.
        """
        if self._definitions is None or not self._definitions.may_have_agent(name, cwd):
            return None
        prompt = self._walk.find_agent_prompt()
        file = prompt and self._definitions.find_agent(name, cwd, prompt.text)
        if not (prompt and file):
            return None
        is_as_it_was = disk.modified_time(file.path) < times.seconds(prompt.timestamp)
        if is_as_it_was and not (prompt.text or file.kit):  # a kit's may have run as a stale copy
            prompt.text = files.read_body(file.path)
        return file, prompt

    def find_agent_by_name(self, name: str) -> AgentAndPrompt | None:
        """Find the session's agent when it is first named, which is ahead of its text."""
        self._agent = name
        if self._text is not None or not name:
            return None
        prompt = self._walk.find_agent_prompt()
        return self.find_agent_by_prompt(prompt) if prompt else None

    def find_agent_by_prompt(self, prompt: SystemPrompt) -> AgentAndPrompt | None:
        """Find the session's agent anew if its text has changed."""
        name, cwd = self._agent, prompt.cwd
        if not name or prompt.text == self._text:
            return None
        self._text = prompt.text
        file = self._definitions.find_agent(name, cwd, prompt.text) if self._definitions else None
        # A text that no file here has was given on the command line.
        could_tell = self._definitions and prompt.text and os.path.isdir(cwd)
        if not (file or could_tell):
            file = definitions.guess_agent_file(name, cwd)
        return (file, prompt) if file else None
