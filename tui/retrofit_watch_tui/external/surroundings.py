"""What lies around a session, outside its transcript. For worker threads."""

import os
from dataclasses import dataclass, field

from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills import history
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.history import Commit
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.text.markdown import code
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.board import EntryState
from retrofit_watch.triage.index.reading import Pause
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.external import checkout, provenance
from retrofit_watch_tui.external.provenance import Provenance

MAX_COMMITS = 5


@dataclass(frozen=True)
class SkillToday:
    is_installed_copy: bool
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
    skills: dict[Skill, SkillToday] = field(default_factory=dict)
    blamed_lines: dict[str, int | None] = field(default_factory=dict)  # by the line's text
    provenance: Provenance = field(default_factory=Provenance)

    def notes(self) -> list[str]:
        """The same, as Markdown sentences for a brief."""
        notes = [f"{label}: {code(value)}" for label, value in self.facts]
        notes += [f"What the phase was doing: see {code(path)}." for path in self.mission_files]
        for skill, today in self.skills.items():
            if today.has_changed:
                changes = ", ".join(map(code, today.changes))
                notes.append(f"{code(skill.name)} has changed since: {changes}.")
        return notes


def gather(
    entry_state: EntryState, triage: Triage, pause: Pause, pattern: Pattern | None = None
) -> Surroundings:
    """`pattern` is one whose line's origin is wanted too."""
    entry, board = entry_state.entry, triage.board
    found = Surroundings(entry.id)
    if mission := board.phases.mission(entry, look_again=True):
        name = os.path.basename(mission)
        found.facts.append(("Mission", safe_line(name)))
        places = [f"{mission}/pipeline.log", f"{entry.repo or entry.cwd}/docs/handoffs/{name}/"]
        found.mission_files = list(filter(os.path.exists, places))
    if repo := git.root(entry.repo or entry.cwd):
        found.facts += _checkout(
            repo, entry, entry_state.session.branch if entry_state.session else ""
        )
    for each in entry_state.cards:
        pause()
        if each.skill not in found.skills and (source := triage.locate(each.skill)):
            found.skills[each.skill] = _today(source, entry.ts)
        if each.blame and each.blame.text not in found.blamed_lines:
            blame = triage.as_of_today(each).blame
            found.blamed_lines[each.blame.text] = blame.line if blame else None
    own = board.state_of_entry(entry).cards
    found.provenance.mends = provenance.of_mends(dict.fromkeys(board.pattern_of[e] for e in own))
    if pattern:
        found.provenance.brought = provenance.of_line(pattern, triage.line_history(pattern.skill))
    return found


def _checkout(repo: str, entry: Entry, branch: str) -> list[tuple[str, str]]:
    checked_out = checkout.branch(repo)
    if checked_out is None:
        return []
    if branch in ("", "HEAD"):
        branch = checked_out
    name = safe_line(paths.checkout_name(repo))
    facts = [("Repo", f"{name} on {branch}" if branch else name)]
    if commit := history.tip_at(repo, entry.ts, branch):
        facts.append(("Commit", str(commit)))
    made = checkout.made_by(repo, entry.phase) if entry.phase else []
    return facts + [("Phase made", commit) for commit in _listed(made)]


def _today(source: Source, since: float) -> SkillToday:
    is_a_copy = is_installed_copy(source)
    commits = [] if is_a_copy else history.commits(source.path)
    if not commits:
        return SkillToday(is_a_copy, None, False)
    uncommitted = disk.modified(source.entry_path) > since and bool(history.diff(source.path))
    return SkillToday(is_a_copy, [each for each in commits if each.at > since], uncommitted)


def _listed(commits: list[Commit]) -> list[str]:
    more = len(commits) - MAX_COMMITS
    return [*map(str, commits[:MAX_COMMITS]), *([f"and {more} more"] if more > 0 else [])]
