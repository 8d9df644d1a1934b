"""Defines how the hook and the queue refer to one of the user's own skills or kits."""

from __future__ import annotations

from retrofit_watch.system import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from retrofit_watch.skills.source import Source
    from retrofit_watch.system.jsonl import Json


class Watch:
    """A watched skill, plugin or kit, as the hook and the queue know it."""

    def __init__(self, mode: str, label: str, arg: str, repo: str | None) -> None:
        self.mode = mode  # "full" for a plugin, "lean" for a skill outside any plugin, or "kit"
        self.label = label  # the name that is shown to people
        self.arg = arg  # the name that `/retrofit-skill` takes
        self.repo = repo
        self.key = f"{mode}:{arg}:{repo or ''}"  # the skills of one plugin share a key

    @classmethod
    def for_plugin(cls, plugin: str, skill: str) -> Watch:
        """Return the watch for one of a plugin's skills."""
        return cls("full", plugin if plugin == skill else f"{plugin} ({skill})", plugin, None)

    def as_json(self) -> Json:
        """Return the watch in the form in which it is stored."""
        return {"label": self.label, "mode": self.mode, "arg": self.arg, "repo": self.repo}

    def covers(self, source: Source, real_folder: str, plugin: str = "") -> bool:
        """Tell whether a source is, or is part of, the watched skill, plugin or kit.

        Names decide, since the folder that a skill was loaded from may be gone by now.
        """
        if self.mode == "full" and plugin:
            return plugin == self.arg
        if self.mode == "kit" or source.kind == "kit":
            return self.mode == "kit" and source.kit == self.arg
        if source.is_pathless_command:
            return self.mode != "lean" and source.owner == self.arg
        if not real_folder:
            return False
        if self.mode != "full":
            return self.arg in (source.name, paths.base_name(real_folder))
        parts = paths.parts(real_folder)
        return any(
            part == self.arg and (parts[index - 1] == "plugins" or parts[index - 2] == "cache")
            for index, part in enumerate(parts[2:], 2)
        )
