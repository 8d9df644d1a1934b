"""What lies around a session, outside its transcript. For worker threads."""

import os
import re
from dataclasses import dataclass, field

from retrofit_watch import Problem
from retrofit_watch.evidence import blame
from retrofit_watch.evidence.model import Evidence, Point
from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills import location
from retrofit_watch.skills.location import Location
from retrofit_watch.skills.source import NOTHING, Source
from retrofit_watch.system import disk, paths
from retrofit_watch.text.markdown import code
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.service import Pause
from retrofit_watch_tui.external.repos import Commit, Repo

MAX_COMMITS = 5


@dataclass(frozen=True)
class SkillToday:
    source: Location
    commits: list[Commit] | None  # since the session; None where git cannot say
    uncommitted: bool

    @property
    def has_changed(self) -> bool:
        return bool(self.commits or self.uncommitted)

    @property
    def changes(self) -> list[str]:
        return ["edits not yet committed"] * self.uncommitted + _listed(self.commits or [])


@dataclass
class Surroundings:
    entry_id: str
    facts: list[tuple[str, str]] = field(default_factory=list)  # each with its label
    mission_files: list[str] = field(default_factory=list)
    skills: dict[Source, SkillToday] = field(default_factory=dict)
    blamed_lines: dict[str, int | None] = field(default_factory=dict)  # by the line's text

    def notes(self) -> list[str]:
        """The same, as Markdown sentences for a brief."""
        notes = [f"{label}: {code(value)}" for label, value in self.facts]
        notes += [f"What the phase was doing: see {code(path)}." for path in self.mission_files]
        for source, skill in self.skills.items():
            kind = "an installed copy, not to be edited" if skill.source.is_copy else "its source"
            notes.append(f"{code(source.name)} is in {code(skill.source.folder)} ({kind}).")
            if skill.has_changed:
                changes = ", ".join(map(code, skill.changes))
                notes.append(f"It has changed since, and may be mended already: {changes}.")
        return notes


def gather(entry: Entry, evidence: Evidence | None, pause: Pause) -> Surroundings:
    found = Surroundings(entry.id)
    if mission := _mission(entry):
        name = os.path.basename(mission)
        found.facts.append(("Mission", safe_line(name)))
        places = [f"{mission}/pipeline.log", f"{entry.repo or entry.cwd}/docs/handoffs/{name}/"]
        found.mission_files = list(filter(os.path.exists, places))
    if repo := Repo.holding(entry.repo or entry.cwd):
        found.facts += _checkout(repo, entry, evidence.branch if evidence else "")
    for point in evidence.cards if evidence else ():
        pause()
        if point.owner not in found.skills and (source := _source(entry, point)):
            found.skills[point.owner] = _today(source, entry.ts)
        if (
            point.blame
            and point.owner in found.skills
            and point.blame.text not in found.blamed_lines
        ):
            folder = found.skills[point.owner].source.folder
            found.blamed_lines[point.blame.text] = blame.as_of_today(point.blame, folder).line
    return found


def require_source(entry: Entry, point: Point | None) -> Location:
    source = _source(entry, point)
    if source is None:
        raise Problem("The skill's source was not found on this machine.")
    return source


def repo_of(source: Location) -> Repo | None:
    return None if source.is_copy else Repo.holding(source.folder)


def _source(entry: Entry, point: Point | None) -> Location | None:
    return location.find(point.owner if point else NOTHING, entry.watches, entry.repo)


def _checkout(repo: Repo, entry: Entry, branch: str) -> list[tuple[str, str]]:
    checked_out = repo.branch()
    if checked_out is None:
        return []
    if branch in ("", "HEAD"):
        branch = checked_out
    name = safe_line(paths.checkout_name(repo.root))
    facts = [("Repo", f"{name} on {branch}" if branch else name)]
    if commit := repo.commit_at(entry.ts, branch):
        facts.append(("Commit", str(commit)))
    made = repo.commits_labelled(entry.phase) if entry.phase else []
    return facts + [("Phase made", commit) for commit in _listed(made)]


def _today(source: Location, since: float) -> SkillToday:
    repo = repo_of(source)
    if repo is None:
        return SkillToday(source, None, False)
    uncommitted = disk.modified(source.file) > since and bool(repo.diff(source.folder))
    return SkillToday(source, repo.commits_since(source.folder, since), uncommitted)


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
