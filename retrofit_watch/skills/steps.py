"""Finds a skill's steps: the lines of its files that prescribe a command, a path or a tool.

Most lines of a long skill never matter to a run, so a line is parsed when a call first has one of
its words, and only once however many versions have it.
"""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from retrofit_watch.skills import negative_examples, templates
from retrofit_watch.skills.negative_examples import CODE_SPAN
from retrofit_watch.skills.templates import Template
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell, shell_words
from retrofit_watch.transcript.events import MCP_PREFIX

MAX_LINE = 2000
MAX_CANDIDATES = 300  # the most commands that one call is compared with
CONTEXT_LINES = 4  # how many lines after a step count as its context
MAX_ABOVE = 40  # how many lines above a step are searched for its heading

_SHELLS = frozenset(
    ("", "bash", "sh", "shell", "zsh", "console", "terminal", "powershell", "pwsh", "!")
)
_FENCE = re.compile(r"[\s>]*(?:[-*] |\d+\. )?(`{3,}|~{3,})\s*([\w!-]*)[^`]*$")
_HEADING_OR_NUMBERED_ITEM = re.compile(r"#{2,} |\d+\. ")
_TOKEN = re.compile(r"[\w./~:@+\x01-]+")
_NAME = re.compile(
    r"""\bmcp__[\w-]{1,100}|(?<![\w/.:-])[a-z][\w-]{1,40}:[a-z][\w-]{1,60}"""
    r"""|(?<=[`"'*])/?[A-Za-z][\w-]{2,60}(?=[`"'*(])|(?<!\S)/[a-z][\w-]{2,60}(?![\w/-])"""
    r"""|(?<![\w-])[\w-]{3,60}(?= (?:sub-?agent|agent|skill|tool)\b)"""
    r"""|(?<=subagent_type[:=] )[\w-]{3,60}"""
)
_PROGRAM = re.compile(r"[a-z][\w-]*|\S*/\S+")
_PROMPT = re.compile(r"^[ \t>]*\$ ", re.MULTILINE)


class StepCommand(NamedTuple):
    """One simple command of a step."""

    words: list[str]  # with a hole for each placeholder
    template: Template
    key: str  # its program, or its next word if the program is a placeholder
    is_core: bool  # whether it does the work, unlike `cd` or `| tail`
    is_guarded: bool  # whether its failure is provided for, as by `||`
    offset: int = 0  # the index of its line within the step


@dataclass(eq=False)
class Step:
    """A line or a shell statement of a skill, which may prescribe a command, a path or a tool."""

    index: int  # the index of its first line in the text
    lines: list[str]
    commands: Sequence[StepCommand] = ()
    advice: str = ""  # its text, without the parts that it warns against

    @property
    def span(self) -> range:
        """The indexes of the step's lines in the text."""
        return range(self.index, self.index + len(self.lines))

    @property
    def paths(self) -> list[str]:
        """The paths that the step recommends."""
        return find_paths(self.advice)

    @cached_property
    def names(self) -> list[str]:
        """The words of the step that may name a tool, an agent type or a skill."""
        return _NAME.findall(self.advice)

    @property
    def prescribes(self) -> bool:
        """Whether the step plainly gives a command, a path or a tool."""
        # The test is strict because backticks hold much else.
        for command in self.commands:
            if command.is_core and len(command.words) > 1 and _PROGRAM.fullmatch(command.words[0]):
                return True
        if any("/" in path and "." in path for path in self.paths):
            return True
        return any(name.startswith(MCP_PREFIX) for name in self.names)


class _Block(NamedTuple):
    """The lines between two code fences."""

    start: int  # the index of the line after the opening fence
    end: int  # the index of the closing fence
    is_shell: bool


