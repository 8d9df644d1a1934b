"""The line of a skill that a failed command or path came from. A wrong blame is worse than none."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from retrofit_watch.evidence.model import (
    Blame,
)
from retrofit_watch.skills import files
from retrofit_watch.skills.steps import HOLE, Instructions, Line
from retrofit_watch.system import disk, paths
from retrofit_watch.text import shell, shell_words
from retrofit_watch.text.masking import safe
from retrofit_watch.transcript.events import ToolCall
from retrofit_watch.transcript.failures import Cause

MAX_TEXT = 500
MAX_SEGMENTS = 50

# The skill may have prescribed such a call, but it is not why the call failed.
_BLAMELESS = (Cause.TOOL_MECHANICS, Cause.REFUSED, Cause.TEST_FAILURE)
# An agent would type these with no skill at all.
_COMMON_WORDS = frozenset(
    """
    git gh npm npx pnpm yarn bun node python python3 pip uv pytest go cargo swift make mvn docker
    ls cat grep rg find sed awk head tail wc diff mkdir rm cp mv touch chmod curl jq which pwd ruff
    status log add commit push pull fetch checkout switch branch show origin main master HEAD
    run test tests build install ci lint check start dev sync vet fmt tsc pr view list
    src . .. ./...
    """.split()  # noqa: SIM905
)
_SUBSTITUTED = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\d|\$\{CLAUDE_\w{1,30}\}")


def find(skill: Instructions, call: ToolCall, cause: Cause, summary: str) -> Blame | None:
    if cause in _BLAMELESS:
        return None
    line = _by_command(skill, call.command, cause, summary) if call.command else None
    if line is None and cause is Cause.NOT_FOUND:
        line = _by_path(skill, call, summary)
    if line is None:
        return None
    path, text = files.main_file(skill.folder), safe(line.text, MAX_TEXT)
    values = tuple(value for value in skill.loaded.values if value and value in text)
    return as_of_today(Blame(path, None, text, line.position, values))


def as_of_today(blame: Blame, path: str = "") -> Blame:
    """With the line's number in today's file; the nearest, if it has that line more than once."""
    path = path or blame.path
    lines = _masked_lines(path, disk.stamp(path))
    numbers = [n for n, line in enumerate(lines, 1) if _is_source_of(line, blame.text)]
    expected = files.body_start(lines) + blame.position
    return replace(blame, line=min(numbers, key=lambda n: abs(n - expected), default=None))


@lru_cache(maxsize=64)
def _masked_lines(path: str, _stamp: tuple[int, int]) -> list[str]:
    return [safe(line.strip(), MAX_TEXT) for line in files.lines_of(path)]


def _is_source_of(line: str, loaded: str) -> bool:
    if "$" not in line:
        return line == loaded
    template = _SUBSTITUTED.sub(HOLE, line)
    return line == loaded or (len(template.replace(HOLE, "")) >= 8 and _fits(template, loaded))


def _by_command(skill: Instructions, command: str, cause: Cause, summary: str) -> Line | None:
    if "cd: " in summary or "cd:1: " in summary:
        return None  # nothing after the `cd` ran
    segments = [segment.words for segment in shell_words.core(command)[:MAX_SEGMENTS]]
    named = [words for words in segments if _is_named(words, summary)]
    lines = [_source_of(skill, words, cause, summary) for words in named or segments]
    if named:
        return next(filter(None, lines), None)
    # Nothing says which segment failed, so they must all come from one line.
    return lines[0] if lines and all(line is lines[0] for line in lines) else None


def _source_of(skill: Instructions, words: list[str], cause: Cause, summary: str) -> Line | None:
    """The line whose command this is; of several, the one that spells out the most."""
    best, best_length = None, 0
    for line in skill.lines:
        for prescribed in line.commands:
            literal = [word for word in prescribed if word != HOLE]
            if len(literal) > best_length and prescribed[0] != HOLE:
                added = _added_words(literal, words)
                holes = len(prescribed) - len(literal)
                if (
                    added is not None
                    and _is_distinctive(literal, cause, summary)
                    and _only_fills_in(added, holes, literal, summary)
                ):
                    best, best_length = line, len(literal)
    return best


def _added_words(prescribed: list[str], words: list[str]) -> list[str] | None:
    """What the agent added to the prescribed words; None if it changed or dropped one."""
    if not _is_same_word(prescribed[0], words[0]):
        return None
    added, matched = [], 1
    for word in words[1:]:
        if matched < len(prescribed) and _is_same_word(prescribed[matched], word):
            matched += 1
        else:
            added.append(word)
    return added if matched == len(prescribed) else None


def _only_fills_in(added: list[str], holes: int, prescribed: list[str], summary: str) -> bool:
    """False if the failure may be the agent's own doing."""
    if any(word.startswith("-") and _mentions(summary, word) for word in added):
        return False
    if len(added) <= holes:
        return True
    if len(prescribed) == 1 and not shell_words.is_path(prescribed[0]):
        return False  # the skill names the program, no more
    return not any(_mentions(summary, word) for word in added)


def _is_distinctive(words: list[str], cause: Cause, summary: str) -> bool:
    rare = [word for word in words if word not in _COMMON_WORDS and len(word.strip(HOLE)) > 2]
    if any(not word.startswith("-") for word in rare) or (rare and len(words) >= 3):
        return True
    # `npm run build` is generic, unless there is no script called "build".
    is_missing = cause in (Cause.NOT_FOUND, Cause.USAGE) and len(words) > 1
    return is_missing and any(f"{quote}{words[-1]}{quote}" in summary for quote in "'\"")


def _by_path(skill: Instructions, call: ToolCall, summary: str) -> Line | None:
    missing = [call.path] if call.path else []
    for segment in shell.segments(call.command)[:MAX_SEGMENTS]:
        words = segment.words + segment.outputs
        missing += [
            word for word in words if shell_words.is_path(word) and _mentions(summary, word)
        ]
    for line in skill.lines:
        for written in line.paths:
            # A bare name proves nothing about a folder that the agent chose itself.
            places = [written, *(f"{root}/{written}" for root in (call.cwd, skill.folder))]
            for path in missing:
                if (
                    _is_same_word(written, path)
                    if len(_steps(written)) > 1
                    else (_steps(path) in map(_steps, places))
                ):
                    return line
    return None


def _is_same_word(prescribed: str, word: str) -> bool:
    if HOLE in prescribed:
        return _fits(prescribed, word)
    if prescribed == word:
        return True
    if "/" not in word and "/" not in prescribed and "\\" not in word:
        return False
    wanted, given = _steps(prescribed), _steps(word)
    is_absolute = word.startswith(("/", "~", "$")) or word[1:2] == ":"
    return bool(wanted) and (given[-len(wanted) :] if is_absolute else given) == wanted


def _steps(path: str) -> list[str]:
    return [part for part in paths.parts(path) if part not in (".", "~")]


def _fits(template: str, text: str) -> bool:
    """Whether the text is the template with its holes filled."""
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


def _is_named(words: list[str], summary: str) -> bool:
    targets = [paths.base_name(words[0]), *filter(shell_words.is_path, words[1:])]
    return any(_mentions(summary, target) for target in targets)


def _mentions(summary: str, word: str) -> bool:
    word = word.removeprefix("./")
    word = word.partition("=")[0] if word.startswith("-") else word
    if not word or word not in summary:
        return False
    return re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", summary) is not None
