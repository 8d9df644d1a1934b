"""Holds the text that a session loaded for a skill, and works out what was substituted in it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from retrofit_watch.skills import files, versions
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.versions import TRAILER, Wording
from retrofit_watch.text.masking import safe, shorten_ids

MAX_CHARS = 200_000

_PLUGIN_DATA = re.compile(r"(?<![^\s\"'`=(])[^\s\"'`=(]{0,300}[/\\]plugins[/\\]data[/\\][\w.-]+")
_PLUGIN_ROOT = re.compile(r".*?[/\\]plugins[/\\]cache(?:[/\\][^/\\]+){3}")
_ARGUMENT = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")


@lru_cache(maxsize=64)  # many sessions load the same few texts
def mask_skill_text(text: str) -> str:
    """Cut a skill's text to `MAX_CHARS`, and mask its secrets."""
    return safe(text[:MAX_CHARS], 2 * MAX_CHARS)


class LoadedText:
    """A skill's text as one session loaded it, with the values that the client may have put in."""

    def __init__(
        self, source: Source, text: str, args: str, surroundings: list[str], is_local: bool = True
    ) -> None:
        self.is_local = is_local  # false for another machine's load, whose files are never read
        self.source = source
        body, trailer, _ = text[:MAX_CHARS].partition(TRAILER)
        self.text = body.strip("\n")
        self.args = "" if trailer else args.strip()
        self.surroundings = surroundings  # the session's ids and folders

    def with_texts_changed(self, change: Callable[[str], str]) -> LoadedText:
        """Return a copy in which `change` has been applied to the text and to the arguments."""
        text, args = change(self.text), change(self.args)
        return LoadedText(self.source, text, args, self.surroundings, self.is_local)

    @cached_property
    def wording(self) -> Wording:
        """The text and its substituted values, masked so that they can be stored."""
        current_body = files.read_body(self.source.entry_path) if self.is_local else ""
        text = versions.restore_placeholders(self.text, current_body)
        for argument in (self.args, *self.arguments):
            if argument:
                text = text.replace(argument, shorten_ids(argument))
        return Wording.from_candidates(mask_skill_text(text), self.values)

    @property
    def plugin_root(self) -> str:
        """The root of the installed plugin copy that holds the skill, or "" if none does."""
        match = _PLUGIN_ROOT.match(self.source.path)
        return match[0] if match else ""

    @cached_property
    def arguments(self) -> list[str]:
        """The arguments that the client substitutes for `$0`, `$1` and so on."""
        return ["".join(groups) for groups in _ARGUMENT.findall(self.args[:2000])[:10]]

    @cached_property
    def values(self) -> list[str]:
        """Every value that the client may have substituted, masked as the text around it is."""
        plugin_root = re.split(r"[/\\]skills[/\\][^/\\]+$", self.source.path)[0]
        values = [self.source.path, plugin_root]
        if "plugins" in self.text and (data_folder := _PLUGIN_DATA.search(self.text)):
            values.append(data_folder[0])
        values += self.surroundings
        values += [shorten_ids(argument) for argument in (self.args, *self.arguments)]
        with_slashes = [value.replace("\\", "/") for value in values if "\\" in value]
        return [safe(value, MAX_CHARS) for value in values + with_slashes]
