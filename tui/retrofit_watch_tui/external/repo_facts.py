"""Gathers what git and the file system know of a session, on worker threads."""

import os
from dataclasses import dataclass, field

from retrofit_watch.queue.entry import Entry
from retrofit_watch.skills import files, git_history
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.git_history import Commit
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.system.pausing import Pause
from retrofit_watch.text.markdown import code
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.board import EntryState
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.service import Triage
from retrofit_watch_tui.external import checkout, related_commits
from retrofit_watch_tui.external.pattern_facts import PatternFacts
from retrofit_watch_tui.external.related_commits import RelatedCommits

MAX_COMMITS = 5


@dataclass(frozen=True)
class SkillToday:
    """The state of a skill's source now, compared with the time of a session."""

    is_installed_copy: bool
    commits: list[Commit] | None  # the commits since the session; None where git cannot say
    uncommitted: bool

    @property
    def has_changed(self) -> bool:
        return bool(self.commits or self.uncommitted)

    @property
    def changes(self) -> list[str]:
        """A line for each change since the session."""
        lines = ["edits not yet committed"] if self.uncommitted else []
        return lines + _describe_commits(self.commits or [])


@dataclass
class RepoFacts:
    """The facts about an entry that its transcript does not hold."""

    entry_id: str
    facts: list[tuple[str, str]] = field(default_factory=list)  # (label, value) pairs
    mission_files: list[str] = field(default_factory=list)
    skills: dict[Skill, SkillToday] = field(default_factory=dict)
    # Today's number of each blamed line, by the line's text.
    blamed_lines: dict[str, int | None] = field(default_factory=dict)
    of_pattern: PatternFacts | None = None  # of the first card's pattern
    provenance: RelatedCommits = field(default_factory=RelatedCommits)

    def notes(self) -> list[str]:
        """Return the facts as Markdown sentences, for a brief."""
        notes = [f"{label}: {code(value)}" for label, value in self.facts]
        notes += [f"What the phase was doing: see {code(path)}." for path in self.mission_files]
        for skill, today in self.skills.items():
            if today.has_changed:
                changes = ", ".join(map(code, today.changes))
                notes.append(f"{code(skill.name)} has changed since: {changes}.")
        return notes


def gather(
    entry_state: EntryState, triage: Triage, pause: Pause, pattern: Pattern | None = None
) -> RepoFacts:
    """Look up an entry's mission, its checkout, and the present state of its skills.

    With `pattern`, also find the commit that added that pattern's blamed line.
    """
    entry = entry_state.entry
    board = triage.board
    result = RepoFacts(entry.id)
    if mission := board.phases.mission(entry, look_again=True):
        name = os.path.basename(mission)
        result.facts.append(("Mission", safe_line(name)))
        places = [f"{mission}/pipeline.log", f"{entry.repo or entry.cwd}/docs/handoffs/{name}/"]
        result.mission_files = list(filter(os.path.exists, places))
    if repo := git.root(entry.repo or entry.cwd):
        result.facts += _checkout_facts(
            repo, entry, entry_state.session.branch if entry_state.session else ""
        )
    for card in entry_state.cards:
        pause()
        if card.skill not in result.skills and (source := triage.locate(card.skill)):
            result.skills[card.skill] = _skill_today(source, entry.ts)
        if card.blame and card.blame.text not in result.blamed_lines:
            blame = triage.with_current_line(card).blame
            result.blamed_lines[card.blame.text] = blame.line if blame else None
    patterns = dict.fromkeys(board.pattern_of[card] for card in board.state_of_entry(entry).cards)
    result.provenance.mends = related_commits.find_mend_commits(patterns)
    if pattern:
        result.provenance.brought = related_commits.find_line_commit(
            pattern, triage.line_history(pattern.skill)
        )
    return result


def _checkout_facts(repo: str, entry: Entry, branch: str) -> list[tuple[str, str]]:
    """Return labelled facts on the repo, its commit at the time, and the phase's own commits."""
    if not git.run(repo, "rev-parse", "--git-dir"):
        return []
    if branch in ("", "HEAD"):
        branch = safe_line(git.branch(repo))
    name = safe_line(paths.checkout_name(repo))
    facts = [("Repo", f"{name} on {branch}" if branch else name)]
    if commit := git_history.tip_at(repo, entry.ts, branch):
        facts.append(("Commit", str(commit)))
    made = checkout.commits_made_by(repo, entry.phase) if entry.phase else []
    return facts + [("Phase made", commit) for commit in _describe_commits(made)]


def _skill_today(source: Source, since: float) -> SkillToday:
    """Find how a skill's source has changed since a time."""
    is_a_copy = is_installed_copy(source)
    commits = [] if is_a_copy else git_history.commits(files.own_path(source))
    if not commits:
        return SkillToday(is_a_copy, None, False)
    uncommitted = disk.modified_time(files.entry_file(source)) > since and bool(
        git_history.diff(files.own_path(source))
    )
    return SkillToday(is_a_copy, [commit for commit in commits if commit.at > since], uncommitted)


def _describe_commits(commits: list[Commit]) -> list[str]:
    """Return a line for each of the first few commits, and one that counts the rest."""
    lines = [str(commit) for commit in commits[:MAX_COMMITS]]
    if len(commits) > MAX_COMMITS:
        lines.append(f"and {len(commits) - MAX_COMMITS} more")
    return lines
