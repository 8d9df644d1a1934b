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
_SEPARATORS = frozenset(("&&", "||", "|", ";", "\n"))
_REDIRECT = re.compile(r"[\d&]?>")
_TOKEN = re.compile(r"[^\W_]+")
_SPAN = re.compile(r"`([^`]+)`")
_PIECE = re.compile(r"<[^<>]*>|\$\{[^{}]*\}|[^/=,:'\"<$]+|.", re.DOTALL)
_SKILL_DIR = "${CLAUDE_SKILL_DIR}"
# This matches text that is likely to hold for one session only.
_SESSION_VALUE = re.compile(
    r"""(?<![^\s='"])(?:/(?!dev/|usr/|etc/|opt/|bin/)\w[^/\s]*/|~[\w/]|[A-Za-z]:[\\/])  # a place
      | (?<![a-z])(?=[a-f]{0,40}\d)[0-9a-f]{7,} | (?<![^\s/\#=_'"-])\d{2,}\b          # an id
      | \$\{?\w+ | @\w+\.\w                                       # a variable, an address""",
    re.VERBOSE,
)


# An edit is the (start, end) of a part of the step, and the text to put in its place.
_Edit = tuple[tuple[int, int], str]


@dataclass(frozen=True)
class Workaround:
    """A call that failed in one session, and the call that then passed."""

    failed: str
    passed: str
    cwd: str = ""
    folder: str = ""  # the skill's folder
    own: Sequence[str] = ()  # the values that were that session's alone, such as its id and branch


@dataclass(frozen=True)
class _Word:
    """A shell word, and its offset in the text that it came from."""

    start: int
    text: str

    @property
    def end(self) -> int:
        """The offset just after the word."""
        return self.start + len(self.text)


def reword(step: str, run: Workaround) -> str:
    """Return a step's text with a run's fix. Raise `UserError` if that cannot be done safely."""
    step_commands = _parse_step(step)
    passed_commands = _parse_call(run.passed, run)
    failed_commands = _parse_call(run.failed, run)
    edits: dict[tuple[int, int], str] = {}
    for command in step_commands:
        failed = max(failed_commands, key=lambda call: _score_match(command, call), default=[])
        if not failed or _score_match(command, failed) < min(2, len(failed)):
            continue  # the failed call did not run this command
        if failed in passed_commands:
            continue  # the fix left this command as it was
        passed = max(passed_commands, key=lambda call: _measure_likeness(failed, call), default=[])
        is_one_word_swap = len(failed) == len(passed) == len(passed_commands) == 1
        if _measure_likeness(failed, passed) < 0.5 and not is_one_word_swap:
            raise UserError("The agent did without a part of this step, and did not mend it.")
        carrier = _ChangeCarrier(step, failed, _align(command, failed), run)
        edits.update(carrier.find_edits(passed))
    result = _apply_edits(step, edits)
    if result == step:
        raise UserError(NO_CHANGE)
    if not _has_same_structure(result, step):
        raise UserError("The fix does not fit into this line.")
    return result


def holds_a_session_value(text: str) -> bool:
    """Tell whether a command has a part that was masked, or is likely to hold for one session."""
    return MASK in text or "…" in text or "`" in text or _SESSION_VALUE.search(text) is not None


def _apply_edits(step: str, edits: dict[tuple[int, int], str]) -> str:
    """Apply edits to a step, and drop the spaces and lines that removed words leave behind."""
    result = step
    for (start, end), text in sorted(edits.items(), reverse=True):
        if not text and end > start:
            # A removed word takes the space before it along, or else the space after it.
            line_before = result[:start].rpartition("\n")[2]
            if line_before.strip() and line_before.endswith(" "):
                start -= 1
            elif result.startswith(" ", end):
                end += 1
        result = result[:start] + text + result[end:]
    if "\n" in step:
        result = re.sub(r"(?m)^[ \t]*\\\r?\n", "", result)
    return result


