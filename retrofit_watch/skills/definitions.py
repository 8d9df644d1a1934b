"""Finds the file of a command or an agent, for which a transcript gives only a name and a text."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Sequence

from retrofit_watch.skills import files, git_history, kits, layout, location, versions
from retrofit_watch.skills.source import AGENT, COMMAND, Source
from retrofit_watch.system import paths
from retrofit_watch.transcript.extra_events import BUILT_IN_AGENTS

MIN_LIKENESS = 0.3  # the share of the shorter text's word pairs that the other must have too

_WORD = re.compile(r"\w+")


class Definitions:
    """Finds the files of one session's commands and agents.

    `known` are the files that the session was seen to load, before any of them changed.
    """

    def __init__(self, installed_kits: Sequence[Source], known: Container[Source] = ()) -> None:
        self._kits = installed_kits
        self._known = known

    def find_command(self, name: str, cwd: str, text: str) -> Source | None:
        """Find the file of the command that was run as `name` in `cwd`, and loaded `text`."""
        return self._find(COMMAND, name, list(location.candidate_commands(name, cwd)), text)

    def find_agent(self, name: str, cwd: str, text: str) -> Source | None:
        """Find the file of the agent that was started as `name` in `cwd`, and loaded `text`."""
        return self._find(AGENT, name, agent_candidates(name, cwd), text)

    def may_have_agent(self, name: str, cwd: str) -> bool:
        """Tell, without an agent's text, whether it may have a file and so not be built in."""
        if kits.find_kit_by_prefix(name, self._kits) is not None or self._known:
            return True
        return any(map(_has_ever_existed, agent_candidates(name, cwd)))

    def original_of(self, file: Source) -> Source:
        """Return the kit's file that `file` is a link to or a copy of, or else `file` itself."""
        if not file.is_one_file:
            return file
        return self._find(file.kind, files.name_in_client(file), [file], "") or file

    def _find(self, kind: str, name: str, candidates: list[Source], text: str) -> Source | None:
        """Find the candidate that `text` was loaded from, or its original if a kit has that."""
        local = _choose_by_text(candidates, text, self._known)
        kit = kits.find_kit_by_prefix(name, self._kits)
        if not kit:
            return local
        kit_files = kits.files_named(kit, kind, name)
        if not kit_files:
            return local
        original = kit_files[0]
        if original in self._known or (local and kits.contains_path(kit, local.path)):
            return original
        if not text:
            if not local:  # only the name is left to go by
                return original if files.source_exists(original) else None
            text = files.read_body(local.path)
        return original if any(kits.has_ever_matched(file, text) for file in kit_files) else local


def guess_agent_file(name: str, cwd: str) -> Source | None:
    """Guess the file of an agent whose checkout is not here. A built-in agent has no file."""
    if name in BUILT_IN_AGENTS:
        return None
    file = re.sub(r"[^\w .:-]", "-", name[:100]) + ".md"
    return Source(AGENT, os.path.join(cwd, ".claude", "agents", file))


def agent_candidates(name: str, cwd: str) -> list[Source]:
    """List the files that may define an agent, then the paths where a deleted one would have been.

    An agent is named by its frontmatter, whatever its file is called.
    """
    plugin, _, agent_name = name.rpartition(":")
    if plugin:
        roots = list(location.plugin_roots(plugin.partition(":")[0], cwd))
    else:
        user_folder, *project_folders = location.claude_folders(cwd)
        roots = [*project_folders, user_folder]  # unlike with commands, the project's comes first
    sources = []
    for root in roots:
        for source in layout.list_sources_of_kind(root, AGENT):
            if files.read_declared_name(source.path) == agent_name:
                sources.append(source)
    if paths.is_plain_name(agent_name):
        for root in roots:
            path = os.path.join(root, "agents", f"{agent_name}.md")
            if not os.path.exists(path):
                sources.append(Source(AGENT, path))
    return sources


def _choose_by_text(candidates: list[Source], text: str, known: Container[Source]) -> Source | None:
    """Choose the candidate that is `known`, or else is most like `text`, or else once was like it.

    Return None for a built-in command or agent, even if a file has the same name.
    """
    existing = [source for source in candidates if files.source_exists(source)]
    if not text:
        return existing[0] if existing else None
    for source in candidates:
        if source in known:
            return source
    if existing:
        likeness = {file: _measure_likeness(text, files.read_body(file.path)) for file in existing}
        closest = max(existing, key=lambda file: likeness[file])
        if likeness[closest] >= MIN_LIKENESS:
            return closest
    for source in candidates:
        if _has_ever_existed(source) and _was_once_alike(source.path, text):
            return source
    return None


def _has_ever_existed(source: Source) -> bool:
    """Tell whether a source's file exists, or is in git's history."""
    if files.source_exists(source):
        return True
    if not os.path.isdir(source.root):  # git is not asked when the folder is missing too
        return False
    return bool(git_history.edits(os.path.realpath(source.path)))


def _was_once_alike(path: str, text: str) -> bool:
    """Tell whether any committed version of a file is like `text`."""
    bodies = git_history.committed_bodies(os.path.realpath(path))
    return any(_measure_likeness(text, body) >= MIN_LIKENESS for body in bodies)


def _measure_likeness(loaded: str, written: str) -> float:
    """Return the share of the shorter text's word pairs that the other text has too.

    A loaded text that is the written one, filled in, counts as alike however few words it has.
    """
    loaded_pairs = _collect_word_pairs([loaded])
    written_pairs = _collect_word_pairs(versions.PLACEHOLDER.split(written)[::2])
    # Between two files that match equally well, this favours the one that is nearer in length.
    penalty = len(loaded_pairs ^ written_pairs) / 1000
    total = min(len(loaded_pairs), len(written_pairs)) + penalty
    share = len(loaded_pairs & written_pairs) / total if total else 0.0
    return max(share, MIN_LIKENESS) if versions.is_filled_in(written, loaded) else share


def _collect_word_pairs(texts: list[str]) -> set[tuple[str, str]]:
    """Return every pair of neighbouring words in any of the texts."""
    pairs: set[tuple[str, str]] = set()
    for text in texts:
        words = _WORD.findall(text)
        pairs.update(zip(words, words[1:]))
    return pairs
