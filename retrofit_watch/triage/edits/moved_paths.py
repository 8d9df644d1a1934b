"""Finds, with no model, the path that should stand in a blamed line in place of a missing one."""

from __future__ import annotations

import itertools
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retrofit_watch.runs.card import Card, Reason
from retrofit_watch.skills import renames, steps, templates
from retrofit_watch.skills.source import Source
from retrofit_watch.text import shell_words
from retrofit_watch.transcript.failures import Cause
from retrofit_watch.triage.edits.swaps import Swap
from retrofit_watch.triage.patterns import failing_words


class PathSwap(NamedTuple):
    """A missing path as a line has it, and the path to put in its place."""

    old: str
    new: str
    sessions: frozenset[str]  # those that found the new path
    finders: int  # the sessions that found any path


def find_swap(line: str, cards: Sequence[Card], repo: str) -> PathSwap | None:
    """Find the path that most sessions used in place of the one that the line gives.

    The new path must be in the repo today, and the old one must not.
    """
    sessions: dict[tuple[str, str], set[str]] = {}
    for card in cards:
        for old, new in _swaps_in(card, line, repo):
            sessions.setdefault((old, new), set()).add(card.session)
    ranked = sorted(sessions, key=lambda swap: -len(sessions[swap]))
    finders = len(set().union(*sessions.values()))
    if not ranked or 2 * len(sessions[ranked[0]]) <= finders:
        return None
    return PathSwap(*ranked[0], frozenset(sessions[ranked[0]]), finders)


def find_rename(card: Card, location: Source, repo: str) -> tuple[Swap, str] | None:
    """Find git's record that a line's missing path was renamed, with a sentence that says so."""
    missing = failing_words.find_missing_path(card)
    if not (missing and card.blame):
        return None
    roots = [os.path.dirname(location.path_of(card.blame.file)), location.root]
    if not (card.skill.plugin or card.skill.kit):  # those run in other projects than their own
        roots.append(repo)
    for root in dict.fromkeys(roots):
        name = os.path.relpath(os.path.join(root, missing), repo).replace(os.sep, "/")
        if not name.startswith("..") and (rename := renames.follow(repo, name)):
            new = os.path.relpath(os.path.join(repo, rename.name), root).replace(os.sep, "/")
            # A file that is now of another kind, or needs quotes, cannot simply take its place.
            if _is_alike(new, missing) and steps.find_paths(f"./{new}") == [f"./{new}"]:
                return Swap(missing, new), f"Commit {rename.sha[:7]} renamed it."
    return None


def _swaps_in(card: Card, line: str, repo: str) -> Iterator[tuple[str, str]]:
    """Yield each (written, new) path by which a card's fix differs from its failed call."""
    if card.cause is not Cause.NOT_FOUND or not (card.fix and card.was_reworded):
        return
    failed, passed = (_paths_in(text, card) for text in (card.input, card.fix.input))
    dropped = [path for path in failed if path not in passed]
    added = [path for path in passed if path not in failed]
    for before, after in itertools.product(dropped, added):
        # The line's `node a.js` is not mended by the path of `tsx a.ts` alone.
        needs_another_program = failed[before] != passed[after] and not _is_alike(before, after)
        if card.reason is Reason.STEP and needs_another_program:
            continue
        for written in steps.find_paths(line):
            old = templates.split_path(written)
            if new := _carry_over(old, before.split("/"), after.split("/"), repo):
                yield "/".join(old), new


def _paths_in(call_input: str, card: Card) -> dict[str, str]:
    """Map each path of a card's call, or of its fix, to the program that it was given to."""
    programs = {}
    if card.is_of_a_command:
        for segment in shell_words.commands(call_input):
            programs[segment.program] = " ".join(segment.prefix)  # a script's launcher
            programs.update(dict.fromkeys(segment.words[1:], segment.program))
    else:
        programs = dict.fromkeys(re.findall(r'"path":"([^"]+)"', call_input) or [call_input], "")
    return {
        "/".join(templates.split_path(word)): program
        for word, program in programs.items()
        if shell_words.is_path(word)
    }


def _is_alike(path: str, other: str) -> bool:
    """Tell whether two paths name files of the same kind."""
    return posixpath.splitext(path)[1] == posixpath.splitext(other)[1]


def _carry_over(old: list[str], failed: list[str], passed: list[str], repo: str) -> str:
    """Return what `old` became, if `passed` is `failed` with only that part of it changed."""
    for start in range(len(failed) - len(old) + 1):
        if failed[start : start + len(old)] != old:
            continue
        before, after = failed[:start], failed[start + len(old) :]
        end = len(passed) - len(after)
        if passed[:start] != before or passed[end:] != after or end <= start:
            continue
        new = passed[start:end]
        # What came before may be the way to the session's checkout, or further folders within it.
        for skipped in range(len(before), -1, -1):
            folder = os.path.join(repo, *before[skipped:])
            if os.path.lexists(os.path.join(folder, *old)):
                return ""
            if ".." not in new and os.path.lexists(found := os.path.join(folder, *new)):
                # A look at the folder around a missing file has not found that file.
                is_a_file = "." in old[-1][1:] and not after
                if is_a_file and os.path.isdir(found):
                    return ""
                return "/".join(new)
    return ""