class _ChangeCarrier:
    """Turns the differences between a failed command and a passed one into edits of a step.

    `step_words` has the step's word for each index of the failed command that came from the step.
    """

    def __init__(
        self, step: str, failed: list[str], step_words: dict[int, _Word], run: Workaround
    ) -> None:
        self._step = step
        self._failed = failed
        self._step_words = step_words
        self._run = run
        # This maps a word of the failed command to the way in which the step writes it.
        self._as_written = {failed[index]: word.text for index, word in step_words.items()}

    def find_edits(self, passed: list[str]) -> Iterator[_Edit]:
        """Yield the edits that change the step as `passed` changed the failed command."""
        old_words = [_unquote(word) for word in self._failed]
        new_words = [_unquote(word) for word in passed]
        changes = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
        replaced: list[int] = []
        for change, start, end, _, _ in changes:
            if change == "replace":
                replaced.extend(range(start, end))
        if replaced and self._step_words.keys().isdisjoint(replaced):
            raise UserError("The agent also changed words of its own, and those may be the fix.")

        for change, start, end, new_start, new_end in changes:
            if change == "equal":
                continue
            if change == "insert":
                yield from self._insert_words(start, passed, new_start, new_end)
            elif end - start == new_end - new_start:
                yield from self._swap_words(start, passed[new_start:new_end])
            else:
                yield from self._replace_words(start, end, passed, new_start, new_end)

    def _swap_words(self, start: int, new_words: list[str]) -> Iterator[_Edit]:
        """Yield the edits for replacing the failed words from `start` on, one for one."""
        for index, new in enumerate(new_words, start):
            if word := self._step_words.get(index):
                text = self._rewrite_word(word.text, self._failed[index], new)
                yield (word.start, word.end), text

    def _replace_words(
        self, start: int, end: int, passed: list[str], new_start: int, new_end: int
    ) -> Iterator[_Edit]:
        """Yield the edits for replacing `failed[start:end]` with `passed[new_start:new_end]`."""
        indexes = [index for index in range(start, end) if index in self._step_words]
        if not indexes:
            return
        for index in indexes:
            _refuse_if_a_program(self._step_words[index].text)
        first, *others = (self._step_words[index] for index in indexes)
        for word in others:
            yield (word.start, word.end), ""
        text = self._generalize(passed[new_start:new_end], passed[:new_start])
        yield (first.start, first.end), text

    def _insert_words(
        self, index: int, passed: list[str], new_start: int, new_end: int
    ) -> Iterator[_Edit]:
        """Yield the edit, if any, for adding `passed[new_start:new_end]` at `failed[index]`."""
        new_words = passed[new_start:new_end]
        earlier = [position for position in self._step_words if position < index]
        if earlier:
            if shell_words.is_path(new_words[-1]) and not re.match(r"--?\w", passed[new_end - 2]):
                raise UserError(f"The fix adds a file of that one task: {new_words[-1]}")
            offset = self._step_words[max(earlier)].end
            yield (offset, offset), " " + self._generalize(new_words, passed[:new_start])
        elif index in self._step_words:
            offset = self._step_words[index].start
            yield (offset, offset), self._generalize(new_words, []) + " "

    def _rewrite_word(self, written: str, old: str, new: str) -> str:
        """Return the step's word `written`, changed as the agent changed `old` into `new`."""
        if new in self._as_written:
            return self._as_written[new]
        template = _make_template(written)
        if templates.is_hole(template):
            return written  # the agent chose that value, not the skill
        _refuse_if_a_program(written)
        if HOLE in template:
            return self._rewrite_around_placeholders(written, old, new)
        if "/" in new[2:] and not written.startswith("."):
            new = new.removeprefix("./")
        return self._generalize([new], [])

    def _rewrite_around_placeholders(self, written: str, old: str, new: str) -> str:
        """Change the literal pieces of `written` as `old` became `new`, keeping placeholders."""
        pieces = _PIECE.findall(written)
        old_pieces = _PIECE.findall(old)
        new_pieces = _PIECE.findall(new)
        literal_positions = {}  # maps an index of `old_pieces` to the same piece's in `pieces`
        matcher = SequenceMatcher(None, pieces, old_pieces, autojunk=False)
        for match in matcher.get_matching_blocks():
            for offset in range(match.size):
                if HOLE not in _make_template(pieces[match.a + offset]):
                    literal_positions[match.b + offset] = match.a + offset

        changes = SequenceMatcher(None, old_pieces, new_pieces, autojunk=False).get_opcodes()
        for change, start, end, new_start, new_end in reversed(changes):
            text = "".join(new_pieces[new_start:new_end])
            touched = range(start, max(end, start + 1))
            if change == "insert" and start == len(old_pieces):
                self._refuse_if_unsafe(text)
                pieces.append(text)
            elif change != "equal" and all(index in literal_positions for index in touched):
                self._refuse_if_unsafe(text)
                position = literal_positions[start]
                pieces[position : position + end - start] = [text]
        return "".join(pieces)

    def _generalize(self, words: list[str], words_before: list[str]) -> str:
        """Join words of the passed command into text that can stand in the step.

        A value that filled one of the step's placeholders becomes that placeholder again.
        """
        result = []
        previous = words_before[-1] if words_before else ""
        for word in words:
            if word in self._as_written:
                result.append(self._as_written[word])
            elif previous.startswith("-") and word.isdecimal() and len(word) < 3:
                result.append(word)  # a small number after a flag is a setting, not an id
            else:
                restored = self._restore_placeholders(word)
                self._refuse_if_unsafe(restored)
                result.append(restored)
            previous = word
        return " ".join(result)

    def _restore_placeholders(self, word: str) -> str:
        """Put the step's placeholders back into `word`, in place of the values they were given."""
        for value, written in self._as_written.items():
            if _unquote(value) and templates.is_hole(_make_template(written)):
                whole_value = rf"(?<![\w.-]){re.escape(_unquote(value))}(?![\w-])"
                word = _unquote(written).join(re.split(whole_value, word))
        return word

    def _refuse_if_unsafe(self, text: str) -> None:
        """Raise `UserError` if `text` is specific to one session, or would break the line."""
        is_redacted = MASK in text or "…" in text
        is_sentence = templates.without_sentence(_unquote(text)) != _unquote(text)
        has_known_value = any(len(value) > 4 and value in text for value in self._run.own)
        allowed = self._step + _SKILL_DIR
        has_likely_value = any(value not in allowed for value in _SESSION_VALUE.findall(text))
        if is_redacted or is_sentence or has_known_value or has_likely_value:
            raise UserError(f"The fix holds a value of that one session: {text}")
        if "\n" in text or "`" in text:
            raise UserError("The fix does not fit into this line.")