class _PieceSearch:
    """Finds the pieces of a text that contain a word, with one search of them all."""

    def __init__(self, pieces: list[tuple[int, str]]) -> None:
        self._indexes = [index for index, _ in pieces]
        self._joined = "".join([f"{text}\n" for _, text in pieces])
        self._ends = list(itertools.accumulate([len(text) + 1 for _, text in pieces]))

    def find(self, word: str) -> list[int]:
        """Return the index that was given with each piece that contains the word."""
        found = []
        position = self._joined.find(word)
        while 0 <= position < len(self._joined):
            number = bisect.bisect(self._ends, position)
            found.append(self._indexes[number])
            position = self._joined.find(word, self._ends[number])
        return found


class Steps:
    """The steps of one text, parsed on demand. Iterating yields all of them."""

    def __init__(self, text: str) -> None:
        self._lines = [line.rstrip()[:MAX_LINE] for line in text.split("\n")]
        self._block_by_line: dict[int, _Block] = {}  # a block's fences count as its lines
        for block in _find_blocks(self._lines):
            self._block_by_line.update(dict.fromkeys(range(block.start - 1, block.end + 1), block))
        self._line_search = _PieceSearch(list(enumerate(self._lines)))
        self._code_search = _PieceSearch(self._find_code())
        self._steps_by_line: dict[int, list[Step]] = {}
        self._steps_by_word: dict[str, list[Step]] = {}
        self._paths_by_name: dict[str, list[tuple[Step, str]]] = {}
        self._commands_by_program: dict[str, list[tuple[Step, StepCommand]]] = {}

    def __iter__(self) -> Iterator[Step]:
        return (step for step in self.find_by_word("") if step.commands or step.paths or step.names)

    def find_by_word(self, word: str) -> list[Step]:
        """Return the steps whose advice contains `word`."""
        if word not in self._steps_by_word:
            steps = []
            for start in dict.fromkeys(map(self._find_parse_start, self._line_search.find(word))):
                steps += [step for step in self._get_steps_at(start) if word in step.advice]
            self._steps_by_word[word] = steps
        return self._steps_by_word[word]

    def find_paths_named(self, name: str) -> list[tuple[Step, str]]:
        """Return each path whose last component is `name`, with the step that gives the path.

        A step that has a command with arguments is left out, since only that command reaches it.
        """
        if name not in self._paths_by_name:
            matches = []
            for step in self.find_by_word(name):
                if not any(len(command.words) > 1 for command in step.commands):
                    matches += [(step, path) for path in step.paths if base_name(path) == name]
            self._paths_by_name[name] = matches
        return self._paths_by_name[name]

    def find_commands_running(self, program: str) -> list[tuple[Step, StepCommand]]:
        """Return each command that runs `program`, with its step.

        A command whose program is a placeholder is looked up by its next word.
        """
        if program not in self._commands_by_program:
            matches = []
            for index in self._code_search.find(program):
                for step in self._get_steps_at(index):
                    matches += [(step, each) for each in step.commands if each.key == program]
            self._commands_by_program[program] = matches[:MAX_CANDIDATES]
        return self._commands_by_program[program]

    def text_around(self, step: Step) -> str:
        """Return a step's text, with the line before it and a few lines after it or its block."""
        start, stop = step.span.start, step.span.stop
        above = self._lines[max(0, start - 3) : start]
        before = [line for line in above if line and not _FENCE.match(line)]

        below = self._lines[stop : stop + 2]
        if block := self._block_by_line.get(start):
            past_fence = block.end + 1
            below = below[:1] + self._lines[past_fence : past_fence + 3 * CONTEXT_LINES]
        after = []
        for line in below:
            if _HEADING_OR_NUMBERED_ITEM.match(line):
                break
            if line:
                after.append(line)
        return "\n".join([*before[-1:], *step.lines[:30], *after[:CONTEXT_LINES]])

    def text_with_lead_in(self, step: Step) -> str:
        """Return a step's text, after its heading and the lines that introduce the step.

        Those lines say where or when the step applies.
        """
        block = self._block_by_line.get(step.index)
        top = block.start - 1 if block else step.index
        prose_above = [  # the nearest line comes first
            self._lines[index]
            for index in reversed(range(max(0, top - MAX_ABOVE), top))
            if index not in self._block_by_line and self._lines[index]
        ]
        heading = next((line for line in prose_above if line.startswith("#")), "")
        lines = [heading]
        if prose_above and (block or prose_above[0].rstrip("*").endswith(":")):
            lines.append(prose_above[0])
        if block and step.index > block.start:
            lines.append(self._lines[step.index - 1])
        return "\n".join(lines + step.lines)

    def _find_code(self) -> list[tuple[int, str]]:
        """Return each piece of the text that can hold a command, with its first line's index."""
        snippets = []
        for index, line in enumerate(self._lines):
            if block := self._block_by_line.get(index):
                if block.is_shell and index == block.start:
                    snippets.append((index, "\n".join(self._lines[index : block.end])))
            elif "./" in line or _is_indented_code(line):
                snippets.append((index, line))
            elif "`" in line:
                snippets.append((index, " ".join(CODE_SPAN.findall(line))))
        return snippets

    def _find_parse_start(self, index: int) -> int:
        """Return the index at which to parse a line: its own, or the first of its shell block."""
        block = self._block_by_line.get(index)
        return block.start if block and block.is_shell else index

    def _get_steps_at(self, index: int) -> list[Step]:
        """Return the step on a line, or every step of the shell block that starts there."""
        block = self._block_by_line.get(index)
        if block and not block.start <= index < block.end:  # the line is a fence
            return []
        if index not in self._steps_by_line:
            self._steps_by_line[index] = self._parse_at(index, block)
        return self._steps_by_line[index]

    def _parse_at(self, index: int, block: _Block | None) -> list[Step]:
        """Parse a line, or the shell block that starts there, and leave out bad examples."""
        line = self._lines[index]
        if block and block.is_shell:
            parsed = _parse_shell("\n".join(self._lines[index : block.end]))
        elif block:
            parsed = [Step(0, [line.strip()], advice=line)]
        else:
            advised = _parse_prose(negative_examples.without_bad_columns(self._lines, index))
            parsed = [Step(0, [line.strip()], step.commands, step.advice) for step in advised]
        block_start = block.start if block else None
        return [
            Step(index + step.index, step.lines, step.commands, step.advice)
            for step in parsed
            if not negative_examples.is_a_bad_example(self._lines, index + step.index, block_start)
        ]


