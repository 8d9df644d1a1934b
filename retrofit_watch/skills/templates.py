"""Measures how well a call fits a template: a skill's command, with holes for its placeholders."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment

HOLE = "\x01"  # stands in a template for text that the agent fills in
MAX_WORDS = 60

_PLACEHOLDER = re.compile(
    r"<[\w][\w |,./#-]{0,60}>|\$\{[^{}\n]{1,60}\}|\$\w{1,60}|\{\{?[\w .-]{1,40}\}\}?"
    r"|(?<![\w.])\[[\w <>=|.-]{1,60}\]|(?<!\S)(?:[A-Z][A-Z_]{2,40}|\.\.\.|…)(?!\S)"
    r"|\bYYYY-MM-DD\b|\bpath/to/[\w.-]{1,40}"
    r"|(?<!\S)(?:(?:in|out)(?:put)?|document|example|file|(?:my|your)[_-]\w{1,30})\.\w{1,5}(?!\S)"
)
_TOKEN = re.compile(r"\w+")
_SYMBOL = re.compile(r"[|\[\]{}()^\\;=]")
# An agent would type these with no skill at all.
_COMMON = frozenset(
    """
    git gh npm npx pnpm yarn bun node python python3 pip uv pytest go cargo swift make mvn docker
    ls cat grep rg find sed awk head tail wc diff mkdir rm cp mv touch chmod curl jq which pwd ruff
    cd echo sleep sort tee xargs date export status log add commit push pull fetch checkout switch
    branch show origin main master HEAD merge rebase stash run test tests build install ci lint
    check start dev sync vet fmt tsc pr issue view list api src . .. ./... --json --oneline --short
    """.split()  # noqa: SIM905
)


class TemplateFit(NamedTuple):
    """The differences between a command that ran and a template that it fits."""

    kept: list[str]  # the template's words that the command has
    dropped: list[str]  # the template's words that the command lacks
    added: list[str]  # the command's words that the template lacks
    holes: int  # how many of the template's arguments are holes
    is_faithful: bool  # whether nothing was dropped, and no quoted program was reworked
    weight: int  # the total weight of the words that were kept
    rarity: int  # a score for the kept words that an agent would not have typed unprompted

    @property
    def is_only_filled(self) -> bool:
        """Whether the agent added no more words than the template has holes."""
        return len(self.added) <= self.holes


class _Literal(NamedTuple):
    """A word of a template that is no hole, with what every fit needs to know of it."""

    word: str
    clue: str  # text that every word which matches it contains
    weight: int
    rarity: int
    is_required: bool  # it is part of the subcommand


class Template:
    """A skill's command, analysed once so that many calls can be compared with it quickly."""

    def __init__(self, words: tuple[str, ...]) -> None:
        subcommand = _find_subcommand(words)
        # Every call that fits contains this text, and looking for it rules out most calls.
        self.clue = max(map(_find_literal_ending, subcommand), key=len, default="")
        self._program = None if is_hole(words[0]) else _describe(words[0], subcommand)
        self._arguments = [_describe(word, subcommand) for word in words[1:] if not is_hole(word)]
        self._holes = len(words) - 1 - len(self._arguments)
        self._can_fit = bool(self._program or subcommand)
        self._is_a_script = shell_words.is_path(words[0])

    def fit(self, words: tuple[str, ...]) -> TemplateFit | None:
        """Compare a command's words with the template, and return how they differ.

        Return None unless both have the same program and subcommand, and most of the same words.
        """
        program = self._program
        if not self._can_fit or (program and not is_same_program(program.word, words[0])):
            return None
        kept = [program.word] if program else []
        weight, rarity = (program.weight, program.rarity) if program else (0, 0)
        added, line = list(words[1:MAX_WORDS]), " ".join(words)
        dropped, dropped_weight, is_faithful = [], 0, True
        for literal in self._arguments:
            position = _find_same_word(literal.word, added) if literal.clue in line else None
            if position is None:
                if literal.is_required:
                    return None
                dropped.append(literal.word)
                dropped_weight += literal.weight
                is_faithful = False
                continue
            kept.append(literal.word)
            weight += literal.weight
            rarity += literal.rarity
            actual = added.pop(position)
            if _is_quoted(literal.word) and not _fills_despite_spacing(literal.word, actual):
                is_faithful = False
        if weight < 2 * dropped_weight:
            return None
        # `tool` alone names a program. It is a command only if it is a script, or was run alone.
        if len(kept) < 2 and not self._is_a_script and len(added) > self._holes:
            return None
        return TemplateFit(kept, dropped, added, self._holes, is_faithful, weight, rarity)


@lru_cache(maxsize=8192)  # skills and their versions give the same commands
def template_for(words: tuple[str, ...]) -> Template:
    """Return the template of a skill's command. Equal commands share one."""
    return Template(words)


def _describe(word: str, subcommand: list[str]) -> _Literal:
    """Work out what a fit needs to know of a template's word."""
    weight, rarity = word_weight(word), 0
    if word not in _COMMON and len(word.replace(HOLE, "")) > 2:
        rarity = weight if word.startswith("-") else 2 * weight  # a flag alone proves little
    clue = "" if _is_quoted(word) else _find_literal_ending(word)
    return _Literal(word, clue, weight, rarity, word in subcommand)


