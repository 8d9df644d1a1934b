"""Finds where a plugin, or a `.claude` folder, keeps its skills, commands and agents."""

from __future__ import annotations

import os
from collections.abc import Iterator

from retrofit_watch.skills import files
from retrofit_watch.skills.source import AGENT, COMMAND, SKILL, SKILL_FILE, Source
from retrofit_watch.system import jsonl, paths
from retrofit_watch.system.jsonl import Json


def list_search_paths(root: str, kind: str) -> list[str]:
    """List where `root` keeps sources of one kind: the usual folder, then its manifest's paths."""
    declared = _read_manifest(root).get(f"{kind}s")
    entries = declared if type(declared) is list else [declared]
    names = [f"{kind}s"]
    for entry in entries:
        if type(entry) is str and ".." not in paths.parts(entry) and not os.path.isabs(entry):
            names.append(entry)
    return list(dict.fromkeys(os.path.normpath(os.path.join(root, name)) for name in names))


def list_sources_of_kind(root: str, kind: str) -> Iterator[Source]:
    """Yield the sources of one kind that exist in a plugin or a `.claude` folder."""
    for place in list_search_paths(root, kind):
        if kind == SKILL:
            sources = [Source.for_skill(folder) for folder in (place, *paths.children(place))]
        else:
            markdown = [path for path in (place, *files.list_tree(place)) if path.endswith(".md")]
            sources = [Source(kind, path) for path in markdown]
        yield from filter(files.source_exists, sources)
    if kind == SKILL and os.path.isfile(os.path.join(root, SKILL_FILE)):
        yield Source.for_skill(root)


def list_all_sources(root: str) -> list[Source]:
    """List the skills, commands and agents in `root`, and in the plugins among its skills."""
    sources: list[Source] = []
    for folder in (root, *plugins_in(root).values()):
        for kind in (SKILL, COMMAND, AGENT):
            sources.extend(list_sources_of_kind(folder, kind))
    return list(dict.fromkeys(sources))


def plugins_in(home: str) -> dict[str, str]:
    """Return the folder of each plugin among a `.claude` folder's skills, by the plugin's name."""
    folders = paths.children(os.path.join(home, "skills"))
    return {name: folder for folder in folders if (name := name_of_plugin(folder))}


def plugin_around(path: str) -> str:
    """Return the name of the plugin in `.claude/skills` that holds a file, or "" if none does."""
    before, skills, after = path.replace(os.sep, "/").partition("/.claude/skills/")
    if not skills:
        return ""
    return name_of_plugin(before + skills + after.partition("/")[0])


def name_of_plugin(folder: str) -> str:
    """Return the name in a folder's plugin manifest, or "" if the folder is not a plugin."""
    return jsonl.text(_read_manifest(folder), "name")


def _read_manifest(root: str) -> Json:
    """Read a folder's plugin manifest, which counts as empty if it is missing."""
    return jsonl.read_object(os.path.join(root, ".claude-plugin", "plugin.json"))
