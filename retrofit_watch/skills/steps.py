"""A skill's text as a session loaded it, read for the commands and paths that it prescribes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from retrofit_watch.skills.loaded import Loaded
from retrofit_watch.system.paths import base_name
from retrofit_watch.text import shell_words

HOLE = "\x01"  # where the agent fills something in

_PLACEHOLDER = re.compile(
    r"<[\w][\w |./-]{0,60}>|\$\{\w{1,60}\}|\$\w{1,60}|\{\{?[\w -]{1,40}\}\}?|\[[\w <>=|.-]{1,60}\]"
    r"|(?<!\S)(?:[A-Z][A-Z_]{2,40}|\.\.\.|…)(?!\S)"
)
_CODE_SPAN = re.compile(r"`([^`]{1,500})`")
_TOKEN = re.compile(r"[\w./~:@+-]+")
_WARNING = re.compile(
    r"\b(?:never|not|don't|avoid|instead of|no longer|nunca|não)\b", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"[.;:,!] ")
_ALSO_PLAIN_WORDS = frozenset(("go", "make", "test", "find", "open", "read", "time", "for", "a"))


@dataclass(frozen=True)
class Line:
    position: int
    text: str
    commands: list[list[str]]
    paths: list[str]


class Instructions:
    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self.folder = loaded.folder

    @cached_property
    def lines(self) -> list[Line]:
        """The lines that tell the agent to run or open something."""
        return _prescriptions(self.loaded.text)

    def is_named_in(self, text: str) -> bool:
        """Whether the text names one of the skill's programs, flags or paths."""
        return any(base_name(token) in self._terms for token in _tokens(text))

    @cached_property
    def _terms(self) -> set[str]:
        terms = {base_name(path) for line in self.lines for path in line.paths}
        for words in (words for line in self.lines for words in line.commands):
            terms.add(base_name(words[0]))
            terms.update(base_name(word) for word in words if len(word) > 3 and not word.isalpha())
        return terms - _ALSO_PLAIN_WORDS


@lru_cache(maxsize=32)  # a queue's sessions load the same few skills
def _prescriptions(skill_text: str) -> list[Line]:
    found = []
    texts = skill_text.split("\n")
    in_fence = continued = False
    for index, text in enumerate(texts):
        if text.strip().startswith(("```", "~~~")):
            in_fence = not in_fence
        elif in_fence and continued:
            found.append(Line(index + 1, text.strip(), [], _paths(text)))
        elif in_fence and not text.lstrip().startswith("#"):
            code = _commands(_with_continuations(texts, index))
            found.append(Line(index + 1, text.strip(), code, _paths(text)))
        elif not in_fence:
            found.append(_prose_line(index + 1, text))
        continued = text.endswith("\\")
    return [line for line in found if line.commands or line.paths]


def _prose_line(position: int, text: str) -> Line:
    """Only what the line recommends: "never run `x`" is not where `x` came from."""
    clauses = []
    for clause in _CLAUSE_END.split(_CODE_SPAN.sub(lambda span: span[0].replace(" ", "\0"), text)):
        warning = _WARNING.search(clause)
        clauses.append(clause[: warning.start()] if warning else clause)
    advice = " ".join(clauses).replace("\0", " ")
    code = [words for span in _CODE_SPAN.findall(advice) for words in _commands(span)]
    paths = _paths(advice)
    scripts = [[path] for path in _paths(_CODE_SPAN.sub("", advice)) if path.startswith("./")]
    return Line(position, text.strip(), code + scripts, paths)


def _with_continuations(texts: list[str], index: int) -> str:
    end = index
    while texts[end].endswith("\\") and end + 1 < min(len(texts), index + 30):
        end += 1
    return "\n".join(texts[index : end + 1])


def _commands(code: str) -> list[list[str]]:
    code = _PLACEHOLDER.sub(HOLE, code.strip().removeprefix("$ "))
    segments = shell_words.core(code)
    return [[word.replace("$()", HOLE) for word in segment.words] for segment in segments]


def _paths(text: str) -> list[str]:
    return [token for token in _tokens(text) if shell_words.is_path(token)]


def _tokens(text: str) -> list[str]:
    return [token.rstrip(".:") for token in _TOKEN.findall(text)]