def _fills_despite_spacing(template: str, text: str) -> bool:
    return matches_template("".join(template.split()), "".join(text.split()))


def with_holes(code: str) -> str:
    """Replace each placeholder in `code`, such as `<file>` or `$NAME`, with a hole."""
    return _PLACEHOLDER.sub(HOLE, code)


def template_words(segment: Segment) -> list[str]:
    """Return a segment's words as a template, with holes for numbers, sentences and `$(…)`.

    A number or a sentence in a skill is only an example of what to put there.
    """
    words = (word.replace("$()", HOLE) for word in segment.words[:MAX_WORDS])
    return [HOLE if word.isdecimal() else without_sentence(word) for word in words]


def word_weight(word: str) -> int:
    """Return how much a word counts in a fit: 1, or up to 5 for a quoted program."""
    if not _is_quoted(word):
        return 1
    return min(1 + len(_TOKEN.findall(word)) // 4, 5)


def is_hole(word: str) -> bool:
    """Tell whether a word holds nothing but holes and the separators `/`, `.` and `#`."""
    return not word.strip(HOLE + "/.#")


def is_same_program(written: str, actual: str) -> bool:
    """Tell whether a call ran the program that a template names, perhaps by its full path."""
    if written == actual:
        return True
    actual = actual.removesuffix(".exe")
    if is_same_word(written, actual):
        return True
    return written.isalpha() and written == paths.base_name(actual)


def is_same_word(written: str, actual: str) -> bool:
    """Tell whether a call's word matches a template's, allowing for holes, paths and rewording."""
    if written == actual:
        return True
    if _is_quoted(written):
        tokens = _find_tokens(written)
        return len(tokens) > 1 and len(tokens & _find_tokens(actual)) >= 0.7 * len(tokens)
    if "/" in written:
        return is_same_path(written, actual)
    if HOLE in written:
        return matches_template(written, actual)
    return ("/" in actual or "\\" in actual) and is_same_path(written, actual)


def is_same_path(written: str, actual: str) -> bool:
    """Tell whether a path that a call used matches a path that a skill wrote.

    A hole stands for one component or, at the start of the path, for any folder.
    """
    if _find_literal_ending(written) not in actual:
        return False
    written_parts = split_path(written)
    actual_parts = split_path(actual if "?" in written else actual.partition("?")[0])
    starts_with_hole = bool(written_parts) and written_parts[0] == HOLE
    is_absolute = actual.startswith(("/", "~", "$")) or actual[1:2] == ":"
    if starts_with_hole:
        written_parts = written_parts[1:]
    if not written_parts:
        return False
    if starts_with_hole or is_absolute:
        actual_parts = actual_parts[-len(written_parts) :]
    if len(actual_parts) == len(written_parts) + 1 and HOLE in written_parts:
        # One hole can stand for two components, as `<repo>` does for `owner/name`.
        after_hole = written_parts.index(HOLE) + 1
        if after_hole < len(written_parts) and written_parts[after_hole] != HOLE:
            written_parts.insert(after_hole, HOLE)
    return len(actual_parts) == len(written_parts) and all(
        map(matches_template, written_parts, actual_parts)
    )


def split_path(path: str) -> list[str]:
    """Split a path into its components, leaving out `.` and `~`."""
    return [part for part in paths.parts(path) if part not in (".", "~")]


def matches_template(template: str, text: str) -> bool:
    """Tell whether `text` is the template with its holes filled."""
    first, *rest = template.split(HOLE)
    if not rest or not text.startswith(first):
        return text == template
    position = len(first)
    for piece in rest[:-1]:
        position = text.find(piece, position)
        if position == -1:
            return False
        position += len(piece)
    return text[position:].endswith(rest[-1])


def _find_same_word(written: str, words: list[str]) -> int | None:
    """Return the index of the first of `words` that matches a template's word, if any does."""
    for index, word in enumerate(words):
        if is_same_word(written, word):
            return index
    return None


@lru_cache(maxsize=4096)  # enough for the words of the skills in use
def _find_literal_ending(written: str) -> str:
    """Return a path's last component from its last hole on. Every matching path contains that."""
    parts = split_path(written)
    return parts[-1].rpartition(HOLE)[2] if parts else ""


@lru_cache(maxsize=1024)
def _find_tokens(word: str) -> frozenset[str]:
    return frozenset(_TOKEN.findall(word))


def _is_quoted(word: str) -> bool:
    """Tell whether a word has a space or a line break, and so must have been in quotes."""
    return " " in word or "\n" in word


def _find_subcommand(template: Sequence[str]) -> list[str]:
    """Return a template's subcommand and its target: the words before the first flag or hole."""
    words = []
    for word in template[1:4]:
        if word.startswith("-") or is_hole(word) or _is_quoted(word):
            break
        words.append(word)
        if shell_words.is_path(word):
            break
    return words


def without_sentence(word: str) -> str:
    """Replace a quoted sentence with a hole, keeping any `name=` before it.

    Any other word, such as a quoted program, is returned unchanged.
    """
    if " " not in word:
        return word
    name, equals, value = word.partition("=")
    if _SYMBOL.search(value or word):
        return word
    if equals and " " not in name:
        return f"{name}={HOLE}"
    return HOLE
