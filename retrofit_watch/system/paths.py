"""Where things are. Nothing here creates a file or a folder."""

from __future__ import annotations

import os

from retrofit_watch import UserError

PLUGIN = "retrofit-watch"


def config_dir() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude"))


def client_state_file() -> str:
    folder = config_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
    return os.path.join(folder, ".claude.json")


def config_file() -> str:
    return os.path.join(config_dir(), "retrofit-watch.json")


def projects_dir() -> str:
    return os.path.join(config_dir(), "projects")


def store_dir() -> str:
    """Outside the plugin's data directory, which an uninstall deletes."""
    return os.path.join(config_dir(), PLUGIN)


def store_files() -> list[str]:
    return [os.path.join(store_dir(), name) for name in ("triage.db", "triage.copy.db")]


def plugin_dirs() -> list[str]:
    """The folders that hold the client's `cache/`, `data/` and `installed_plugins.json`."""
    moved = os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR")
    usual = os.path.join(config_dir(), "plugins")
    return [moved, usual] if moved and moved != usual else [usual]


def hook_data_dir() -> str:
    """The folder that the client gave this hook, or one that the readers will find."""
    return os.environ.get("CLAUDE_PLUGIN_DATA") or os.path.join(plugin_dirs()[0], "data", PLUGIN)


def local_data_dir() -> str:
    """Where entries go while the plugin is not installed."""
    return os.path.join(config_dir(), "plugins", "data", PLUGIN + "-local")


def data_dirs(named: list[str] | None = None) -> list[str]:
    """The data directories that exist: those named, else the plugin's own, else all of ours."""
    candidates = named or _own_data_dir() or _installed_data_dirs()
    unique = {os.path.realpath(path): os.path.abspath(path) for path in candidates}
    return [path for path in unique.values() if os.path.isdir(path)]


def places_searched(named: list[str] | None = None) -> list[str]:
    patterns = [os.path.join(root, "data", PLUGIN + "*") for root in plugin_dirs()]
    return named or _own_data_dir() or patterns


def require_data_dirs(named: list[str] | None = None) -> list[str]:
    found = data_dirs(named)
    if not found:
        raise UserError(
            f"no data directory; looked for {', '.join(places_searched(named))}. "
            "Install the plugin and run one session, or pass --data-dir."
        )
    return found


def children(folder: str) -> list[str]:
    """The paths in a folder, sorted; none if it cannot be listed."""
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except (OSError, ValueError):
        return []


def real(path: str) -> str | None:
    """The path with its links followed; None for text that cannot be a path."""
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return None


def parts(path: str) -> list[str]:
    """The components of a path that may have been written on another system."""
    return [part for part in path.replace("\\", "/").split("/") if part]


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path


def checkout_name(path: str) -> str:
    """A folder's name; for a worktree inside its project, the project's name too."""
    names = parts(path)
    for holder in ([".claude", "worktrees"], [".worktrees"], ["worktrees"]):
        if names[-len(holder) - 1 : -1] == holder and len(names) > len(holder) + 1:
            return f"{names[-len(holder) - 2]}/{names[-1]}"
    return base_name(path)


def is_plain_name(name: str) -> bool:
    """Whether foreign text can serve as a file's name without leaving its folder."""
    bare = name.replace("-", "").replace("_", "").replace(".", "")
    return bare.isascii() and bare.isalnum() and len(name) <= 128 and name[0] != "."


def abbreviate(path: str) -> str:
    """The path with `~` for the home folder."""
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if path.startswith(home + os.sep) else path


def _own_data_dir() -> list[str]:
    """`CLAUDE_PLUGIN_DATA`, unless it leaked in from another plugin."""
    path = os.environ.get("CLAUDE_PLUGIN_DATA")
    if not path:
        return []
    parent, name = os.path.split(os.path.abspath(path))
    managed = parts(parent)[-2:] == ["plugins", "data"] or any(
        parent == os.path.abspath(os.path.join(root, "data")) for root in plugin_dirs()
    )
    return [] if managed and not name.startswith(PLUGIN) else [path]


def _installed_data_dirs() -> list[str]:
    return [
        path
        for root in plugin_dirs()
        for path in children(os.path.join(root, "data"))
        if os.path.basename(path).startswith(PLUGIN)
    ]
