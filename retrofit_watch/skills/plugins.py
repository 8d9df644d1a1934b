"""Works out which plugin, of which marketplace, a path or a command belongs to."""

from __future__ import annotations

import os

from retrofit_watch.system import jsonl, paths


def list_installed_plugins() -> dict[tuple[str, str], list[str]]:
    """Return the folders of each installed plugin, by (plugin, marketplace)."""
    folders_by_plugin = {}
    for root in paths.plugin_dirs():
        listing = jsonl.read_object(os.path.join(root, "installed_plugins.json"))
        plugins = jsonl.mapping(listing, "plugins")
        for name in plugins:
            plugin, _, marketplace = name.rpartition("@")
            installs = [item for item in jsonl.sequence(plugins, name) if isinstance(item, dict)]
            folders = [jsonl.text(install, "installPath") for install in installs]
            folders_by_plugin[plugin, marketplace] = [folder for folder in folders if folder]
    return folders_by_plugin


def find_plugin_in_cache(real_path: str) -> tuple[str, str] | None:
    """Return (plugin, marketplace) if a path is in a copy that the client installed."""
    for root in paths.plugin_dirs():
        parts = parts_below(real_path, os.path.join(root, "cache"))
        if parts and len(parts) >= 2:
            marketplace, plugin = parts[:2]
            return plugin, marketplace
    return None


def find_plugin_in_clone(real_path: str) -> tuple[str, str] | None:
    """Return (plugin, marketplace) if a path is in a plugin of a marketplace's checkout."""
    place = place_in_clone(real_path)
    return place[:2] if place else None


def place_in_clone(real_path: str) -> tuple[str, str, str] | None:
    """Return (plugin, marketplace, path within the plugin) for a path in a marketplace's clone."""
    root = real_path
    while os.path.dirname(root) != root:
        root = os.path.dirname(root)
        marketplace, folders = read_marketplace(root)
        if not marketplace:
            continue
        longest_first = sorted(folders.items(), key=lambda item: -len(item[1]))
        for plugin, folder in longest_first:
            parts = parts_below(real_path, folder)
            if parts and parts[0] not in (".claude", ".agents"):  # those are the project's own
                return plugin, marketplace, "/".join(parts)
        parts = parts_below(real_path, root) or []
        if len(parts) > 1 and parts[0] == "plugins":
            return parts[1], marketplace, "/".join(parts[2:])
    return None


def read_marketplace(root: str) -> tuple[str, dict[str, str]]:
    """Return the name of the marketplace in `root`, and the folders of its plugins by name."""
    manifest = jsonl.read_object(os.path.join(root, ".claude-plugin", "marketplace.json"))
    base = jsonl.text(jsonl.mapping(manifest, "metadata"), "pluginRoot")
    folders = {}
    for plugin in jsonl.sequence(manifest, "plugins"):
        if isinstance(plugin, dict) and (source := jsonl.text(plugin, "source")):
            relative = source if source.startswith(".") else os.path.join(base, source)
            folders[jsonl.text(plugin, "name")] = os.path.normpath(os.path.join(root, relative))
    return jsonl.text(manifest, "name"), folders


def marketplace_origin(marketplace: str) -> str:
    """Return the folder or the URL that the client got a marketplace from, or "" if unknown."""
    for root in paths.plugin_dirs():
        known = jsonl.read_object(os.path.join(root, "known_marketplaces.json"))
        source = jsonl.mapping(jsonl.mapping(known, marketplace), "source")
        if repo := jsonl.text(source, "repo"):
            return f"https://github.com/{repo}"
        if place := jsonl.text(source, "url") or jsonl.text(source, "path"):
            return place.removesuffix(os.path.join(os.sep, ".claude-plugin", "marketplace.json"))
    return ""


def is_in_plugin_dirs(real_path: str) -> bool:
    """Tell whether a path lies among the client's copies of plugins, which an update replaces."""
    return any(parts_below(real_path, root) is not None for root in paths.plugin_dirs())


def parts_below(real_path: str, root: str) -> list[str] | None:
    """Return the components of a path after `root`, or None if the path is not in `root`."""
    real_root = paths.resolve_links(os.path.expanduser(root)) or root
    root_parts = paths.parts(os.path.normcase(real_root))
    if paths.parts(os.path.normcase(real_path))[: len(root_parts)] != root_parts:
        return None
    return paths.parts(real_path)[len(root_parts) :]
