"""Which file a command or an agent is. A transcript has its name and its text, but no path."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Container, Sequence

from retrofit_watch.skills import files, history, kits, layout, location, versions
from retrofit_watch.skills.source import AGENT, COMMAND, Source
from retrofit_watch.system import paths
from retrofit_watch.transcript.extras import BUILT_IN_AGENTS

ALIKE = 0.3  # the share of the shorter text's pairs of words that the other has too

_WORD = re.compile(r"\w+")


class Definitions:
    """Finds the files of one session's commands and agents.

    `known` are those that it was seen to load, while their files were as they had been.
    """

    def __init__(self, installed_kits: Sequence[Source], known: Container[Source] = ()) -> None:
        self._kits, self._known = installed_kits, known

    def command(self, name: str, cwd: str, text: str) -> Source | None:
        return self._find(COMMAND, name, list(location.commands(name, cwd)), text)

    def agent(self, name: str, cwd: str, text: str) -> Source | None:
        return self._find(AGENT, name, agents(name, cwd), text)

    def may_have_agent(self, name: str, cwd: str) -> bool:
        """Tell, without its text, whether an agent can be anyone's but the client's."""
        is_a_kits = kits.by_prefix(name, self._kits) is not None
        return is_a_kits or bool(self._known) or any(map(ever_was, agents(name, cwd)))

    def original_of(self, file: Source) -> Source:
        """Return the kit's file that this is a link to or a copy of, or else the file itself."""
        if not file.is_one_file:
            return file
        return self._find(file.kind, files.called(file), [file], "") or file

    def _find(self, kind: str, name: str, candidates: list[Source], text: str) -> Source | None:
        local = the_one(candidates, text, self._known)
        kit = kits.by_prefix(name, self._kits)
        named = kits.files_named(kit, kind, name) if kit else []
        if not (kit and named):
            return local
        if named[0] in self._known or (local and kits.holds(kit, local.path)):
            return named[0]
        if not (text or local):  # only its name is left to go by
            return named[0] if files.is_there(named[0]) else None
        text = text or files.body_of(local.path if local else "")
        return named[0] if any(kits.has_had(each, text) for each in named) else local


def assumed_agent(name: str, cwd: str) -> Source | None:
    """Guess the file of an agent whose checkout is not here to look in."""
    if name in BUILT_IN_AGENTS:
        return None
    file = re.sub(r"[^\w .:-]", "-", name[:100]) + ".md"
    return Source(AGENT, os.path.join(cwd, ".claude", "agents", file))


def agents(name: str, cwd: str) -> list[Source]:
    """An agent is named by its frontmatter, whatever its file is called."""
    plugin, _, own = name.rpartition(":")
    users, *projects = location.homes(cwd)  # unlike a command, a project's comes first
    of_plugin = location.plugin_roots(plugin.partition(":")[0], cwd)
    roots = list(of_plugin) if plugin else [*projects, users]
    present = (each for root in roots for each in layout.all_in(root, AGENT))
    found = [each for each in present if files.name_of(each.path) == own]
    by_file = (os.path.join(e, "agents", f"{own}.md") for e in roots if paths.is_plain_name(own))
    return found + [Source(AGENT, each) for each in by_file if not os.path.exists(each)]


def the_one(candidates: list[Source], text: str, known: Container[Source]) -> Source | None:
    """Choose the likest to this text. None for one of the client's own, even beside a namesake."""
    present = list(filter(files.is_there, candidates))
    if not text:
        return next(iter(present), None)
    earlier = (each for each in candidates if each in known)
    likeness = {each: _likeness(text, files.body_of(each.path)) for each in present}
    likest = [
        each for each in sorted(present, key=lambda e: -likeness[e]) if likeness[each] >= ALIKE
    ]
    former = (e for e in candidates if ever_was(e) and _once_had(e.path, text))
    return next(itertools.chain(earlier, likest, former), None)


def ever_was(source: Source) -> bool:
    if files.is_there(source):
        return True
    is_in_a_folder = os.path.isdir(source.root)  # or git is not asked
    return is_in_a_folder and bool(history.edits(os.path.realpath(source.path)))


def _once_had(path: str, text: str) -> bool:
    return any(_likeness(text, each) >= ALIKE for each in history.bodies(os.path.realpath(path)))


def _likeness(loaded: str, written: str) -> float:
    """A text that is the written one, filled in, is alike however few words that has."""
    pieces = versions.PLACEHOLDER.split(written)[::2]
    ours, theirs = _pairs([loaded]), _pairs(pieces)
    # Of two that it has all of, the nearer in length.
    share = len(ours & theirs) / (min(len(ours), len(theirs)) + len(ours ^ theirs) / 1000 or 1)
    return max(share, ALIKE) if versions.is_filled_in(written, loaded) else share


def _pairs(texts: list[str]) -> set[tuple[str, str]]:
    return {pair for words in map(_WORD.findall, texts) for pair in zip(words, words[1:])}
