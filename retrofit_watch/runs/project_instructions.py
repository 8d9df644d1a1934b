"""Tracks which of its repo's instruction files a session has loaded, and the steps it takes."""

from __future__ import annotations

import os
from dataclasses import replace

from retrofit_watch.runs import step_matching
from retrofit_watch.runs.loaded_files import LoadedFile
from retrofit_watch.runs.run_events import RunEvent, SkillContext
from retrofit_watch.runs.run_tracker import RunTracker
from retrofit_watch.runs.session import Run
from retrofit_watch.signals.session_tallies import SessionTallies
from retrofit_watch.skills import instructions, location
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.transcript.events import Event, ToolResult
from retrofit_watch.transcript.extra_events import InstructionFiles

MAX_PARENTS = 8  # the folders above a call's path that count as reached by it


class ProjectInstructions:
    """The instructions of the repo that a session began in. Its subagents share them."""

    def __init__(self, runs: RunTracker, tallies: SessionTallies, is_on: bool) -> None:
        """Set up the tracking. Unless `is_on`, the session counts as being in no repo."""
        self.source = NOTHING
        self._runs = runs
        self._tallies = tallies
        self._has_looked_for_repo = not is_on
        self._is_watched = False
        self._run: Run | None = None
        self._files: dict[str, LoadedFile] = {}  # by name
        self._context: SkillContext | None = None

    def note_extra(self, event: InstructionFiles) -> None:
        """Take in the files that the client loaded. A new text of the root file starts a run."""
        self._find_repo(event)
        if not self.source:
            return
        texts = {}
        for path, text in event.project_files:
            if name := instructions.name_if_tracked(self.source.path, path):
                texts[name] = text
        if not texts:
            return
        root_name = next((name for name in instructions.ROOT_FILES if name in texts), "")
        known_root = self._files.get(root_name)
        has_new_root = known_root is not None and known_root.text != texts[root_name].strip("\n")
        if self._run is None or has_new_root:
            self._run = self._runs.start_instructions(self.source, event)
            self._files = {}
        if not self._is_watched:  # the run is counted, but its text is not kept
            return
        for name, text in texts.items():
            if name not in self._files or self._files[name].text != text.strip("\n"):
                is_root = name == root_name
                self._files[name] = self._runs.add_instruction_file(self._run, name, text, is_root)
        self._context = None

    def note(self, run_event: RunEvent) -> None:
        """Give an event the instructions in force, and record which of their steps a call took."""
        self._find_repo(run_event.event)
        if not self._is_watched:
            return
        run_event.instructions = self._context_for(run_event.context)
        if run_event.is_copy or type(run_event.event) is not ToolResult:
            return
        self._runs.adopt_copied_run(self.source, run_event.event)
        files, call = run_event.instructions.loaded_files, run_event.call
        if not files:
            return
        if call.command:
            run_event.instruction_matches = step_matching.match_command(files, call)
        reached = [
            *run_event.instruction_matches,
            *step_matching.match_paths_and_names(files, call),
        ]
        for folder in self._folders_above(call.path):
            reached += step_matching.match_path(files, folder)
        has_passed = run_event.has_passed and not run_event.event.found_no_files
        for match in reached:
            match.mark_reached()
            if has_passed and run_event.shell_waited_for(match):
                match.mark_passed()

    def _find_repo(self, event: Event) -> None:
        """Work out the session's repo, from the first event that says where the session ran."""
        if self._has_looked_for_repo or not event.cwd:
            return
        self._has_looked_for_repo = True
        if os.path.isabs(event.cwd) and (repo := location.enclosing_repo(event.cwd)):
            self.source = Source.for_instructions(repo)
            self._runs.note_repo(self.source, event)
            self._is_watched = self._tallies.verdicts.get(self.source) is not None

    def _context_for(self, of_skills: SkillContext) -> SkillContext:
        """Return a context for the same transcript file, with the instructions as its one skill."""
        if self._context is None or self._context.file != of_skills.file:
            self._context = replace(
                of_skills,
                source=self.source,
                skill=self._runs.identify(self.source),
                loaded_files=tuple(self._files.values()),
                counted_for=NOTHING,
            )
        return self._context

    def _folders_above(self, path: str) -> list[str]:
        """List the folders of the repo that hold a path, the nearest first."""
        folders: list[str] = []
        while len(folders) < MAX_PARENTS and len(path := os.path.dirname(path)) > len(
            self.source.path
        ):
            folders.append(path)
        return folders
