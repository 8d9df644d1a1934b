"""A skill's text as one session loaded it."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from retrofit_watch.skills import files, versions
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import TRAILER, Wording
from retrofit_watch.text.masking import safe, shortened

MAX_CHARS = 200_000

_PLUGIN_DATA = re.compile(r"(?<![^\s\"'`=(])[^\s\"'`=(]{0,300}[/\\]plugins[/\\]data[/\\][\w.-]+")
_PLUGIN_ROOT = re.compile(r".*?[/\\]plugins[/\\]cache(?:[/\\][^/\\]+){3}")
_ARGUMENT = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")


@lru_cache(maxsize=64)  # many sessions load the same few texts
def masked(text: str) -> str:
    return safe(text[:MAX_CHARS], 2 * MAX_CHARS)


class LoadedText:
    """`surroundings` are the session's ids and folders, which the client may have put in."""

    def __init__(
        self, source: Source, text: str, args: str, surroundings: list[str], is_local: bool = True
    ) -> None:
        self.is_local = is_local  # another machine's folder is never looked for here
        self.source = source
        body, trailer, _ = text[:MAX_CHARS].partition(TRAILER)
        self.text = body.strip("\n")
        self.args = "" if trailer else args.strip()
        self.surroundings = surroundings

    @cached_property
    def wording(self) -> Wording:
        """Masked, so that it can be stored."""
        today = files.body_of(self.source.entry_path) if self.is_local else ""
        text = versions.as_written(self.text, today)
        for given in filter(None, (self.args, *self.arguments)):
            text = text.replace(given, shortened(given))
        return Wording.of(masked(text), self.values)

    @property
    def plugin_root(self) -> str:
        """Empty unless the skill is in the client's copy of a plugin."""
        found = _PLUGIN_ROOT.match(self.source.path)
        return found[0] if found else ""

    @cached_property
    def arguments(self) -> list[str]:
        """What the client puts for `$0`, `$1` and so on."""
        return ["".join(groups) for groups in _ARGUMENT.findall(self.args[:2000])[:10]]

    @cached_property
    def values(self) -> list[str]:
        """All that the client may have substituted, masked as the text around it will be."""
        plugin_root = re.split(r"[/\\]skills[/\\][^/\\]+$", self.source.path)[0]
        data = _PLUGIN_DATA.findall(self.text)[:1] if "plugins" in self.text else []
        values = [
            self.source.path,
            plugin_root,
            *data,
            *self.surroundings,
            *map(shortened, (self.args, *self.arguments)),
        ]
        slashed = [value.replace("\\", "/") for value in values if "\\" in value]
        return [safe(value, MAX_CHARS) for value in values + slashed]
