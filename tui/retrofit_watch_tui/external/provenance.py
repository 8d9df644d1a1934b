"""The commits behind a skill's versions, a blamed line and a mend. For worker threads."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from retrofit_watch.skills import history
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.skills.history import Commit
from retrofit_watch.triage.patterns.line_history import LineHistory
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.views.skill_page import SkillPage


@dataclass
class Provenance:
    brought: Commit | None = None  # the blamed line
    mends: dict[str, Commit] = field(default_factory=dict)  # by pattern


def of_versions(detail: SkillPage) -> dict[str, Commit]:
    """A text that was committed twice goes by the last commit before its first run."""
    source, found = detail.history.location, dict[str, Commit]()
    if source is None or is_installed_copy(source):
        return found
    first_runs = {each.version: each.first_run for each in detail.releases}
    for commit, text in history.texts(source.entry_path):
        version = detail.history.version_of(text) or ""
        if version in first_runs and (
            version not in found or found[version].at > first_runs[version]
        ):
            found[version] = commit
    return found


def of_line(pattern: Pattern, lines: LineHistory) -> Commit | None:
    trail = pattern.trail
    path = trail and lines.path_of(trail.file)
    if not (trail and path and lines.location) or is_installed_copy(lines.location):
        return None
    adding = (each for each in history.edits(path) if trail.keys[0] in lines.keys_in(each.added))
    return next((each.commit for each in adding if each.commit.at), None)


def of_mends(patterns: Iterable[Pattern]) -> dict[str, Commit]:
    return {each.id: commit for each in patterns if each.mend and (commit := each.mend.commit())}
