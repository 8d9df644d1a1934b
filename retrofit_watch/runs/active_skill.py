"""Tracks which skill, command or agent is at work in one transcript file, and its texts."""

from __future__ import annotations

from typing import NamedTuple

from retrofit_watch.runs import skill_task
from retrofit_watch.runs.commands_and_agents import AgentAndPrompt, CommandAndAgentFinder
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_events import SkillContext
from retrofit_watch.runs.run_tracker import NO_SKILL, RunTracker
from retrofit_watch.runs.session import Run, Session
from retrofit_watch.runs.skill_task import SkillTask
from retrofit_watch.signals.tracker import SignalTracker
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.transcript.events import Event, SkillText, SlashCommand, ToolCall
from retrofit_watch.transcript.extra_events import (
    AgentSetting,
    AgentStart,
    ExtraEvent,
    InjectedText,
    SystemPrompt,
)

MAX_FILES_IN_CONTEXT = 200
TYPED = ""  # stands for the call id that a typed command lacks


class InheritedState(NamedTuple):
    """What a subagent takes over from its parent, as it was at the call that started it."""

    command_or_agent: Source = NOTHING
    is_in_task: bool = True
    cwd: str = ""
    loaded_files: tuple[LoadedFile, ...] = ()
    run: Run | None = None  # a later load of the same skill may be of another version


class ActiveSkill:
    """The skill, command or agent at work. `context` always describes the present state.

    The hook's `SignalTracker` knows skills and kits. This class adds commands and agents.
    """

    def __init__(
        self,
        session: Session,
        file: str,
        signals: SignalTracker,
        runs: RunTracker,
        finder: CommandAndAgentFinder,
        inherited: InheritedState,
    ) -> None:
        self.task = SkillTask()
        self.session_agent = NOTHING  # the agent that is the whole session, if there is one
        self.cwd = inherited.cwd
        self.context = SkillContext(session, file, NOTHING, NO_SKILL, inherited.loaded_files)
        self._signals = signals
        self._runs = runs
        self._finder = finder
        self._is_main_file = file == session.transcript
        self._command_or_agent = inherited.command_or_agent
        self._pays_for_requests = inherited.is_in_task
        self._loads_seen = 0
        self._arguments: dict[str, str] = {}  # by the id of the call that asked for a skill
        self._awaited_commands: dict[str, str] = {}  # names whose text may follow, by the same ids
        self._update_context()

    @property
    def is_session_agent(self) -> bool:
        """Whether the session's agent is at work itself, and not a skill that it loaded."""
        return bool(self.session_agent) and self.context.source == self.session_agent

    @property
    def is_in_task(self) -> bool:
        """Whether the present work, and its cost, belong to what is active."""
        return self.is_session_agent or (self._pays_for_requests and self.task.is_on)

    def state_for_subagent(self, call: ToolCall) -> InheritedState:
        run = self._runs.latest(self.context.source)
        files = self.context.loaded_files
        return InheritedState(self._command_or_agent, self.is_in_task, call.cwd, files, run)

    def note_load(self, event: Event, was_typed: bool) -> bool:
        """Start a run if this event loaded a skill or a kit. Return whether it loaded one."""
        if self._loads_seen == self._signals.loads and type(event) is not SkillText:
            return False
        self._loads_seen = self._signals.loads
        if type(event) is ToolCall and (self.session_agent or self._command_or_agent):
            # The hook counts for a kit from here on, but the kit's caller is still at work.
            self._command_or_agent = self.context.source
            self.task.note_contact()
            self._update_context()
            return True
        self._command_or_agent = NOTHING
        self._pays_for_requests = True
        if type(event) is SkillText:  # it is a load even if another skill stays current
            self._awaited_commands.pop(event.call_id, None)
            arguments = self._arguments.get(event.call_id, "")
            source = Source.for_skill(event.folder)
            self.add_file(self._runs.start_with_text(source, event, arguments, was_typed))
        else:
            self._runs.start_by_name(self._signals.current, event, type(event) is SlashCommand)
            self._update_context()
        self.task.note_load()
        return True

    def note_arguments(self, call_id: str, arguments: str) -> None:
        self._arguments[call_id] = arguments

    def await_command(self, call_id: str, name: str, has_loaded: bool) -> None:
        """Expect the text of a command with this name, unless a skill has loaded under it."""
        if not has_loaded or self._hook_knows_only_a_name:
            self._awaited_commands[call_id] = name
        else:
            self._awaited_commands.pop(call_id, None)

    def note_extra(self, event: ExtraEvent) -> None:
        """Start the run of a command or an agent, if this event names one or brings its text."""
        if type(event) is InjectedText:
            self._start_command(event)
        elif type(event) is AgentStart and event.name:
            if found := self._finder.find_subagent(event.name, self.cwd):
                self._activate(self._runs.start_agent(*found))
        elif type(event) is AgentSetting and self._is_main_file:
            self._start_session_agent(self._finder.find_agent_by_name(event.name))
        elif type(event) is SystemPrompt and event.text and self._is_main_file:
            self._start_session_agent(self._finder.find_agent_by_prompt(event))

    def add_file(self, new: LoadedFile) -> None:
        """Put a file first in the context, in place of any earlier text of the same file."""
        others = [
            each
            for each in self.context.loaded_files
            if (each.run.source, each.name) != (new.run.source, new.name)
        ]
        self._update_context((new, *others)[:MAX_FILES_IN_CONTEXT])

    def return_to_session_agent(self) -> None:
        """End the task of any skill that the session's agent has loaded."""
        if self.session_agent and not self.is_session_agent:
            self._command_or_agent = self.session_agent
            self._update_context()

    def distance(self) -> float:
        """Return the calls since the last contact with the skill. An agent's task never ends."""
        if self.is_session_agent:
            return min(self.task.distance, skill_task.MAX_CALLS)
        return self.task.distance

    @property
    def _hook_knows_only_a_name(self) -> bool:
        """Whether the hook's latest load is a kit or a plugin's command, whose text may follow."""
        return bool(self._signals.current) and not self._signals.current.path

    def _start_command(self, event: InjectedText) -> None:
        """Start a command's run, if this is the text of a command that was just asked for."""
        name = self._awaited_commands.get(event.call_id)
        if not name:
            return
        if source := self._finder.find_command(name, event):
            del self._awaited_commands[event.call_id]
            arguments = self._arguments.get(event.call_id, "")
            was_typed = event.call_id == TYPED
            self._activate(self._runs.start_with_text(source, event, arguments, was_typed))
        elif event.call_id != TYPED and not self._hook_knows_only_a_name:
            self._pays_for_requests = False  # one of the client's own skills has loaded

    def _start_session_agent(self, found: AgentAndPrompt | None) -> None:
        if found:
            loaded_file = self._runs.start_agent(*found)
            loaded_file.run.was_typed = True
            self.session_agent = loaded_file.run.source
            self._activate(loaded_file)

    def _activate(self, loaded_file: LoadedFile) -> None:
        """Put the command or the agent that this file defines to work."""
        self._command_or_agent = loaded_file.run.source
        self._pays_for_requests = True
        self.task.note_load()
        self.add_file(loaded_file)

    def _update_context(self, files: tuple[LoadedFile, ...] | None = None) -> None:
        """Replace `context` with one for what is now active, and with these files if given."""
        old, counted_for = self.context, self._signals.current
        source = self._command_or_agent or counted_for
        skill = self._runs.identify(source) if source else NO_SKILL
        files = files or old.loaded_files
        self.context = SkillContext(old.session, old.file, source, skill, files, counted_for)