def _refuse_if_a_program(written: str) -> None:
    """Raise `UserError` for a quoted program, such as jq's. Each run rewrites one its own way."""
    if " " in _make_template(written):
        raise UserError("The fix is within a quoted program.")


def _parse_step(step: str) -> list[list[_Word]]:
    """Return the commands in a step's backticks or, if it has none, in the step's whole text."""
    commands = []
    spans = [match.span(1) for match in _SPAN.finditer(step)]
    if spans:
        for start, end in spans:
            commands += _split_commands(step, start, end)
    else:
        for command in _split_commands(step, 0, len(step)):
            commands.append([_strip_punctuation(word) for word in command])
    return commands


def _strip_punctuation(word: _Word) -> _Word:
    """Return a word without the punctuation and the emphasis that prose puts around it."""
    text = word.text.lstrip("*(")
    stripped = re.sub(r"(?<=[\w>}\"'])[*).,:]+$", "", text)
    return _Word(word.end - len(text), stripped) if stripped else word


def _split_commands(text: str, start: int, end: int) -> list[list[_Word]]:
    """Split `text[start:end]` into commands of words. Raise `UserError` if it has too many."""
    commands: list[list[_Word]] = [[]]
    for count, match in enumerate(_WORD.finditer(text, start, end)):
        if count > MAX_WORDS:
            raise UserError("The command is too long to compare.")
        word = match[0]
        if word in _SEPARATORS:
            commands.append([])
        elif not (word.startswith("\\") and word.endswith("\n")):  # it is no line continuation
            commands[-1].append(_Word(match.start(), word))
    return [command for command in commands if command]


