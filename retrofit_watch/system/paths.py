"""Works out the paths of files and folders, without creating any."""

from __future__ import annotations

import os

from retrofit_watch import UserError

PLUGIN = "retrofit-watch"


def config_dir() -> str:
    """Return Claude Code's config folder: `CLAUDE_CONFIG_DIR`, or else `~/.claude`."""
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude"))


def client_state_file() -> str:
    """Return the path of Claude Code's `.claude.json`."""
    folder = config_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
    return os.path.join(folder, ".claude.json")


def config_file() -> str:
    """Return the path of our config, `retrofit-watch.json`."""
    return os.path.join(config_dir(), "retrofit-watch.json")


def projects_dir() -> str:
    """Return the folder where Claude Code keeps the transcripts of every project."""
    return os.path.join(config_dir(), "projects")


def store_dir() -> str:
    """Return the store's folder.

    It is outside the plugin's data directory, because an uninstall deletes that.
    """
    return os.path.join(config_dir(), PLUGIN)


def store_files() -> list[str]:
    """Return the paths of the store's database and of its copy."""
    return [os.path.join(store_dir(), name) for name in ("triage.db", "triage.copy.db")]


def plugin_dirs() -> list[str]:
    """Return the folders that hold Claude Code's `cache/`, `data/` and `installed_plugins.json`."""
    custom_dir = os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR")
    default_dir = os.path.join(config_dir(), "plugins")
    return [custom_dir, default_dir] if custom_dir and custom_dir != default_dir else [default_dir]


def hook_data_dir() -> str:
    """Return the data directory that Claude Code gave the hook, or one that readers will find."""
    return os.environ.get("CLAUDE_PLUGIN_DATA") or os.path.join(plugin_dirs()[0], "data", PLUGIN)


def local_data_dir() -> str:
    """Return the data directory that takes entries while the plugin is not installed."""
    return os.path.join(config_dir(), "plugins", "data", PLUGIN + "-local")


def data_dirs(named: list[str] | None = None) -> list[str]:
    """Return the data directories that exist, without duplicates.

    The candidates are the `named` directories, or else `CLAUDE_PLUGIN_DATA`, or else the data
    directories of every install of this plugin.
    """
    candidates = named or _find_environment_data_dir() or _find_installed_data_dirs()
    unique = {os.path.realpath(path): os.path.abspath(path) for path in candidates}
    return [path for path in unique.values() if os.path.isdir(path)]


def places_searched(named: list[str] | None = None) -> list[str]:
    """Return the paths or patterns where `data_dirs` looks, for use in a message."""
    patterns = [os.path.join(root, "data", PLUGIN + "*") for root in plugin_dirs()]
    return named or _find_environment_data_dir() or patterns


def require_data_dirs(named: list[str] | None = None) -> list[str]:
    """Return the data directories that exist, or raise `UserError` if there is none."""
    existing_dirs = data_dirs(named)
    if not existing_dirs:
        raise UserError(
            f"no data directory; looked for {', '.join(places_searched(named))}. "
            "Install the plugin and run one session, or pass --data-dir."
        )
    return existing_dirs


def children(folder: str) -> list[str]:
    """Return the sorted paths in a folder, or an empty list if it cannot be listed."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except (OSError, ValueError):
        return []


def resolve_links(path: str) -> str | None:
    """Return a path with its links resolved, or None for text that cannot be a path."""
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return None


def parts(path: str) -> list[str]:
    """Split a path into its components, at either kind of slash.

    The path may have been written on another system.
    """
    return [part for part in path.replace("\\", "/").split("/") if part]


def base_name(path: str) -> str:
    """Return the last component of a path that may use either kind of slash."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path


def checkout_name(path: str) -> str:
    """Return a checkout's folder name, or `project/name` for a worktree inside its project."""
    names = parts(path)
    for holder in ([".claude", "worktrees"], [".worktrees"], ["worktrees"]):
        holder_start = len(names) - 1 - len(holder)
        if holder_start > 0 and names[holder_start:-1] == holder:
            return f"{names[holder_start - 1]}/{names[-1]}"
    return base_name(path)


def is_plain_name(name: str) -> bool:
    """Tell whether untrusted text can serve as a file's name without leaving its folder."""
    bare = name.replace("-", "").replace("_", "").replace(".", "")
    return bare.isascii() and bare.isalnum() and len(name) <= 128 and name[0] != "."


def abbreviate(path: str) -> str:
    """Return a path with `~` in place of the home folder."""
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if path.startswith(home + os.sep) else path


def _find_environment_data_dir() -> list[str]:
    """Return `CLAUDE_PLUGIN_DATA` in a list, unless it is unset or belongs to another plugin."""
    path = os.environ.get("CLAUDE_PLUGIN_DATA")
    if not path:
        return []
    parent, name = os.path.split(os.path.abspath(path))
    is_in_plugin_data = parts(parent)[-2:] == ["plugins", "data"] or any(
        parent == os.path.abspath(os.path.join(root, "data")) for root in plugin_dirs()
    )
    if is_in_plugin_data and not name.startswith(PLUGIN):
        return []
    return [path]


def _find_installed_data_dirs() -> list[str]:
    """Return the data directory of every install of this plugin."""
    return [
        path
        for root in plugin_dirs()
        for path in children(os.path.join(root, "data"))
        if os.path.basename(path).startswith(PLUGIN)
    ]
