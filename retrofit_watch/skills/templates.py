"""A command as a skill writes it, with holes for the agent to fill, and how well a call fits it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from retrofit_watch.system import paths
from retrofit_watch.text import shell_words
from retrofit_watch.text.shell import Segment

HOLE = "\x01"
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


@dataclass(frozen=True)
class TemplateFit:
    """How a call's segment differs from a template that it fits."""

    kept: list[str]  # the template's words that it has
    dropped: list[str]
    added: list[str]
    holes: int
    is_faithful: bool  # nothing was dropped, and no quoted program was reworked

    @property
    def is_only_filled(self) -> bool:
        """Whether the agent added no more words than the template has holes."""
        return len(self.added) <= self.holes

    @cached_property
    def weight(self) -> int:
        return sum(map(weight_of, self.kept))

    @cached_property
    def rarity(self) -> int:
        """How much of it an agent would not have typed unprompted. A flag alone proves little."""
        rare = [w for w in self.kept if w not in _COMMON and len(w.replace(HOLE, "")) > 2]
        return sum(weight_of(word) * (1 if word.startswith("-") else 2) for word in rare)


def with_holes(code: str) -> str:
    return _PLACEHOLDER.sub(HOLE, code)


def words_of(segment: Segment) -> list[str]:
    """A number or a sentence is an example of what to put there."""
    words = (word.replace("$()", HOLE) for word in segment.words[:MAX_WORDS])
    return [HOLE if word.isdecimal() else without_sentence(word) for word in words]


def weight_of(word: str) -> int:
    """A quoted program counts for more than a word."""
    return min(1 + len(_TOKEN.findall(word)) // 4, 5) if _is_quoted(word) else 1


def is_hole(word: str) -> bool:
    return not word.strip(HOLE + "/.#")


def clue_to(template: list[str]) -> str:
    """Text that any call which fits has in it. Most calls are ruled out by looking for it."""
    return max(map(_last_name, _head(template)), key=len, default="")


def fit(template: list[str], words: list[str]) -> TemplateFit | None:
    """None unless it is the same program and subcommand, with most of the same words."""
    if not (is_hole(template[0]) or is_same_program(template[0], words[0])):
        return None
    head = _head(template)
    literal = [word for word in template[1:] if not is_hole(word)]
    added, kept, dropped = words[1:MAX_WORDS], [], []
    is_faithful = True
    for word in literal:
        at = next((n for n, given in enumerate(added) if is_same_word(word, given)), None)
        if at is None:
            dropped.append(word)
        else:
            kept.append(word)
            is_faithful &= not _is_quoted(word) or fills(
                "".join(word.split()), "".join(added[at].split())
            )
            del added[at]
    if any(word in dropped for word in head) or (is_hole(template[0]) and not head):
        return None
    if not is_hole(template[0]):
        kept.insert(0, template[0])
    found = TemplateFit(
        kept, dropped, added, len(template) - 1 - len(literal), is_faithful and not dropped
    )
    return found if found.weight >= 2 * sum(map(weight_of, dropped)) else None


def is_same_program(written: str, given: str) -> bool:
    bare = given.removesuffix(".exe")
    return is_same_word(written, bare) or (written.isalpha() and written == paths.base_name(bare))


def is_same_word(written: str, given: str) -> bool:
    if written == given:
        return True
    if _is_quoted(written):
        tokens = set(_TOKEN.findall(written))
        return len(tokens) > 1 and len(tokens & set(_TOKEN.findall(given))) >= 0.7 * len(tokens)
    if "/" not in written and (HOLE in written or not ("/" in given or "\\" in given)):
        return HOLE in written and fills(written, given)
    return is_same_path(written, given)


def is_same_path(written: str, given: str) -> bool:
    """A hole stands for one step of a path, or at its start for the folder that it lies in."""
    if _last_name(written) not in given:
        return False
    wanted, steps = (
        steps_of(written),
        steps_of(given.partition("?")[0] if "?" not in written else given),
    )
    is_rooted = bool(wanted) and wanted[0] == HOLE
    is_absolute = given.startswith(("/", "~", "$")) or given[1:2] == ":"
    if is_rooted:
        wanted = wanted[1:]
    if is_rooted or is_absolute:
        steps = steps[-len(wanted) :]
    if len(steps) == len(wanted) + 1 and HOLE in wanted:  # as `<repo>` stands for `owner/name`
        at = wanted.index(HOLE)
        wanted = (
            [*wanted[:at], HOLE, *wanted[at:]]
            if at + 1 < len(wanted) and wanted[at + 1] != HOLE
            else wanted
        )
    return bool(wanted) and len(steps) == len(wanted) and all(map(fills, wanted, steps))


def steps_of(path: str) -> list[str]:
    return [part for part in paths.parts(path) if part not in (".", "~")]


def fills(template: str, text: str) -> bool:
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


@lru_cache(maxsize=4096)  # the words of the skills in use
def _last_name(written: str) -> str:
    """What any path that fits this one has in it."""
    return "".join(steps_of(written)[-1:]).rpartition(HOLE)[2]


def _is_quoted(word: str) -> bool:
    return " " in word or "\n" in word


def _head(template: list[str]) -> list[str]:
    """The subcommand, and what it is aimed at: the words before the first flag or hole."""
    head = []
    for word in template[1:4]:
        if word.startswith("-") or is_hole(word) or _is_quoted(word):
            break
        head.append(word)
        if shell_words.is_path(word):
            break
    return head


def without_sentence(word: str) -> str:
    if " " not in word or _SYMBOL.search(word.partition("=")[2] or word):
        return word
    name, equals, _ = word.partition("=")
    return f"{name}={HOLE}" if equals and " " not in name else HOLE
