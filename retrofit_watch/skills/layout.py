"""Where a plugin, or a `.claude` folder, keeps its skills, commands and agents."""

from __future__ import annotations

import os
from collections.abc import Iterator

from retrofit_watch.skills import files
from retrofit_watch.skills.source import AGENT, COMMAND, SKILL, SKILL_FILE, Source
from retrofit_watch.system import jsonl, paths
from retrofit_watch.system.jsonl import Json


def places(root: str, kind: str) -> list[str]:
    """List the usual folder, and the files and folders that a plugin's manifest names."""
    given = _manifest(root).get(f"{kind}s")
    named = (each for each in (given if type(given) is list else [given]) if type(each) is str)
    inside = (each for each in named if ".." not in paths.parts(each) and not os.path.isabs(each))
    found = (os.path.normpath(os.path.join(root, each)) for each in (f"{kind}s", *inside))
    return list(dict.fromkeys(found))


def all_in(root: str, kind: str) -> Iterator[Source]:
    """Yield all of one kind that are there."""
    for place in places(root, kind):
        if kind == SKILL:
            folders = (place, *paths.children(place))
            yield from filter(files.is_there, map(Source.of_skill, folders))
        else:
            markdown = (each for each in (place, *files.all_in(place)) if each.endswith(".md"))
            yield from filter(files.is_there, (Source(kind, each) for each in markdown))
    if kind == SKILL and os.path.isfile(os.path.join(root, SKILL_FILE)):
        yield Source.of_skill(root)


def everything_in(root: str) -> list[Source]:
    roots = [root, *plugins_in(root).values()]
    found = (e for each in roots for kind in (SKILL, COMMAND, AGENT) for e in all_in(each, kind))
    return list(dict.fromkeys(found))


def plugins_in(home: str) -> dict[str, str]:
    """Find by name the plugins that lie among the skills of a `.claude` folder."""
    folders = paths.children(os.path.join(home, "skills"))
    return {name: each for each in folders if (name := name_of_plugin(each))}


def plugin_around(path: str) -> str:
    """Name the plugin among a `.claude` folder's skills that a file is part of, if it is of one."""
    before, skills, after = path.replace(os.sep, "/").partition("/.claude/skills/")
    return name_of_plugin(before + skills + after.partition("/")[0]) if skills else ""


def name_of_plugin(folder: str) -> str:
    return jsonl.text(_manifest(folder), "name")


def _manifest(root: str) -> Json:
    return jsonl.read_object(os.path.join(root, ".claude-plugin", "plugin.json"))
