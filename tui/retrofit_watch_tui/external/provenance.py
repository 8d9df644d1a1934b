"""The commits behind a skill's versions, a blamed line and a mend. For worker threads."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from retrofit_watch.skills import files
from retrofit_watch.skills.clones import Location
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import safe
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.sheet import Sheet
from retrofit_watch_tui.external.repos import Commit, Repo

MAX_DIFF = 4000


@dataclass
class Provenance:
    brought: Commit | None = None  # the blamed line
    mends: dict[str, Commit] = field(default_factory=dict)  # by pattern


def repo_of(source: Location | None) -> Repo | None:
    return Repo.holding(source.folder) if source and not source.is_copy else None


def of_versions(sheet: Sheet) -> dict[int, Commit]:
    """A text that was committed twice goes by the last commit before its first run."""
    repo, found = repo_of(sheet.location), dict[int, Commit]()
    first_runs = {each.version: each.first_run for each in sheet.releases}
    for commit, text in repo.texts_of(sheet.location.file) if repo and sheet.location else ():
        version = sheet.lineage.version_of(text)
        if version in first_runs and (
            version not in found or found[version].at > first_runs[version]
        ):
            found[version] = commit
    return found


def of_line(pattern: Pattern, source: Location | None) -> Commit | None:
    blame = next(filter(None, (each.point.blame for each in pattern.sightings)), None)
    repo = repo_of(source)
    if not (blame and source and repo and (path := files.inside(source.folder, blame.file))):
        return None
    pieces = [blame.text]
    for value in (*blame.values, "[masked]", " … "):  # which the file does not have
        pieces = [part for each in pieces for part in each.split(value)]
    words = max(pieces, key=len)
    return repo.commit_that_added(path, words) if len(words) > 8 else None


def of_mends(patterns: Iterable[Pattern]) -> dict[str, Commit]:
    found = {}
    for pattern in patterns:
        mend = pattern.mend
        repo = Repo.holding(mend.path) if mend else None
        if mend and repo and (commit := repo.first_commit_from(mend.path, mend.at)):
            found[pattern.id] = commit
    return found


def mend_as_markdown(pattern: Pattern) -> list[str]:
    mend = pattern.mend
    repo = Repo.holding(mend.path) if mend else None
    if not (mend and repo):
        return []
    commit = of_mends([pattern]).get(pattern.id)
    patches = repo.diff(mend.path, f"{commit.sha}~", commit.sha) if commit else repo.diff(mend.path)
    diff = safe("\n".join(f"{name}\n{patch}" for name, patch in patches), MAX_DIFF)
    heading = f"The mend, in {code(str(commit))}:" if commit else "The mend, not yet committed:"
    return [heading, fenced(diff)] if diff else []
