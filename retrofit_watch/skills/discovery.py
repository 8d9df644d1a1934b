"""Lists the skills that are on this machine, whether or not they have run."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator

from retrofit_watch.skills import layout, plugins
from retrofit_watch.skills.source import SKILL_FILE, Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.transcript import files as transcripts

MAX_FOLDERS = 5000  # how many folders are searched for nested skills in a project outside git


def list_personal_sources() -> list[Source]:
    """List the skills, commands and agents in the user's own `.claude` folder."""
    return layout.list_all_sources(paths.config_dir())


def list_plugin_sources() -> Iterator[Source]:
    """Yield the installed plugins' skills, commands and agents, or `plugin:*` if one has none."""
    for (plugin, _), folders in plugins.list_installed_plugins().items():
        sources = layout.list_all_sources(folders[0]) if folders else []
        if sources:
            yield from sources
        else:
            yield Source.for_plugin_command(f"{plugin}:*")


def list_project_sources(folder: str) -> list[Source]:
    """List the skills, commands and agents that a session in `folder` can load from projects.

    They come from the folder, its parents, and the folders that are nested in its repo.
    """
    project_folders = list(_find_nested_projects(git.root(folder) or folder))
    while os.path.dirname(folder) != folder:
        project_folders.insert(0, folder)
        folder = os.path.dirname(folder)
    sources = []
    for project in project_folders:
        sources += layout.list_all_sources(os.path.join(project, ".claude"))
    return list(dict.fromkeys(sources))


def list_project_folders() -> list[str]:
    """List the existing folders that sessions ran in, going by each project's newest transcript."""
    oldest_first = sorted(transcripts.all_transcripts(), key=disk.modified_time)
    newest_by_project = {os.path.dirname(path): path for path in oldest_first}
    folders = map(transcripts.working_folder, newest_by_project.values())
    return sorted({folder for folder in folders if os.path.isabs(folder) and os.path.isdir(folder)})


def _find_nested_projects(root: str) -> Iterator[str]:
    """Yield the folders in `root` that have skills or, outside git, any `.claude` folder."""
    pattern = f":(glob)**/.claude/skills/*/{SKILL_FILE}"
    output = git.run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", pattern)
    if output is not None:
        for file in output.split("\0"):
            if file:
                project = file.rpartition(".claude/skills/")[0]
                yield os.path.normpath(os.path.join(root, project))
        return
    for parent, folders, _ in itertools.islice(os.walk(root), MAX_FOLDERS):
        if ".claude" in folders:
            yield parent
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
