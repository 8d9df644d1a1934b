"""A pattern's status in words, the same on screen, in a report and in a brief."""

from __future__ import annotations

import os
import shlex

from retrofit_watch.skills import plugins
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.pattern import Count, Pattern, Status

CHANGED = "; the line has changed, but not the words that failed"


def name_of(status: Status) -> str:
    return "old copy ran" if status is Status.OLD_COPY else status.value.replace("_", " ")


def failed(tally: Count) -> str:
    return f"{tally.failing} of {count(tally.runs, 'run')}"


def status(pattern: Pattern) -> str:
    """The answer to "did it help?"."""
    name, since = name_of(pattern.status).capitalize(), pattern.since_mend
    if pattern.mutes:
        return "Muted: this counts as noise"
    if since is None:
        return f"{name}: {extent(pattern)}" + CHANGED * pattern.line_has_changed
    if pattern.status is Status.OLD_COPY:
        return f"Old copy: {count(len(pattern.old_copies), 'run')} failed without the mend"
    stopped = f"; it had stopped {count(pattern.passed_before, 'run')} before" * pattern.had_stopped
    if not since.runs:
        return f"Mended: no run has been seen to pass the step since{stopped}"
    return f"{name}: {failed(since)} failed since the mend{stopped}"


def extent(pattern: Pattern) -> str:
    """How widespread it is, or was until its mend."""
    if pattern.before_mend and pattern.before_mend.runs:
        return f"{failed(pattern.before_mend)} failed"
    return f"seen in {count(len(pattern.sessions), 'session')}"


def old_copies(pattern: Pattern, board: Board) -> list[str]:
    """Which copies ran without the mend, and how to update each."""
    found = []
    for run in pattern.old_copies if pattern.status is Status.OLD_COPY else ():
        session = board.sessions[run.session]
        found.append(
            safe_line(_advice(pattern, run.source.ref, session.origin, session.branch), 500)
        )
    return list(dict.fromkeys(reversed(found)))[:3]


def _advice(pattern: Pattern, folder: str, origin: str, branch: str) -> str:
    if origin:
        return f"It ran elsewhere ({origin}). Push the mend, and update the skill there."
    real = paths.real(folder) or folder
    if pattern.skill.plugin and (plugins.is_the_clients(real) or "cache" in paths.parts(real)):
        marketplace, plugin, inside = pattern.skill.plugin
        version = paths.base_name(folder.replace("\\", "/").removesuffix(inside))
        return (
            f"The plugin's cache ran, at version {version}. Raise the plugin's version, push, and "
            f"run: claude plugin update {shlex.quote(f'{plugin}@{marketplace}')}"
        )
    repo = git.root(real)
    place = paths.abbreviate(repo or folder)
    on = f" on the branch {branch}" if branch not in ("", "HEAD") else ""
    is_linked = repo and os.path.isfile(os.path.join(repo, ".git"))
    if is_linked or not {"worktrees", ".worktrees"}.isdisjoint(paths.parts(folder)):
        return f"The worktree {place} ran{on}. Merge the mend into it, or make it anew."
    return f"The copy in {place} ran{on}. Merge or pull the mend there."
