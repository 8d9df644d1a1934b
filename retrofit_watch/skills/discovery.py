"""The skills that lie on this machine, whether or not they have run."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator

from retrofit_watch.skills import layout, plugins
from retrofit_watch.skills.source import SKILL_FILE, Source
from retrofit_watch.system import disk, git, paths
from retrofit_watch.transcript import files as transcripts

MAX_FOLDERS = 5000  # searched for nested skills, in a project that git does not know


def personal() -> list[Source]:
    return layout.everything_in(paths.config_dir())


def of_plugins() -> Iterator[Source]:
    for (plugin, _), folders in plugins.installed().items():
        skills = [skill for folder in folders[:1] for skill in layout.everything_in(folder)]
        yield from skills or [Source.of_plugin_command(f"{plugin}:*")]


def of_project(folder: str) -> list[Source]:
    """Those that a session there can load: from its parents, and from folders nested in it."""
    holders = list(_nested(git.root(folder) or folder))
    while os.path.dirname(folder) != folder:
        holders.insert(0, folder)
        folder = os.path.dirname(folder)
    found = (
        skill for each in holders for skill in layout.everything_in(os.path.join(each, ".claude"))
    )
    return list(dict.fromkeys(found))


def projects() -> list[str]:
    """The folders that sessions ran in, by the newest transcript of each."""
    ordered = sorted(transcripts.all_transcripts(), key=disk.modified)
    newest = {os.path.dirname(each): each for each in ordered}
    folders = map(transcripts.working_folder, newest.values())
    return sorted({each for each in folders if os.path.isabs(each) and os.path.isdir(each)})


def _nested(root: str) -> Iterator[str]:
    wanted = f":(glob)**/.claude/skills/*/{SKILL_FILE}"
    listed = git.run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", wanted)
    if listed is not None:
        names = (each.rpartition(".claude/skills/")[0] for each in listed.split("\0") if each)
        yield from (os.path.normpath(os.path.join(root, each)) for each in names)
        return
    for parent, folders, _ in itertools.islice(os.walk(root), MAX_FOLDERS):
        yield from [parent] if ".claude" in folders else ()
        folders[:] = sorted(each for each in folders if each[0] != "." and each != "node_modules")
