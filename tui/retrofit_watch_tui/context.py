"""What lies around a session, outside its transcript. For worker threads."""

import os
import re
from dataclasses import dataclass, field

from retrofit_watch.evidence import blame
from retrofit_watch.evidence.model import Evidence
from retrofit_watch.queue.entry import Entry
from retrofit_watch.system import disk, paths
from retrofit_watch.text.markdown import code
from retrofit_watch.text.masking import safe_line
from retrofit_watch_tui import sources
from retrofit_watch_tui.pace import Pause
from retrofit_watch_tui.repos import Commit, Repo

MAX_COMMITS = 5


@dataclass(frozen=True)
class SkillToday:
    source: sources.Source
    commits: list[Commit] | None  # since the session; None where git cannot say
    uncommitted: bool

    @property
    def has_changed(self) -> bool:
        return bool(self.commits or self.uncommitted)

    @property
    def changes(self) -> list[str]:
        return ["edits not yet committed"] * self.uncommitted + _listed(self.commits or [])


@dataclass
class Context:
    entry_id: str
    facts: list[tuple[str, str]] = field(default_factory=list)  # each with its label
    mission_files: list[str] = field(default_factory=list)
    skills: dict[str | None, SkillToday] = field(default_factory=dict)
    blamed_lines: dict[str, int | None] = field(default_factory=dict)  # by pattern

    def notes(self) -> list[str]:
        """The same, as Markdown sentences for a brief."""
        notes = [f"{label}: {code(value)}" for label, value in self.facts]
        notes += [f"What the phase was doing: see {code(path)}." for path in self.mission_files]
        for name, skill in self.skills.items():
            kind = "an installed copy, not to be edited" if skill.source.is_copy else "its source"
            notes.append(f"{code(name or '')} is in {code(skill.source.folder)} ({kind}).")
            if skill.has_changed:
                changes = ", ".join(map(code, skill.changes))
                notes.append(f"It has changed since, and may be mended already: {changes}.")
        return notes


def gather(entry: Entry, evidence: Evidence | None, pause: Pause) -> Context:
    context = Context(entry.id)
    if mission := _mission(entry):
        name = os.path.basename(mission)
        context.facts.append(("Mission", safe_line(name)))
        places = [f"{mission}/pipeline.log", f"{entry.repo or entry.cwd}/docs/handoffs/{name}/"]
        context.mission_files = list(filter(os.path.exists, places))
    if repo := Repo.holding(entry.repo or entry.cwd):
        context.facts += _checkout(repo, entry, evidence.branch if evidence else "")
    for point in {point.pattern: point for point in evidence.points}.values() if evidence else ():
        pause()
        if point.skill not in context.skills and (source := sources.locate(entry, point)):
            context.skills[point.skill] = _today(source, entry.ts)
        if point.blame and point.skill in context.skills:
            file = context.skills[point.skill].source.file
            line = blame.line_today(file, point.blame.text, point.blame.position)
            context.blamed_lines[point.pattern] = line
    return context


def _checkout(repo: Repo, entry: Entry, branch: str) -> list[tuple[str, str]]:
    if not repo.answers():
        return []
    if branch in ("", "HEAD"):
        branch = repo.branch()
    name = safe_line(paths.checkout_name(repo.root))
    facts = [("Repo", f"{name} on {branch}" if branch else name)]
    if commit := repo.commit_at(entry.ts, branch):
        facts.append(("Commit", str(commit)))
    made = repo.commits_labelled(entry.phase) if entry.phase else []
    return facts + [("Phase made", commit) for commit in _listed(made)]


def _today(source: sources.Source, since: float) -> SkillToday:
    touched = disk.modified(source.file) > since
    uncommitted = bool(touched and source.repo and source.repo.diff(source.folder))
    return SkillToday(source, source.commits_between(since), uncommitted)


def _mission(entry: Entry) -> str | None:
    """The folder in `.sdd/logs` that holds a file named for the phase's 8 hex digits."""
    digits = entry.phase.rpartition(":")[2]
    root = entry.repo or entry.cwd
    if not (re.fullmatch("[0-9a-f]{8}", digits) and os.path.isabs(root)):
        return None
    for mission in paths.children(os.path.join(root, ".sdd", "logs")):
        if any(digits in os.path.basename(file) for file in paths.children(mission)):
            return mission
    return None


def _listed(commits: list[Commit]) -> list[str]:
    more = len(commits) - MAX_COMMITS
    return [*map(str, commits[:MAX_COMMITS]), *([f"and {more} more"] if more > 0 else [])]
