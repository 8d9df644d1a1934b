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
    """(plugin, marketplace), if this is in a plugin's folder in a marketplace's checkout."""
    found = place_in_clone(real_path)
    return found[:2] if found else None


def place_in_clone(real_path: str) -> tuple[str, str, str] | None:
    """The same, with the path within the plugin."""
    root = real_path
    while os.path.dirname(root) != root:
        root = os.path.dirname(root)
        marketplace, folders = offered_by(root)
        if not marketplace:
            continue
        below = parts_below(real_path, root) or []
        for plugin, folder in sorted(folders.items(), key=lambda each: -len(each[1])):
            inside = parts_below(real_path, folder)
            if inside and inside[0] not in (".claude", ".agents"):  # those are the project's own
                return plugin, marketplace, "/".join(inside)
        if below[:1] == ["plugins"] and below[1:]:
            return below[1], marketplace, "/".join(below[2:])
    return None


def offered_by(root: str) -> tuple[str, dict[str, str]]:
    """The name of the marketplace in this folder, and the folder of each plugin that lies in it."""
    manifest = jsonl.read_object(os.path.join(root, ".claude-plugin", "marketplace.json"))
    base = jsonl.text(jsonl.mapping(manifest, "metadata"), "pluginRoot")
    folders = {}
    for plugin in jsonl.sequence(manifest, "plugins"):
        if isinstance(plugin, dict) and (source := jsonl.text(plugin, "source")):
            relative = source if source.startswith(".") else os.path.join(base, source)
            folders[jsonl.text(plugin, "name")] = os.path.normpath(os.path.join(root, relative))
    return jsonl.text(manifest, "name"), folders


def added_from(marketplace: str) -> str:
    """The folder or the URL that the client got a marketplace from."""
    for root in paths.plugin_dirs():
        known = jsonl.read_object(os.path.join(root, "known_marketplaces.json"))
        source = jsonl.mapping(jsonl.mapping(known, marketplace), "source")
        if repo := jsonl.text(source, "repo"):
            return f"https://github.com/{repo}"
        if place := jsonl.text(source, "url") or jsonl.text(source, "path"):
            return place.removesuffix(os.path.join(os.sep, ".claude-plugin", "marketplace.json"))
    return ""


def is_the_clients(real_path: str) -> bool:
    """Whether it lies among the copies that an update replaces."""
    return any(parts_below(real_path, root) is not None for root in paths.plugin_dirs())


def parts_below(real_path: str, root: str) -> list[str] | None:
    """The components of a path after `root`; None if it lies elsewhere."""
    above = paths.parts(os.path.normcase(paths.real(os.path.expanduser(root)) or root))
    if paths.parts(os.path.normcase(real_path))[: len(above)] != above:
        return None
    return paths.parts(real_path)[len(above) :]
