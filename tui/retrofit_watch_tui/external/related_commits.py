"""Finds the commits behind a skill's versions, a blamed line and a mend, on worker threads."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from retrofit_watch.skills import files, git_history
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.git_history import Commit
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.views.skill_page import SkillPage


@dataclass
class RelatedCommits:
    """The commits that a pattern's timeline names."""

    brought: Commit | None = None  # the commit that added the blamed line
    mends: dict[str, Commit] = field(default_factory=dict)  # each mend's commit, by pattern id


def find_version_commits(page: SkillPage) -> dict[str, Commit]:
    """Return the commit of each version of a skill that ran.

    A text that was committed twice goes by the last commit before its first run.
    """
    source = page.history.location
    commits: dict[str, Commit] = {}
    if source is None or is_installed_copy(source):
        return commits
    first_runs = {release.version: release.first_run for release in page.releases}
    for commit, text in git_history.committed_texts(files.entry_file(source)):
        version = page.history.version_of(text) or ""
        if version in first_runs and (
            version not in commits or commits[version].at > first_runs[version]
        ):
            commits[version] = commit
    return commits


def find_line_commit(pattern: Pattern, lines: LineHistory) -> Commit | None:
    """Return the commit that added the pattern's blamed line, if git knows it."""
    trail = pattern.trail
    if not trail:
        return None
    path = lines.path_of(trail.file)
    if not path or not lines.location or is_installed_copy(lines.location):
        return None
    for edit in git_history.edits(path):
        if trail.keys[0] in lines.keys_in(edit.added) and edit.commit.at:
            return edit.commit
    return None


def find_mend_commits(patterns: Iterable[Pattern]) -> dict[str, Commit]:
    """Return the commit of each pattern's mend, by the pattern's id."""
    commits = {}
    for pattern in patterns:
        if pattern.mend and (commit := pattern.mend.commit()):
            commits[pattern.id] = commit
    return commits
