"""Tells that two calls are the same, apart from the values of one task, by short digests.

A kit changes every day, so only the call that failed can show that it is mended.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from itertools import takewhile

from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import Card
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe_session_text
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import SHELLS


def shown_to_pass(tool: str, given: str) -> set[str]:
    """Digest the parts of a call that its success speaks for. `given` is a command or a file."""
    given = safe_session_text(given, call_inputs.MAX_CHARS)  # as a card would have it
    if tool not in SHELLS:
        return {_digest([tool, base_name(given)])}
    segments = _segments(given)
    last = [each for each in segments if each.statement == segments[-1].statement]
    sure = list(takewhile(_surely_ran, last))
    return {
        _of_segment(each)
        for each, following in zip(sure, [*last[1:], None])
        if not (each.is_detached or each.is_nested or (following and following.piped))
    }


def that_failed(card: Card, kit: str) -> set[str]:
    """Digest what must pass: a card's calls of the kit's program, or else all of its work."""
    if not card.is_of_a_command:
        return {_digest([card.tool, base_name(card.input)])} if card.tool else set()
    work = list(filter(shell_words.is_core, _segments(card.input)))
    own = [each for each in work if base_name(each.program) == kit]
    return set(map(_of_segment, own or work))


def _surely_ran(segment: Segment) -> bool:
    """Rule out a branch or a loop, and both sides of `||`."""
    return not segment.is_guarded and {"then", "else", "do"}.isdisjoint(segment.prefix)


def _segments(command: str) -> list[Segment]:
    return shell_words.commands(shell_words.without_messages(command))


def _of_segment(segment: Segment) -> str:
    return _digest([base_name(segment.program), *map(_without_value, segment.words[1:])])


def _without_value(word: str) -> str:
    """Blank a number, an id, a path or a sentence. A mission's name has its date in it."""
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    is_a_value = " " in value or shell_words.is_path(value) or any(map(str.isdigit, value))
    return flag + equals + ("…" if is_a_value else value)


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(words).encode("utf-8", "replace")).hexdigest()[:8]
