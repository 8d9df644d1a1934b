"""Which file a command or an agent is. A transcript has its name and its text, but no path."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Container, Iterator

from retrofit_watch.skills import files, history, location, templates, versions
from retrofit_watch.skills.loaded import TRAILER
from retrofit_watch.skills.source import AGENT, Source
from retrofit_watch.system import paths

ALIKE = 0.3  # the share of the shorter text's pairs of words that the other has too

_WORD = re.compile(r"\w+")


def agents(name: str, cwd: str) -> list[Source]:
    """An agent is named by its frontmatter, whatever its file is called."""
    plugin, _, own = name.rpartition(":")
    users, *projects = location.homes(cwd)  # unlike a command, a project's comes first
    roots = location.plugin_roots(plugin.partition(":")[0]) if plugin else [*projects, users]
    folders = [os.path.join(each, "agents") for each in roots]
    found = [e for each in folders for e in in_folder(each) if files.name_of(e) == own]
    by_file = (os.path.join(each, f"{own}.md") for each in folders if paths.is_plain_name(own))
    found += (each for each in by_file if not os.path.exists(each))
    return [Source(AGENT, each) for each in found]


def in_folder(folder: str) -> Iterator[str]:
    """A `commands` or an `agents` folder."""
    return (e for e in files.all_in(folder) if e.endswith(".md") and os.path.isfile(e))


def the_one(candidates: list[Source], text: str, known: Container[Source]) -> Source | None:
    """Choose the likest to this text. None for one of the client's own, even beside a namesake.

    `known` are those that the session was seen to load, while their files were as they had been.
    """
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
    bodies = (files.body_in(each.split("\n")) for _, each in history.texts(os.path.realpath(path)))
    return any(_likeness(text, each) >= ALIKE for each in bodies)


def _likeness(loaded: str, written: str) -> float:
    """A text that is the written one, filled in, is alike however few words that has."""
    pieces = versions.PLACEHOLDER.split(written)[::2]
    ours, theirs = _pairs([loaded]), _pairs(pieces)
    # Of two that it has all of, the nearer in length.
    share = len(ours & theirs) / (min(len(ours), len(theirs)) + len(ours ^ theirs) / 1000 or 1)
    template = templates.HOLE.join(each.strip() for each in pieces)
    body = loaded.partition(TRAILER)[0].strip()
    return max(share, ALIKE * templates.fills(template, body))


def _pairs(texts: list[str]) -> set[tuple[str, str]]:
    return {pair for words in map(_WORD.findall, texts) for pair in zip(words, words[1:])}
