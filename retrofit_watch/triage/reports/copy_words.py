"""Says which copies of a skill lack its mend, and how to update each copy."""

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


def describe_stale_installs(pattern: Pattern, board: Board) -> list[str]:
    """Name the installed copies that the next runs would load without the mend."""
    assert pattern.mend
    plugin_advice = _describe_stale_plugin(pattern.skill, pattern.mend)
    return plugin_advice + _describe_stale_kit_copies(pattern, board)


def _describe_stale_kit_copies(pattern: Pattern, board: Board) -> list[str]:
    """Name the repos in which a kit's file has run, and whose copy of it lacks the mend."""
    if not (pattern.skill.kit and pattern.mend and pattern.mend.what is not MendKind.FINDING):
        return []
    sessions = (board.sessions[run.session] for run in board.runs.get(pattern.skill, ()))
    folders = {session.cwd for session in sessions if not session.origin}
    stale_repos = {
        paths.abbreviate(location.project_of(folder))
        for folder in folders
        if _has_a_stale_copy(pattern, folder)
    }
    names = safe_line(", ".join(sorted(stale_repos)), 400)
    return [f"Update the kit's copy in {names}."] if names else []


def _has_a_stale_copy(pattern: Pattern, cwd: str) -> bool:
    """Tell whether the agent or command that would load in `cwd` differs from the mended file."""
    skill = pattern.skill
    mended_path = pattern.mend.path if pattern.mend else ""
    if not mended_path.endswith(skill.entry):
        return False
    find_copies = (
        definitions.agent_candidates if skill.kind == AGENT else location.candidate_commands
    )
    for copy in find_copies(skill.name, cwd):
        if files.source_exists(copy):
            return files.read_body(copy.path).split() != files.read_body(mended_path).split()
    return False


def _describe_stale_plugin(skill: Skill, mend: Mend) -> list[str]:
    """Say how to update the skill's plugin, if an installed copy lacks the mend."""
    if not skill.plugin:
        return []
    marketplace, plugin, folder = skill.plugin
    # A marketplace that was added from a folder runs in place, so it has no copy to go stale.
    if not plugin or os.path.isabs(plugins.marketplace_origin(marketplace)):
        return []
    roots = plugins.list_installed_plugins().get((plugin, marketplace), ())
    if all(mend.is_in_copy(Source(skill.kind, os.path.join(root, folder))) for root in roots):
        return []
    advice = _explain_plugin_update(skill)
    return [safe_line(f"The installed plugin is still the old one. {advice}", 500)]


def _explain_plugin_update(skill: Skill) -> str:
    """Say how to release and install a new version of the skill's plugin."""
    marketplace, plugin, _ = skill.plugin or ("", "", "")
    name = shlex.quote(f"{plugin}@{marketplace}")
    return f"Raise the plugin's version, push, and run: claude plugin update {name}"


def describe_old_copies(pattern: Pattern, board: Board) -> list[str]:
    """Name the last three copies that ran without the mend, and say how to update each."""
    if pattern.status is not Status.OLD_COPY:
        return []
    lines = []
    for run in pattern.old_copies:
        session = board.sessions[run.session]
        if pattern.skill.kit and not session.origin:
            advice = _advise_on_kit_copy(pattern, session.cwd)
        else:
            advice = _advise_on_copy(pattern, run.source.path, session.origin, session.branch)
        lines.append(safe_line(advice, 500))
    return list(dict.fromkeys(reversed(lines)))[:3]


def _advise_on_kit_copy(pattern: Pattern, cwd: str) -> str:
    """Say which repo ran a stale copy of a kit's file, and whether that copy is still there."""
    place = paths.abbreviate(location.project_of(cwd))
    if _has_a_stale_copy(pattern, cwd):
        return f"{place} runs a stale copy. Update it from the kit, or link it."
    return f"{place} ran a stale copy, which it no longer has."


def _advise_on_copy(pattern: Pattern, folder: str, origin: str, branch: str) -> str:
    """Say what kind of old copy ran from `folder`, and how to get the mend into that copy."""
    if origin:
        return f"It ran elsewhere ({origin}). Push the mend, and update the skill there."
    skill = pattern.skill
    real_folder = paths.resolve_links(folder) or folder
    if skill.plugin and (
        plugins.is_in_plugin_dirs(real_folder) or "cache" in paths.parts(real_folder)
    ):
        version = paths.base_name(folder.replace("\\", "/").removesuffix(skill.plugin[2]))
        return f"The plugin's cache ran, at version {version}. {_explain_plugin_update(skill)}"
    repo = git.root(real_folder)
    place = paths.abbreviate(repo or folder)
    on_branch = f" on the branch {branch}" if branch not in ("", "HEAD") else ""
    is_linked_worktree = repo and os.path.isfile(os.path.join(repo, ".git"))
    if is_linked_worktree or not {"worktrees", ".worktrees"}.isdisjoint(paths.parts(folder)):
        return f"The worktree {place} ran{on_branch}. Merge the mend into it, or make it anew."
    return f"The copy in {place} ran{on_branch}. Merge or pull the mend there."
