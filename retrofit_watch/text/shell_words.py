"""Picks out the parts of a shell command that do its real work."""

from __future__ import annotations

import re
from functools import lru_cache

from retrofit_watch.text import shell
from retrofit_watch.text.shell import Segment

MAX_SEGMENTS = 60

# These commands only prepare for the real work, or report on it.
_SCAFFOLDING = frozenset(
    """cd pushd popd sleep echo printf export local set true : disown wait for case esac exit return
    read break continue""".split()  # noqa: SIM905
)
# After a pipe, these programs only change how the output is shown.
_FILTERS = frozenset(
    ("head", "tail", "grep", "tee", "sort", "uniq", "wc", "cat", "cut", "less", "tr", "xargs")
)
# These programs and subcommands change nothing.
_READING = frozenset(("view", "list", "status", "show", "log", "diff", "ls", "cat", "grep", "jq"))
_VIEWERS = frozenset(("head", "tail", "wc", "find", "stat", "pwd", "ps", "rg", "file", "tree"))
_INTERPRETERS = frozenset(("bash", "sh", "zsh", "python", "python3", "node", "tsx", "ruby", "pwsh"))
# These words only launch the program that follows them.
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
# The programs in each set do the same job, so a project uses only one of them.
_RIVALS = (
    frozenset(("npm", "pnpm", "yarn", "bun")),
    frozenset(("docker", "podman")),
    frozenset(("terraform", "tofu")),
    frozenset(("make", "just", "task")),
    frozenset(("poetry", "pdm", "pipenv")),
)
# Matches the end of a name that has a file extension.
_FILE_NAME = re.compile(r"[\w-]\.[A-Za-z]\w{0,4}$")
# Matches quoted prose in a command, such as a commit message. Group 1 is the flag before it.
_MESSAGE = re.compile(
    r"""((?<!\S)(?:-[a-z]?m|--(?:message|body|title|notes|description|comment))[ =]|\bbody=)"""
    r"""(?:"\$\(cat <<-? ?['"]?(\w+).*?(?:\n[ \t]*\2\s{0,40}\)"|\Z)"""  # it may hold quotes
    r"""|"(?=[^"]{0,200}\s)(?:[^"\\]|\\.)*"?|'(?=[^']{0,200}\s)[^']*'?)""",
    re.DOTALL,
)
_VARIABLE = re.compile(r"\$(?:\{(\w{1,60})\}|(\w{1,60}))")


@lru_cache(maxsize=512)  # Several rules look at the same call.
def commands(command: str) -> list[Segment]:
    """Return a command line's segments, unwrapped, with the variables that it sets filled in.

    The result is cached, so callers must not change it.
    """
    variables: dict[str, str] = {}
    segments = []
    scanned, _ = shell.scan(command)
    for segment in scanned[: 2 * MAX_SEGMENTS]:
        if variables:
            segment.words = [_fill_variables(word, variables) for word in segment.words]
        if segment.words:
            segments.append(unwrap_launcher(segment))
        if not segment.words or segment.program == "export":
            for word in segment.prefix + segment.words:
                name, _, value = word.partition("=")
                if value and "$" not in value and len(value) < 2000:
                    variables[name] = value
    return segments[:MAX_SEGMENTS]


def unwrap_launcher(segment: Segment) -> Segment:
    """Move a launcher such as `uv run` or `bash` to the segment's prefix, and return the segment.

    The segment is changed in place.
    """
    words = segment.words
    start = 0
    for runner in _RUNNERS:
        if words[: len(runner)] == runner:
            start = len(runner)
            break
    if start >= len(words) or words[start].startswith("-"):
        start = 0
    if words[start] in _INTERPRETERS:
        arguments = words[start + 1 :]
        if len(arguments) > 1 and arguments[0] == "-m":
            start += 2  # `python -m pytest` counts as `pytest`, and a dotted module as a script.
            words[start] = words[start].replace(".", "/")
        elif arguments and is_path(arguments[0]):
            start += 1
    segment.prefix = segment.prefix + words[:start]
    segment.words = words[start:]
    return segment


def is_core(segment: Segment) -> bool:
    """Tell whether the segment does real work, unlike `cd`, `sleep` or `| tail`."""
    return not (segment.program in _SCAFFOLDING or _is_filter(segment))


def core_segments(command: str) -> list[Segment]:
    """Return the segments of a command line that do real work."""
    return [segment for segment in commands(command) if is_core(segment)]


def words_without_filters(command: str) -> list[list[str]]:
    """Return each segment's words, leaving out redirections and filters such as `| tail`."""
    return [
        segment.prefix + segment.words for segment in commands(command) if not _is_filter(segment)
    ]


def without_messages(command: str) -> str:
    """Replace the prose in a command, such as a commit message, with "…"."""
    return _MESSAGE.sub(r'\1"…"', command)


def changes_nothing(segment: Segment) -> bool:
    """Tell whether the segment plainly changes nothing."""
    is_reading = segment.program in _VIEWERS or not _READING.isdisjoint(segment.words[:3])
    return not segment.outputs and (is_reading or not is_core(segment))


def rivals_of(program: str) -> frozenset[str]:
    """Return the other programs that do this program's job, such as `yarn` for `npm`."""
    for rivals in _RIVALS:
        if program in rivals:
            return rivals - {program}
    return frozenset()


def is_path(word: str) -> bool:
    """Tell whether a word looks like a file's path, and not like a flag, a URL or prose."""
    if not ("/" in word or ("." in word and _FILE_NAME.search(word))):
        return False
    return word[0] != "-" and " " not in word and "://" not in word and any(map(str.isalpha, word))


def _is_filter(segment: Segment) -> bool:
    """Tell whether the segment only reshapes the output that is piped into it."""
    return segment.piped and segment.program in _FILTERS


def _fill_variables(word: str, variables: dict[str, str]) -> str:
    """Replace each `$NAME` or `${NAME}` in the word with its value, where that is known."""
    if "$" not in word:
        return word
    return _VARIABLE.sub(
        lambda match: variables.get(match[1] or match[2], match[0]), word, count=20
    )
