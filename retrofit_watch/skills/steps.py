"""A skill's steps: the lines of its files that prescribe a command, a path or a tool.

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
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell, shell_words

MAX_LINE = 2000
MAX_CANDIDATES = 300  # for one command
CONTEXT_LINES = 4
MAX_ABOVE = 40  # lines from a step to its heading

_SHELLS = frozenset(
    ("", "bash", "sh", "shell", "zsh", "console", "terminal", "powershell", "pwsh", "!")
)
_FENCE = re.compile(r"[\s>]*(?:[-*] |\d+\. )?(`{3,}|~{3,})\s*([\w!-]*)[^`]*$")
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

    words: list[str]
    is_core: bool
    is_guarded: bool
    offset: int = 0  # its line within the step
    clue: str = ""  # in any call that fits it


@dataclass(eq=False)
class Step:
    index: int  # of its first line in the text
    lines: list[str]
    commands: Sequence[StepCommand] = ()
    advice: str = ""  # its words, less those that it warns against

    @property
    def span(self) -> range:
        return range(self.index, self.index + len(self.lines))

    @cached_property
    def paths(self) -> list[str]:
        return _paths(self.advice)

    @cached_property
    def names(self) -> list[str]:
        """Maybe of a tool, an agent type or a skill."""
        return _NAME.findall(self.advice)

    @property
    def prescribes(self) -> bool:
        """Whether it plainly gives a command, a path or a tool. Backticks hold much else."""
        return (
            any(
                each.is_core and each.words[1:] and _PROGRAM.fullmatch(each.words[0])
                for each in self.commands
            )
            or any("/" in path and "." in path for path in self.paths)
            or any(name.startswith("mcp__") for name in self.names)
        )


class _Block(NamedTuple):
    """The lines between two fences."""

    start: int
    end: int
    is_shell: bool


class Steps:
    """The steps of one text. Iterate for all of them."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = [line.rstrip()[:MAX_LINE] for line in text.split("\n")]
        self._blocks: dict[int, _Block] = {}  # by each of their lines, the fences too
        for block in _blocks(self._lines):
            self._blocks.update(dict.fromkeys(range(block.start - 1, block.end + 1), block))
        self._parsed: dict[int, list[Step]] = {}
        self._having: dict[str, list[Step]] = {}
        self._giving: dict[str, list[tuple[Step, str]]] = {}
        self._running: dict[str, list[tuple[Step, StepCommand]]] = {}

    def __iter__(self) -> Iterator[Step]:
        return (each for each in self.having("") if each.commands or each.paths or each.names)

    def having(self, word: str) -> list[Step]:
        if word not in self._having:
            lines = enumerate(self._lines) if word in self._text else ()
            places = {self._start_of(n): None for n, line in lines if word in line}
            found = (step for index in places for step in self._around(index))
            self._having[word] = [step for step in found if word in step.advice]
        return self._having[word]

    def giving(self, name: str) -> list[tuple[Step, str]]:
        """The paths with this last name. A command's path is reached by that command alone."""
        if name not in self._giving:
            plain = (e for e in self.having(name) if not any(c.words[1:] for c in e.commands))
            self._giving[name] = [(e, p) for e in plain for p in e.paths if base_name(p) == name]
        return self._giving[name]

    def running(self, program: str) -> list[tuple[Step, StepCommand]]:
        """Its commands. One whose program is a placeholder goes by its next word."""
        if program not in self._running:
            code = self._code if program in self._text else ()
            places = [index for index, text in code if program in text]
            steps = (step for index in places for step in self._around(index))
            found = [(s, each) for s in steps for each in s.commands if _key(each) == program]
            self._running[program] = found[:MAX_CANDIDATES]
        return self._running[program]

    def context_of(self, step: Step) -> str:
        """The step, the line before it, and the next few that follow it or its block."""
        lines, first, last = self._lines, step.span.start, step.span.stop
        before = [line for line in lines[max(0, first - 3) : first] if not _FENCE.match(line)]
        following = lines[last : last + 2]
        if block := self._blocks.get(first):
            following[1:] = lines[block.end + 1 : block.end + 1 + 3 * CONTEXT_LINES]
        after = itertools.takewhile(
            lambda line: not re.match(r"#{2,} |\d+\. ", line), filter(None, following)
        )
        previous = list(filter(None, before))[-1:]
        return "\n".join([*previous, *step.lines[:30], *itertools.islice(after, CONTEXT_LINES)])

    def lead_in(self, step: Step) -> str:
        """What says where or when a step applies: its heading, the line before it, and itself."""
        block = self._blocks.get(step.index)
        above = range(block.start - 1 if block else step.index)[::-1]
        prose = [
            self._lines[n] for n in above[:MAX_ABOVE] if n not in self._blocks and self._lines[n]
        ]
        heading = next((each for each in prose if each.startswith("#")), "")
        before = self._lines[max(block.start, step.index - 1) : step.index] if block else []
        is_led = prose and (block or prose[0].rstrip("*").endswith(":"))
        return "\n".join([heading, *prose[: bool(is_led)], *before, *step.lines])

    @cached_property
    def _code(self) -> list[tuple[int, str]]:
        """Each place that can hold a command, with the text that would."""
        found = []
        for index, line in enumerate(self._lines):
            if block := self._blocks.get(index):
                if block.is_shell and index == block.start:
                    found.append((index, "\n".join(self._lines[index : block.end])))
            elif "./" in line or _is_indented_code(line):
                found.append((index, line))
            elif "`" in line:
                found.append((index, " ".join(CODE_SPAN.findall(line))))
        return found

    def _start_of(self, index: int) -> int:
        """A shell's block is parsed whole."""
        block = self._blocks.get(index)
        return block.start if block and block.is_shell else index

    def _around(self, index: int) -> list[Step]:
        """The step on this line, or every step of the shell's block that starts there."""
        block = self._blocks.get(index)
        if block and not block.start <= index < block.end:
            return []
        if index not in self._parsed:
            line, start = self._lines[index], block.start if block else None
            if block and block.is_shell:
                steps = _statements("\n".join(self._lines[index : block.end]))
            elif block:
                steps = [Step(0, [line.strip()], advice=line)]
            else:
                advised = _prose(negative_examples.without_bad_columns(self._lines, index))
                steps = [Step(0, [line.strip()], each.commands, each.advice) for each in advised]
            self._parsed[index] = [
                Step(index + each.index, each.lines, each.commands, each.advice)
                for each in steps
                if not negative_examples.is_a_bad_example(self._lines, index + each.index, start)
            ]
        return self._parsed[index]


