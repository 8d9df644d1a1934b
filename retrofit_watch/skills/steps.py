"""A skill's steps: the lines of its files that prescribe a command, a path, a flag or a tool."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from retrofit_watch.skills import templates
from retrofit_watch.text import shell, shell_words

MAX_LINE = 2000
CONTEXT_LINES = 4

_SHELLS = frozenset(
    ("", "bash", "sh", "shell", "zsh", "console", "terminal", "powershell", "pwsh", "!")
)
_FENCE = re.compile(r"[\s>]*(?:[-*] |\d+\. )?(`{3,}|~{3,})\s*([\w!-]*)[^`]*$")
_CODE_SPAN = re.compile(r"`([^`]{1,500})`")
_TOKEN = re.compile(r"[\w./~:@+\x01-]+")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]{1,40}")
_NAME = re.compile(
    r"""\bmcp__[\w-]{1,100}|(?<![\w/.:-])[a-z][\w-]{1,40}:[a-z][\w-]{1,60}"""
    r"""|(?<=[`"'*])/?[A-Za-z][\w-]{2,60}(?=[`"'*(])|(?<!\S)/[a-z][\w-]{2,60}(?![\w/-])"""
    r"""|(?<![\w-])[\w-]{3,60}(?= (?:sub-?agent|agent|skill|tool)\b)"""
    r"""|(?<=subagent_type[:=] )[\w-]{3,60}"""
)
_WARNING = re.compile(
    r"\b(?:never|not|don't|avoid|instead of|no longer|wrong|nunca|não|evite)\b|❌", re.IGNORECASE
)
_PROGRAM = re.compile(r"[a-z][\w-]*|\S*/\S+")
_CLAUSE_END = re.compile(r"[.;:,!|] ")
_PROMPT = re.compile(r"^[ \t>]*\$ ", re.MULTILINE)


@dataclass(frozen=True)
class Command:
    """One simple command of a step."""

    words: list[str]
    is_core: bool
    is_guarded: bool
    offset: int = 0  # its line within the step


@dataclass(eq=False)
class Step:
    position: int  # its first line in the text, from 1
    lines: list[str]
    commands: list[Command] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # offered in prose
    names: list[str] = field(default_factory=list)  # maybe of a tool, an agent type or a skill
    context: str = ""  # what the skill says around it, where it may say what to do on failure

    @property
    def text(self) -> str:
        return self.lines[0]

    @property
    def span(self) -> range:
        """The indexes of its lines in the text."""
        return range(self.position - 1, self.position - 1 + len(self.lines))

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


def parse(text: str) -> list[Step]:
    lines = [line.rstrip()[:MAX_LINE] for line in text.split("\n")]
    steps: list[Step] = []
    for start, end, language in _blocks(lines):
        if language is None:
            found = [_prose(n + 1, lines[n]) for n in range(start, end) if lines[n]]
        elif language in _SHELLS:
            found = _code(start, lines[start:end])
        else:
            found = [_mentions(n + 1, lines[n], lines[n]) for n in range(start, end) if lines[n]]
        for step in found:
            if step.commands or step.paths or step.flags or step.names:
                last = step.position + len(step.lines) - 1
                step.context = _context(
                    lines, step.position - 1, last, end + 1 if language is not None else last
                )
                steps.append(step)
    return steps


def advice_in(line: str) -> str:
    """Only what the line recommends: "never run `x`" is not where `x` came from."""
    line, clauses = line[:MAX_LINE], []
    for clause in _CLAUSE_END.split(_CODE_SPAN.sub(lambda span: span[0].replace(" ", "\0"), line)):
        warning = _WARNING.search(_CODE_SPAN.sub(lambda span: "_" * len(span[0]), clause))
        clauses.append(clause[: warning.start()] if warning else clause)
    return " ".join(clauses).replace("\0", " ")


def _blocks(lines: list[str]) -> Iterator[tuple[int, int, str | None]]:
    """Each stretch of lines, with its fence's language; None for prose."""
    start, fence, language = 0, "", None
    for index, line in enumerate(lines):
        found = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if found and not fence:
            yield start, index, None
            start, fence, language = index + 1, found[1], found[2].lower()
        elif found and found[1].startswith(fence) and not found[2]:
            yield start, index, language
            start, fence, language = index + 1, "", None
    yield start, len(lines), language


def _code(offset: int, lines: list[str]) -> list[Step]:
    """A step for each statement, which may take several lines."""
    code = templates.with_holes(_PROMPT.sub("", "\n".join(lines)))
    segments, is_balanced = shell.scan(code)
    if not is_balanced and len(lines) > 1:  # it is not all shell: an apostrophe, perhaps
        return [step for n, line in enumerate(lines) for step in _code(offset + n, [line])]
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
        step = Step(offset + first + 1, own, paths=_paths(" ".join(own)))
        step.commands = _commands(by_line[first], starts[first : first + len(own) - 1])
        step.names = _NAME.findall(own[0])
        steps.append(step)
    return steps


def _prose(position: int, line: str) -> Step:
    if (
        line.startswith(("    ", "\t"))
        and line.lstrip()[:1] not in "-*+|>0123456789`"
        and not line.endswith(".")
    ):
        return next(iter(_code(position - 1, [line])), Step(position, [line]))
    advice = advice_in(line)
    step = _mentions(position, line, advice)
    step.flags = _FLAG.findall(advice)
    for span in _CODE_SPAN.findall(advice):
        code = templates.with_holes(
            _PROMPT.sub("", span.replace("\\|", "|") if line.lstrip()[:1] == "|" else span)
        )
        step.commands += _commands(shell.segments(code))
    scripts = [path for path in _paths(_CODE_SPAN.sub("", advice)) if path.startswith("./")]
    step.commands += [Command([script], True, False) for script in scripts]
    return step


def _mentions(position: int, line: str, advice: str) -> Step:
    return Step(position, [line.strip()], paths=_paths(advice), names=_NAME.findall(advice))


def _commands(segments: list[shell.Segment], line_ends: Sequence[int] = ()) -> list[Command]:
    unwrapped = map(shell_words.unwrapped, segments[: shell_words.MAX_SEGMENTS])
    return [
        Command(
            templates.words_of(each),
            shell_words.is_core(each),
            each.is_guarded,
            bisect.bisect(line_ends, each.start),
        )
        for each in unwrapped
        if not each.program.startswith("-")
    ]


def _paths(text: str) -> list[str]:
    tokens = (token.rstrip(".:") for token in _TOKEN.findall(templates.with_holes(text)))
    # `@docs/style.md` is how the client is told to include a file; `@scope/name` is a package.
    found = (each.removeprefix("@") if "." in each else each for each in tokens)
    return list(filter(shell_words.is_path, found))[:50]


def _context(lines: list[str], first: int, last: int, block_end: int) -> str:
    """The step, the line before it, and the next few that follow it or its block."""
    before = next(
        (
            line
            for line in reversed(lines[max(0, first - 3) : first])
            if line and not _FENCE.match(line)
        ),
        "",
    )
    following = (
        lines[last : last + 1] + lines[block_end : block_end + 3 * CONTEXT_LINES]
        if block_end > last
        else lines[last : last + 2]
    )
    after = itertools.takewhile(
        lambda line: not re.match(r"#{2,} |\d+\. ", line), filter(None, following)
    )
    return "\n".join([before, *lines[first:last][:30], *itertools.islice(after, CONTEXT_LINES)])
