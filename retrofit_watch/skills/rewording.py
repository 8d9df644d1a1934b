"""Carries the words that mended a command into the skill's own wording of that command.

Three texts take part: the skill's step, the call that failed, and the call that passed. Only what
differs between the calls is carried, and only onto words that the step itself supplied.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from retrofit_watch import UserError
from retrofit_watch.skills import templates
from retrofit_watch.skills.templates import HOLE
from retrofit_watch.text import shell, shell_words
from retrofit_watch.text.masking import MASK

MAX_WORDS = 200
NO_CHANGE = "The fix is not a change of this line's words."

_WORD = re.compile(
    r"""\d?>&\d|&&|\|\||[|;\n]|\\\r?\n"""
    r"""|(?:<\w[\w |,./#-]{0,60}>|\$\{[^{}\n]{1,60}\}|"[^"]{0,2000}"|'[^']{0,2000}'|[^\s|;`])+"""
)
_BETWEEN = frozenset(("&&", "||", "|", ";", "\n"))
_REDIRECT = re.compile(r"[\d&]?>")
_SPAN = re.compile(r"`([^`]+)`")
_PIECE = re.compile(r"<[^<>]*>|\$\{[^{}]*\}|[^/=,:'\"<$]+|.", re.DOTALL)
_SKILL_DIR = "${CLAUDE_SKILL_DIR}"
_OF_ONE_SESSION = re.compile(
    r"""(?<![^\s='"])(?:/(?!dev/|usr/|etc/|opt/|bin/)\w[^/\s]*/|~[\w/]|[A-Za-z]:[\\/])  # a place
      | (?<![a-z])(?=[a-f]{0,40}\d)[0-9a-f]{7,} | (?<![^\s/\#=_'"-])\d{2,}\b          # an id
      | \$\{?\w+ | @\w+\.\w                                       # a variable, an address""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Workaround:
    """What one session did, and the values that were its alone."""

    failed: str
    passed: str
    cwd: str = ""
    folder: str = ""  # the skill's
    own: Sequence[str] = ()  # such as its id and its branch


@dataclass(frozen=True)
class _Word:
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def reword(step: str, run: Workaround) -> str:
    """The step with the run's fix. A `UserError` says why that cannot be done safely."""
    written, mended = _written(step), _commands(run.passed, run)
    tried = _commands(run.failed, run)
    edits: dict[tuple[int, int], str] = {}
    for command in written:
        before = max(tried, key=lambda each: _weight(command, each), default=[])
        if not before or _weight(command, before) < min(2, len(before)) or before in mended:
            continue
        after = max(mended, key=lambda each: _likeness(before, each), default=[])
        if _likeness(before, after) < 0.5 and not len(before) == len(after) == len(mended) == 1:
            raise UserError("The agent did without a part of this step, and did not mend it.")
        edits.update(_ChangeCarrier(step, before, _aligned(command, before), run).edits(after))
    result = step
    for (start, end), text in sorted(edits.items(), reverse=True):
        if not text and end > start:  # with the space before it, or else the one after
            is_first = not result[:start].rpartition("\n")[2].strip() or result[start - 1] != " "
            start, end = (
                (start, end + (result[end : end + 1] == " ")) if is_first else (start - 1, end)
            )
        result = result[:start] + text + result[end:]
    result = re.sub(r"(?m)^[ \t]*\\\r?\n", "", result) if "\n" in step else result
    if result == step:
        raise UserError(NO_CHANGE)
    if not _is_as_whole(result, step):
        raise UserError("The fix does not fit into this line.")
    return result


class _ChangeCarrier:
    """`places` has the step's word for each word of the failed call that came from it."""

    def __init__(
        self, step: str, before: list[str], places: dict[int, _Word], run: Workaround
    ) -> None:
        self._step, self._before, self._places, self._run = step, before, places, run
        self._as_written = {before[index]: word.text for index, word in places.items()}

    def edits(self, after: list[str]) -> Iterator[tuple[tuple[int, int], str]]:
        before, places = self._before, self._places
        matcher = SequenceMatcher(None, [*map(_bare, before)], [*map(_bare, after)], False)
        changes = matcher.get_opcodes()
        replaced = [n for change, a, b, _, _ in changes if change == "replace" for n in range(a, b)]
        if replaced and places.keys().isdisjoint(replaced):
            raise UserError("The agent also changed words of its own, and those may be the fix.")
        for change, start, end, first, last in changes:
            new, own = after[first:last], [places[n] for n in range(start, end) if n in places]
            if change == "equal":
                continue
            if end - start == len(new):
                for index, word in enumerate(new, start):
                    if index in places:
                        place = places[index]
                        yield (
                            (place.start, place.end),
                            self._changed(place.text, before[index], word),
                        )
            elif own:
                for index in filter(places.__contains__, range(start, end)):
                    _refuse_if_reworded(places[index].text, before[index])
                yield from (((each.start, each.end), "") for each in own[1:])
                yield (own[0].start, own[0].end), self._carried(new, after[:first])
            elif change == "insert" and (earlier := [n for n in places if n < start]):
                if shell_words.is_path(new[-1]) and not re.match(r"--?\w", after[last - 2]):
                    raise UserError(f"The fix adds a file of that one task: {new[-1]}")
                at = places[max(earlier)].end
                yield (at, at), " " + self._carried(new, after[:first])
            elif change == "insert" and start in places:
                at = places[start].start
                yield (at, at), self._carried(new, []) + " "

    def _changed(self, written: str, old: str, new: str) -> str:
        """One word for another. Where the step has a placeholder, only its own pieces change."""
        template = _template(written)
        if new in self._as_written:
            return self._as_written[new]
        if templates.is_hole(template):
            return written  # the agent chose that value, not the skill
        _refuse_if_reworded(written, old)
        if HOLE not in template:
            is_bare = "/" in new[2:] and not written.startswith(".")
            return self._carried([new.removeprefix("./") if is_bare else new], [])
        pieces, was, now = (_PIECE.findall(each) for each in (written, old, new))
        kept = SequenceMatcher(None, pieces, was, False).get_matching_blocks()
        place = {b + n: a + n for a, b, size in kept for n in range(size)}
        place = {n: at for n, at in place.items() if HOLE not in _template(pieces[at])}
        for change, start, end, first, last in SequenceMatcher(None, was, now, False).get_opcodes()[
            ::-1
        ]:
            text, span = "".join(now[first:last]), range(start, max(end, start + 1))
            if change == "insert" and start == len(was):
                pieces.append(self._checked(text))
            elif change != "equal" and all(n in place for n in span):
                pieces[place[start] : place[start] + end - start] = [self._checked(text)]
        return "".join(pieces)

    def _carried(self, words: list[str], earlier: list[str]) -> str:
        """A value that filled one of the step's placeholders becomes that placeholder again."""
        found = []
        for previous, word in zip([*(earlier[-1:] or [""]), *words], words):
            is_setting = previous.startswith("-") and word.isdecimal() and len(word) < 3
            if word in self._as_written or is_setting:
                found.append(self._as_written.get(word, word))
                continue
            for value, written in self._as_written.items():
                if _bare(value) and templates.is_hole(_template(written)):
                    whole = rf"(?<![\w.-]){re.escape(_bare(value))}(?![\w-])"
                    word = _bare(written).join(re.split(whole, word))
            found.append(self._checked(word))
        return " ".join(found)

    def _checked(self, text: str) -> str:
        is_sentence = templates.without_sentence(_bare(text)) != _bare(text)
        is_own = any(len(value) > 4 and value in text for value in self._run.own)
        is_new = any(each not in self._step + _SKILL_DIR for each in _OF_ONE_SESSION.findall(text))
        if MASK in text or "…" in text or is_own or is_sentence or is_new:
            raise UserError(f"The fix holds a value of that one session: {text}")
        if "\n" in text or "`" in text:
            raise UserError("The fix does not fit into this line.")
        return text


def _refuse_if_reworded(written: str, ran: str) -> None:
    """A quoted program, such as jq's, is carried whole, and would bring the agent's additions."""
    if " " in _template(written) and _bare(written) != _bare(ran):
        raise UserError("The agent had reworded this step before it failed.")


def _written(step: str) -> list[list[_Word]]:
    """The step's commands: those in backticks, or else all of its words."""
    spans = [each.span(1) for each in _SPAN.finditer(step)]
    found: list[list[_Word]] = []
    for start, end in spans or [(0, len(step))]:
        for command in _split(step, start, end):
            found.append(command if spans else list(map(_without_punctuation, command)))
    return found


def _without_punctuation(word: _Word) -> _Word:
    text = word.text.lstrip("*(")
    bare = re.sub(r"(?<=[\w>}\"'])[*).,:]+$", "", text)
    return _Word(word.end - len(text), bare) if bare else word


def _split(text: str, start: int, end: int) -> list[list[_Word]]:
    commands: list[list[_Word]] = [[]]
    for count, match in enumerate(_WORD.finditer(text, start, end)):
        if count > MAX_WORDS:
            raise UserError("The command is too long to compare.")
        if match[0] in _BETWEEN:
            commands.append([])
        elif not (match[0].startswith("\\") and match[0].endswith("\n")):
            commands[-1].append(_Word(match.start(), match[0]))
    return list(filter(None, commands))


def _commands(call: str, run: Workaround) -> list[list[str]]:
    """Each without that machine's folders, and the redirections that the agent added."""
    for root, name in ((run.folder, _SKILL_DIR), (run.cwd, ".")):
        call = call.replace(f"{root}/", f"{name}/") if len(root) > 1 else call
    found = []
    for command in _split(call, 0, len(call)):
        words = [each.text for each in command]
        end = next((n for n, word in enumerate(words) if _REDIRECT.match(word)), len(words))
        if end and words[0] not in ("cd", "echo", "head", "tail") and words[0][0] != "#":
            found.append(words[:end])
    return found


def _aligned(command: list[_Word], call: list[str]) -> dict[int, _Word]:
    """The step's own words first; then its placeholders, in the gaps between those."""
    places: dict[int, int] = {}
    for is_literal in (True, False):
        position = 0
        for number, word in enumerate(command):
            taken = {step: index for index, step in places.items()}
            template = _template(word.text)
            if number in taken:
                position = taken[number] + 1
            elif is_literal != templates.is_hole(template):
                limit = min((n for step, n in taken.items() if step > number), default=len(call))
                fitting = (
                    n for n in range(position, limit) if _fits(template, call[n], is_literal)
                )
                if (index := next(fitting, None)) is not None:
                    places[index], position = number, index + 1
    return {index: command[number] for index, number in places.items()}


def _fits(template: str, word: str, is_literal: bool) -> bool:
    if is_literal:
        return template == _template(word) or templates.is_same_word(template, _bare(word))
    return not word.startswith("-")


def _weight(command: list[_Word], call: list[str]) -> int:
    """A path alone is as telling as two plain words."""
    own = (each.text for each in _aligned(command, call).values())
    return sum(1 + ("/" in each) for each in own if not templates.is_hole(_template(each)))


def _likeness(before: list[str], after: list[str]) -> float:
    was, now = (re.findall(r"[^\W_]+", " ".join(each))[:MAX_WORDS] for each in (before, after))
    return SequenceMatcher(None, was, now, False).ratio()


def _template(word: str) -> str:
    return templates.with_holes(_bare(word))


def _bare(word: str) -> str:
    return word.replace('"', "").replace("'", "")


def _is_as_whole(result: str, step: str) -> bool:
    """No command emptied, no quote or bracket left open, and no continuation left hanging."""
    was, now = (templates.with_holes(each.replace("`", " ")) for each in (step, result))
    return (
        len(_written(result)) == len(_written(step))
        and shell.scan(now)[1] >= shell.scan(was)[1]
        and result.rstrip().endswith("\\") == step.rstrip().endswith("\\")
        and all(now.count(a) - now.count(b) == was.count(a) - was.count(b) for a, b in ("()", "{}"))
    )
