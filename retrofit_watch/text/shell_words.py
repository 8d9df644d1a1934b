"""The part of a shell command that carries its meaning."""

from __future__ import annotations

import re
from functools import lru_cache

from retrofit_watch.text import shell
from retrofit_watch.text.shell import Segment

MAX_SEGMENTS = 60

_SCAFFOLDING = frozenset(
    """cd pushd popd sleep echo printf export local set true : disown wait for case esac exit return
    read break continue""".split()  # noqa: SIM905
)
_FILTERS = frozenset(
    ("head", "tail", "grep", "tee", "sort", "uniq", "wc", "cat", "cut", "less", "tr", "xargs")
)
_READING = frozenset(("view", "list", "status", "show", "log", "diff", "ls", "cat", "grep", "jq"))
_INTERPRETERS = frozenset(("bash", "sh", "zsh", "python", "python3", "node", "tsx", "ruby", "pwsh"))
_RUNNERS = (
    ["uv", "run"],
    ["poetry", "run"],
    ["pnpm", "exec"],
    ["bundle", "exec"],
    ["npx", "-y"],
    ["npx", "--yes"],
    ["npx"],
    ["bunx"],
    ["uvx"],
)
# Programs that do one another's job, so that a project has one of each kind.
_RIVALS = (
    frozenset(("npm", "pnpm", "yarn", "bun")),
    frozenset(("docker", "podman")),
    frozenset(("terraform", "tofu")),
    frozenset(("make", "just", "task")),
    frozenset(("poetry", "pdm", "pipenv")),
)
_FILE_NAME = re.compile(r"[\w-]\.[A-Za-z]\w{0,4}$")
# What the assistant wrote for people, inside a command: a commit's message, or a comment's body.
_MESSAGE = re.compile(
    r"""((?<!\S)(?:-[a-z]?m|--(?:message|body|title|notes|description|comment))[ =]|\bbody=)"""
    r"""(?:"(?=[^"]{0,200}\s)(?:[^"\\]|\\.)*"?|'(?=[^']{0,200}\s)[^']*'?)""",
    re.DOTALL,
)
_VARIABLE = re.compile(r"\$(?:\{(\w{1,60})\}|(\w{1,60}))")


@lru_cache(maxsize=512)  # several rules look at one call
def commands(command: str) -> list[Segment]:
    """Its segments, with the variables that it sets filled in. Callers must not change them."""
    values: dict[str, str] = {}
    found = []
    for segment in shell.scan(command)[0][: 2 * MAX_SEGMENTS]:
        if values:
            segment.words = [_filled(word, values) for word in segment.words]
        if segment.words:
            found.append(unwrapped(segment))
        if not segment.words or segment.program == "export":
            for name, _, value in (word.partition("=") for word in segment.prefix + segment.words):
                if value and "$" not in value and len(value) < 2000:
                    values[name] = value
    return found[:MAX_SEGMENTS]


def unwrapped(segment: Segment) -> Segment:
    """The segment, with what only starts its program moved to the prefix: `uv run`, or `bash`."""
    words = segment.words
    start = next((len(runner) for runner in _RUNNERS if words[: len(runner)] == runner), 0)
    if start >= len(words) or words[start].startswith("-"):
        start = 0
    if (
        words[start] in _INTERPRETERS
        and words[start + 1 : start + 2] == ["-m"]
        and words[start + 2 :]
    ):
        start += 2  # `python -m pytest` is `pytest`, and a dotted module is a script
        words[start] = words[start].replace(".", "/")
    elif words[start] in _INTERPRETERS and words[start + 1 :] and is_path(words[start + 1]):
        start += 1
    segment.prefix, segment.words = segment.prefix + words[:start], words[start:]
    return segment


def is_core(segment: Segment) -> bool:
    """Whether it does the work, unlike `cd`, `sleep` or `| tail`."""
    return not (segment.program in _SCAFFOLDING or _is_filter(segment))


def core(command: str) -> list[Segment]:
    return list(filter(is_core, commands(command)))


def without_plumbing(command: str) -> list[list[str]]:
    """The words that change what the command does, not how its output is shown."""
    return [each.prefix + each.words for each in commands(command) if not _is_filter(each)]


def without_messages(command: str) -> str:
    return _MESSAGE.sub(r'\1"…"', command)


def only_looks(segment: Segment) -> bool:
    """Whether it plainly changes nothing."""
    is_reading = not _READING.isdisjoint(segment.words[:3])
    return not segment.outputs and (is_reading or not is_core(segment))


def rivals_of(program: str) -> frozenset[str]:
    return next((each - {program} for each in _RIVALS if program in each), frozenset())


def is_path(word: str) -> bool:
    if not ("/" in word or ("." in word and _FILE_NAME.search(word))):
        return False
    return word[0] != "-" and " " not in word and "://" not in word and any(map(str.isalpha, word))


def _is_filter(segment: Segment) -> bool:
    return segment.piped and segment.program in _FILTERS


def _filled(word: str, values: dict[str, str]) -> str:
    if "$" not in word:
        return word
    return _VARIABLE.sub(lambda name: values.get(name[1] or name[2], name[0]), word, count=20)
