"""Digests calls, so that two calls match if they differ only in the values of one task.

A kit changes every day, so only a pass of the call that failed can show that the kit is mended.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from itertools import zip_longest

from retrofit_watch.runs import call_inputs
from retrofit_watch.runs.card import Card
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words
from retrofit_watch.text.masking import safe_session_text
from retrofit_watch.text.shell import Segment
from retrofit_watch.transcript.events import SHELLS


def digest_passed_parts(tool: str, call_input: str) -> set[str]:
    """Digest the parts of a successful call that its success proves to have passed.

    `call_input` is the call's command or file.
    """
    call_input = safe_session_text(call_input, call_inputs.MAX_CHARS)  # as a card would have it
    if tool not in SHELLS:
        return {_digest([tool, base_name(call_input)])}
    segments = _split_command(call_input)
    last_statement = [
        segment for segment in segments if segment.statement == segments[-1].statement
    ]
    digests = set()
    for segment, next_segment in zip_longest(last_statement, last_statement[1:]):
        if not _has_surely_run(segment):
            break
        feeds_a_pipe = next_segment is not None and next_segment.piped
        if not (segment.is_detached or segment.is_nested or feeds_a_pipe):
            digests.add(_digest_segment(segment))
    return digests


def digest_failed_parts(card: Card, kit: str) -> set[str]:
    """Digest the parts of a card's call that must pass for the card to count as mended.

    For a command, these are its calls of the kit's program or, if it has none, all of its work.
    """
    if not card.is_of_a_command:
        return {_digest([card.tool, base_name(card.input)])} if card.tool else set()
    work = [segment for segment in _split_command(card.input) if shell_words.is_core(segment)]
    kit_calls = [segment for segment in work if base_name(segment.program) == kit]
    return {_digest_segment(segment) for segment in kit_calls or work}


def _has_surely_run(segment: Segment) -> bool:
    """Tell whether a segment is outside any branch or loop, and on neither side of `||`."""
    return not segment.is_guarded and {"then", "else", "do"}.isdisjoint(segment.prefix)


def _split_command(command: str) -> list[Segment]:
    """Split a command into its segments, leaving out any messages in it."""
    return shell_words.commands(shell_words.without_messages(command))


def _digest_segment(segment: Segment) -> str:
    """Digest a segment's program and arguments, ignoring the values of one task."""
    return _digest([base_name(segment.program), *map(_blank_value, segment.words[1:])])


def _blank_value(word: str) -> str:
    """Replace a word, or a flag's value, with `…` if it is a number, id, path or sentence.

    Any digit makes a word a value, because a mission's name has its date in it.
    """
    flag, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    is_a_value = " " in value or shell_words.is_path(value) or any(map(str.isdigit, value))
    return flag + equals + ("…" if is_a_value else value)


def _digest(words: Iterable[str]) -> str:
    """Return a short hash of the words."""
    return hashlib.sha256("\0".join(words).encode("utf-8", "replace")).hexdigest()[:8]