def _parse_call(call: str, run: Workaround) -> list[list[str]]:
    """Split a call into commands, without that machine's folders or the agent's redirections.

    Comments, and commands that only change folder or show output, are left out.
    """
    for folder, replacement in ((run.folder, _SKILL_DIR), (run.cwd, ".")):
        if len(folder) > 1:
            call = call.replace(f"{folder}/", f"{replacement}/")
    commands = []
    for command in _split_commands(call, 0, len(call)):
        words = []
        for word in command:
            if _REDIRECT.match(word.text):
                break
            words.append(word.text)
        if words and words[0] not in ("cd", "echo", "head", "tail") and words[0][0] != "#":
            commands.append(words)
    return commands


def _align(command: list[_Word], call: list[str]) -> dict[int, _Word]:
    """Map the index of each word of a call to the word of the step's command that it came from.

    The step's literal words are matched first, and then its placeholders, in the gaps that remain.
    """
    matched: dict[int, int] = {}  # maps an index of `command` to an index of `call`
    for wants_literals in (True, False):
        position = 0
        for step_index, word in enumerate(command):
            if step_index in matched:
                position = matched[step_index] + 1
                continue
            template = _make_template(word.text)
            is_literal = not templates.is_hole(template)
            if is_literal != wants_literals:
                continue
            later_matches = [matched[other] for other in matched if other > step_index]
            for call_index in range(position, min(later_matches, default=len(call))):
                if _is_match(template, call[call_index], is_literal):
                    matched[step_index] = call_index
                    position = call_index + 1
                    break
    return {call_index: command[step_index] for step_index, call_index in matched.items()}


def _is_match(template: str, word: str, is_literal: bool) -> bool:
    """Tell whether a call's word matches a step's. A placeholder matches anything but a flag."""
    if is_literal:
        return template == _make_template(word) or templates.is_same_word(template, _unquote(word))
    return not word.startswith("-")


def _score_match(command: list[_Word], call: list[str]) -> int:
    """Count the literal words of a step's command that a call has. A path counts as two."""
    score = 0
    for word in _align(command, call).values():
        if not templates.is_hole(_make_template(word.text)):
            score += 2 if "/" in word.text else 1
    return score


def _measure_likeness(failed: list[str], passed: list[str]) -> float:
    """Return how alike two commands are, from 0 to 1, by their runs of letters and digits."""
    failed_tokens = _TOKEN.findall(" ".join(failed))[:MAX_WORDS]
    passed_tokens = _TOKEN.findall(" ".join(passed))[:MAX_WORDS]
    return SequenceMatcher(None, failed_tokens, passed_tokens, autojunk=False).ratio()


def _make_template(word: str) -> str:
    """Return a word without its quotes, and with a hole for each placeholder."""
    return templates.with_holes(_unquote(word))


def _unquote(word: str) -> str:
    """Remove every quotation mark from a word."""
    return word.replace('"', "").replace("'", "")


def _has_same_structure(result: str, step: str) -> bool:
    """Tell whether a reworded step is as well formed as the step was.

    No command may be emptied, no quote or bracket left open, and no continuation left hanging.
    """
    if len(_parse_step(result)) != len(_parse_step(step)):
        return False
    old = templates.with_holes(step.replace("`", " "))
    new = templates.with_holes(result.replace("`", " "))
    _, was_balanced = shell.scan(old)
    _, is_balanced = shell.scan(new)
    if was_balanced and not is_balanced:
        return False
    if result.rstrip().endswith("\\") != step.rstrip().endswith("\\"):
        return False
    return all(
        new.count(opener) - new.count(closer) == old.count(opener) - old.count(closer)
        for opener, closer in ("()", "{}")
    )