@lru_cache(maxsize=64)  # many sessions load the same few skills
def parse_steps(text: str) -> Steps:
    """Return the steps of a skill's text, reusing what was already parsed of the same text."""
    return Steps(text)


def program_name(words: Sequence[str]) -> str:
    """Return the name of a command's program, without its folder or `.exe`."""
    return base_name(words[0]).removesuffix(".exe")


def _get_lookup_key(words: list[str]) -> str:
    """Return a command's program, or its next word if the program is a placeholder."""
    if not templates.is_hole(words[0]):
        return program_name(words)
    return words[1] if len(words) > 1 else ""


def _find_blocks(lines: list[str]) -> Iterator[_Block]:
    """Yield the fenced code blocks. A block that is never closed runs to the end of the text."""
    start = 0
    open_fence = ""
    is_shell = False
    for index, line in enumerate(lines):
        match = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if not match:
            continue
        fence, language = match.groups()
        if not open_fence:
            start = index + 1
            open_fence = fence
            is_shell = language.lower() in _SHELLS
        elif fence.startswith(open_fence) and not language:
            yield _Block(start, index, is_shell)
            open_fence = ""
    if open_fence:
        yield _Block(start, len(lines), is_shell)


@lru_cache(maxsize=2048)
def _parse_shell(block: str) -> list[Step]:
    """Parse shell code into a step for each statement, which may take several lines."""
    lines = block.split("\n")
    code = templates.with_holes(_PROMPT.sub("", block))
    segments, is_balanced = shell.scan(code)
    steps = []
    if not is_balanced and len(lines) > 1:
        # The block is not all shell (it may hold an apostrophe), so each line is parsed alone.
        for index, line in enumerate(lines):
            for step in _parse_shell(line):
                steps.append(Step(index, step.lines, step.commands, step.advice))
        return steps

    line_ends = list(itertools.accumulate(len(line) + 1 for line in code.split("\n")))
    by_statement: dict[int, list[shell.Segment]] = {}
    for segment in segments:
        by_statement.setdefault(segment.statement, []).append(segment)
    by_first_line: dict[int, list[shell.Segment]] = {}
    for statement in by_statement.values():
        offset = min(segment.start for segment in statement)
        first = min(bisect.bisect(line_ends, offset), len(lines) - 1)
        with_words = [segment for segment in statement if segment.words]
        by_first_line.setdefault(first, []).extend(with_words)

    first_lines = sorted(by_first_line)
    for first, next_first in zip(first_lines, [*first_lines[1:], len(lines)]):
        step_lines = [line.strip() for line in lines[first:next_first]]
        while len(step_lines) > 1 and (not step_lines[-1] or step_lines[-1].startswith("#")):
            step_lines.pop()
        last = first + len(step_lines) - 1
        commands = _build_commands(by_first_line[first], line_ends[first:last])
        steps.append(Step(first, step_lines, commands, " ".join(step_lines)))
    return steps


