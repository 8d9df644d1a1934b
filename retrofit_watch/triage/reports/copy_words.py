"""Which copies of a skill lack its mend, and how to update each."""

from __future__ import annotations

import os
import shlex

from retrofit_watch.skills import definitions, files, location, plugins
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import AGENT, Source
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.mends import Mend, MendKind
from retrofit_watch.triage.patterns.pattern import Pattern, Status


def still_to_update(pattern: Pattern, board: Board) -> list[str]:
    """Name the installed copies that the next runs would load without the mend."""
    assert pattern.mend
    return _stale_install(pattern.skill, pattern.mend) + _stale_copies(pattern, board)


def _stale_copies(pattern: Pattern, board: Board) -> list[str]:
    """Name the repos in which a kit's file has run, and whose copy of it lacks the mend."""
    if not (pattern.skill.kit and pattern.mend and pattern.mend.what is not MendKind.FINDING):
        return []
    sessions = (board.sessions[run.session] for run in board.runs.get(pattern.skill, ()))
    folders = {each.cwd for each in sessions if not each.origin}
    stale = (location.project_of(each) for each in folders if _has_a_stale_copy(pattern, each))
    names = safe_line(", ".join(sorted(set(map(paths.abbreviate, stale)))), 400)
    return [f"Update the kit's copy in {names}."] if names else []


def _has_a_stale_copy(pattern: Pattern, cwd: str) -> bool:
    skill, mended = pattern.skill, pattern.mend.path if pattern.mend else ""
    if not mended.endswith(skill.entry):
        return False
    find = definitions.agents if skill.kind == AGENT else location.commands
    copy = next(filter(files.is_there, find(skill.name, cwd)), None)
    return copy is not None and files.body_of(copy.path).split() != files.body_of(mended).split()


def _stale_install(skill: Skill, mend: Mend) -> list[str]:
    """A marketplace that was added from a folder runs in place."""
    marketplace, plugin, inside = skill.plugin or ("", "", "")
    if not plugin or os.path.isabs(plugins.added_from(marketplace)):
        return []
    roots = plugins.installed().get((plugin, marketplace), ())
    if all(mend.is_in_copy(Source(skill.kind, os.path.join(root, inside))) for root in roots):
        return []
    return [safe_line(f"The installed plugin is still the old one. {_update(skill)}", 500)]


def _update(skill: Skill) -> str:
    marketplace, plugin, _ = skill.plugin or ("", "", "")
    name = shlex.quote(f"{plugin}@{marketplace}")
    return f"Raise the plugin's version, push, and run: claude plugin update {name}"


def old_copies(pattern: Pattern, board: Board) -> list[str]:
    """Which copies ran without the mend, and how to update each."""
    found = []
    for run in pattern.old_copies if pattern.status is Status.OLD_COPY else ():
        session = board.sessions[run.session]
        if pattern.skill.kit and not session.origin:
            advice = _advice_for_a_kit(pattern, session.cwd)
        else:
            advice = _advice(pattern, run.source.path, session.origin, session.branch)
        found.append(safe_line(advice, 500))
    return list(dict.fromkeys(reversed(found)))[:3]


def _advice_for_a_kit(pattern: Pattern, cwd: str) -> str:
    place = paths.abbreviate(location.project_of(cwd))
    if _has_a_stale_copy(pattern, cwd):
        return f"{place} runs a stale copy. Update it from the kit, or link it."
    return f"{place} ran a stale copy, which it no longer has."


def _advice(pattern: Pattern, folder: str, origin: str, branch: str) -> str:
    if origin:
        return f"It ran elsewhere ({origin}). Push the mend, and update the skill there."
    real = paths.real(folder) or folder
    if pattern.skill.plugin and (plugins.is_the_clients(real) or "cache" in paths.parts(real)):
        version = paths.base_name(folder.replace("\\", "/").removesuffix(pattern.skill.plugin[2]))
        return f"The plugin's cache ran, at version {version}. {_update(pattern.skill)}"
    repo = git.root(real)
    place = paths.abbreviate(repo or folder)
    on = f" on the branch {branch}" if branch not in ("", "HEAD") else ""
    is_linked = repo and os.path.isfile(os.path.join(repo, ".git"))
    if is_linked or not {"worktrees", ".worktrees"}.isdisjoint(paths.parts(folder)):
        return f"The worktree {place} ran{on}. Merge the mend into it, or make it anew."
    return f"The copy in {place} ran{on}. Merge or pull the mend there."