@lru_cache(maxsize=64)  # many sessions load the same few skills
def of(text: str) -> Steps:
    return Steps(text)


def program_of(words: list[str]) -> str:
    return base_name(words[0]).removesuffix(".exe")


def _key(command: StepCommand) -> str:
    words = command.words
    return "".join(words[1:2]) if templates.is_hole(words[0]) else program_of(words)


def _blocks(lines: list[str]) -> Iterator[_Block]:
    start, fence, is_shell = 0, "", False
    for index, line in enumerate(lines):
        found = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if found and not fence:
            start, fence, is_shell = index + 1, found[1], found[2].lower() in _SHELLS
        elif found and found[1].startswith(fence) and not found[2]:
            yield _Block(start, index, is_shell)
            fence = ""
    if fence:
        yield _Block(start, len(lines), is_shell)


@lru_cache(maxsize=2048)
def _statements(block: str) -> list[Step]:
    """A step for each statement, which may take several lines."""
    lines, code = block.split("\n"), templates.with_holes(_PROMPT.sub("", block))
    segments, is_balanced = shell.scan(code)
    if not is_balanced and len(lines) > 1:  # it is not all shell: an apostrophe, perhaps
        singly = ((n, step) for n, line in enumerate(lines) for step in _statements(line))
        return [Step(n, step.lines, step.commands, step.advice) for n, step in singly]
    starts = list(itertools.accumulate(len(line) + 1 for line in code.split("\n")))
    statements: dict[int, list[shell.Segment]] = {}
    for segment in segments:
        statements.setdefault(segment.statement, []).append(segment)
    by_line: dict[int, list[shell.Segment]] = {}
    for same in statements.values():
        first = min(bisect.bisect(starts, min(each.start for each in same)), len(lines) - 1)
        by_line.setdefault(first, []).extend(each for each in same if each.words)
    firsts = sorted(by_line)
    steps = []
    for first, following in zip(firsts, [*firsts[1:], len(lines)]):
        own = [line.strip() for line in lines[first:following]]
        while len(own) > 1 and (not own[-1] or own[-1].startswith("#")):
            own.pop()
        commands = _commands(by_line[first], starts[first : first + len(own) - 1])
        steps.append(Step(first, own, commands, " ".join(own)))
    return steps


@lru_cache(maxsize=8192)
def _prose(line: str) -> list[Step]:
    if _is_indented_code(line):
        return _statements(line)[:1]
    advice, commands = negative_examples.advice_in(line), []
    for span in CODE_SPAN.findall(advice):
        code = _PROMPT.sub("", span.replace("\\|", "|") if line.lstrip()[:1] == "|" else span)
        commands += _commands(shell.segments(templates.with_holes(code)))
    if "./" in advice:
        scripts = (path for path in _paths(CODE_SPAN.sub("", advice)) if path.startswith("./"))
        commands += (StepCommand([script], True, False) for script in scripts)
    return [Step(0, [line.strip()], commands, advice)]


def _is_indented_code(line: str) -> bool:
    return (
        line.startswith(("    ", "\t"))
        and line.lstrip()[:1] not in "-*+|>0123456789`"
        and not line.endswith(".")
    )


def _commands(segments: list[shell.Segment], line_ends: Sequence[int] = ()) -> list[StepCommand]:
    unwrapped = map(shell_words.unwrapped, segments[: shell_words.MAX_SEGMENTS])
    return [
        StepCommand(
            words := templates.words_of(each),
            shell_words.is_core(each),
            each.is_guarded,
            bisect.bisect(line_ends, each.start),
            templates.clue_to(words),
        )
        for each in unwrapped
        if not each.program.startswith("-")
    ]


def _paths(text: str) -> list[str]:
    tokens = (token.rstrip(".:") for token in _TOKEN.findall(templates.with_holes(text)))
    # `@docs/style.md` is how the client is told to include a file; `@scope/name` is a package.
    found = (each.removeprefix("@") if "." in each else each for each in tokens)
    return list(filter(shell_words.is_path, found))[:50]