@lru_cache(maxsize=8192)
def _parse_prose(line: str) -> list[Step]:
    """Parse a line that lies outside any fenced block into at most one step."""
    if _is_indented_code(line):
        return _parse_shell(line)[:1]
    advice = negative_examples.strip_warnings(line)
    commands = []
    for code in CODE_SPAN.findall(advice):
        if line.lstrip().startswith("|"):  # a table's row escapes its pipes
            code = code.replace("\\|", "|")
        commands += _build_commands(shell.segments(templates.with_holes(_PROMPT.sub("", code))))
    if "./" in advice:
        for path in find_paths(CODE_SPAN.sub("", advice)):
            if path.startswith("./"):
                template, key = templates.template_for((path,)), _get_lookup_key([path])
                commands.append(StepCommand([path], template, key, is_core=True, is_guarded=False))
    return [Step(0, [line.strip()], commands, advice)]


def _is_indented_code(line: str) -> bool:
    """Tell whether a line is indented as code, and looks like no list item, row or sentence."""
    return (
        line.startswith(("    ", "\t"))
        and line.lstrip()[:1] not in "-*+|>0123456789`"
        and not line.endswith(".")
    )


def _build_commands(
    segments: list[shell.Segment], line_ends: Sequence[int] = ()
) -> list[StepCommand]:
    """Turn a step's shell segments into commands, skipping any that starts with a flag.

    `line_ends` holds the offset at which each of the step's lines ends, except for the last.
    """
    commands = []
    for segment in map(shell_words.unwrap_launcher, segments[: shell_words.MAX_SEGMENTS]):
        if segment.program.startswith("-"):
            continue
        words = templates.template_words(segment)
        commands.append(
            StepCommand(
                words,
                templates.template_for(tuple(words)),
                _get_lookup_key(words),
                is_core=shell_words.is_core(segment),
                is_guarded=segment.is_guarded,
                offset=bisect.bisect(line_ends, segment.start),
            )
        )
    return commands


@lru_cache(maxsize=8192)
def find_paths(text: str) -> list[str]:
    """Return the first 50 paths in a text, with a hole for each placeholder."""
    paths = []
    for token in _TOKEN.findall(templates.with_holes(text)):
        token = token.rstrip(".:")
        # `@docs/style.md` is how the client is told to include a file; `@scope/name` is a package.
        if "." in token:
            token = token.removeprefix("@")
        if shell_words.is_path(token):
            paths.append(token)
    return paths[:50]
