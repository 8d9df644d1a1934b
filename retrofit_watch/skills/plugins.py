"""Which plugin, of which marketplace, a path or a command belongs to."""

from __future__ import annotations

import os

from retrofit_watch.system import jsonl, paths


def installed() -> dict[tuple[str, str], list[str]]:
    """The folders of each installed (plugin, marketplace)."""
    found = {}
    for root in paths.plugin_dirs():
        listing = jsonl.read_object(os.path.join(root, "installed_plugins.json"))
        plugins = jsonl.mapping(listing, "plugins")
        for name in plugins:
            plugin, _, marketplace = name.rpartition("@")
            installs = [item for item in jsonl.sequence(plugins, name) if isinstance(item, dict)]
            folders = [jsonl.text(install, "installPath") for install in installs]
            found[plugin, marketplace] = [folder for folder in folders if folder]
    return found


def in_cache(real_path: str) -> tuple[str, str] | None:
    """(plugin, marketplace), if this is in the copy that the client installed."""
    for root in paths.plugin_dirs():
        inside = parts_below(real_path, os.path.join(root, "cache"))
        if inside and len(inside) >= 2:
            return inside[1], inside[0]
    return None


def in_clone(real_path: str) -> tuple[str, str] | None:
    """(plugin, marketplace), if this is under `plugins/<plugin>/` in a marketplace's checkout."""
    folder = real_path
    while True:
        parent, plugin = os.path.split(folder)
        if not plugin:
            return None
        if os.path.basename(parent) == "plugins":
            manifest = os.path.join(os.path.dirname(parent), ".claude-plugin", "marketplace.json")
            if marketplace := jsonl.text(jsonl.read_object(manifest), "name"):
                return plugin, marketplace
        folder = parent


def parts_below(real_path: str, root: str) -> list[str] | None:
    """The components of a path after `root`; None if it lies elsewhere."""
    above = paths.parts(os.path.normcase(paths.real(os.path.expanduser(root)) or root))
    if paths.parts(os.path.normcase(real_path))[: len(above)] != above:
        return None
    return paths.parts(real_path)[len(above) :]
