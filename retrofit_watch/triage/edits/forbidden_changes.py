"""Refuses the changes that no edit may make.

A transcript can hold anyone's words, and the model that drafted the edit may have obeyed them.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from retrofit_watch import UserError
from retrofit_watch.skills import files, kit_todo, load_time_commands
from retrofit_watch.text.masking import MASK, SHORTENED, clean
from retrofit_watch.triage.edits.editable_files import EditableFile
from retrofit_watch.triage.store.documents import Replacement, Splice

_DESCRIPTION = re.compile(r"^description:(?: .*)?\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)
# This matches a single YAML string, which cannot open, close or stand for another key.
_ONE_STRING = re.compile(
    r"""description:\s+(?:[|>][+-]?\n.*|"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
    r"""|[^\s"'\[{&*!|>](?:(?!\n\s*[\w"'-]+:).)*)\s*""",
    re.DOTALL,
)
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")  # Unicode general categories
# These characters are invisible too. U+FE0F is allowed, because it turns a sign into an emoji.
_IGNORABLE = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u3164\ufe00-\ufe0e\uffa0"
    r"\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
_IMPORT = re.compile(r"(?<!\S)@(?:~|/|\.\./)")  # the client would send such a file in every session
_LONE_CR = re.compile(r"\r(?!\n)")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")  # what `surrogateescape` makes of invalid UTF-8


def check_for_secrets(replacement: Replacement, file: EditableFile) -> None:
    """Raise `UserError` if a replacement holds a secret, a masked value or a new shortened id."""
    # A finding may quote an error that was already masked.
    allowed_masks = replacement.new.count(MASK) if file.takes_findings else 0
    if (
        MASK in file.masked(replacement.old)
        or file.masked(replacement.new).count(MASK) > allowed_masks
    ):
        raise UserError("It holds a secret, or a masked value.")
    if file.takes_findings:
        return
    if any(short_id not in file.text for short_id in SHORTENED.findall(replacement.new)):
        raise UserError("It holds a shortened id, which is a masked value.")


def check(file: EditableFile, splices: Sequence[Splice], after: str) -> None:
    """Raise `UserError` if the splices, which turn the file into `after`, are not allowed."""
    before = file.text
    name = file.name
    added_characters: set[str] = set()
    for splice in splices:
        added_characters |= set(splice.new) - set(splice.old)
    added_characters -= {"\n", "\t", "\r"}
    adds_lone_cr = len(_LONE_CR.findall(after)) > len(_LONE_CR.findall(before))
    if adds_lone_cr or any(_is_invisible(character) for character in added_characters):
        raise UserError(f"It puts a character in {name} that a diff does not show.")
    if file.takes_findings and kit_todo.added_lines(before, after) is None:
        raise UserError(f"It changes or removes a line of {name}, and a finding only adds lines.")
    if not _is_diff_faithful(file, splices, after):
        raise UserError("It adds, changes or uncovers a secret, so its diff would not be true.")
    check_result(file, after)


def check_result(file: EditableFile, after: str) -> None:
    """Raise `UserError` if a file may not become `after`, whichever words bring that about."""
    before = file.text
    name = file.name
    if _UNDECODED_BYTE.search(before) and not "".join(set(after) - set(before)).isascii():
        raise UserError(f"{name} is not UTF-8, so only ASCII can be added to it.")
    if file.runs_at_load:
        raise UserError(f"It edits {name}, which a command runs whenever the skill loads.")
    if len(_IMPORT.findall(after)) > len(_IMPORT.findall(before)):
        raise UserError(f"It makes {name} load a file from outside the project.")
    if not file.is_loaded:
        return
    commands_before = Counter(load_time_commands.commands_in(before))
    commands_after = Counter(load_time_commands.commands_in(after))
    if commands_after - commands_before:
        raise UserError(f"It adds a command to {name} that would run whenever the skill loads.")
    if not _has_same_settings(_extract_frontmatter(before), _extract_frontmatter(after)):
        raise UserError(f"It changes the frontmatter of {name}, beyond its description.")


def strip_invisible(text: str) -> str:
    """Return a text without its invisible characters, apart from newlines."""
    return "".join(
        character for character in text if character == "\n" or not _is_invisible(character)
    )


def _is_invisible(character: str) -> bool:
    """Tell whether a diff would fail to show a character."""
    if unicodedata.category(character) in _INVISIBLE_CATEGORIES:
        return True
    return bool(_IGNORABLE.match(character))


def _is_diff_faithful(file: EditableFile, splices: Sequence[Splice], after: str) -> bool:
    """Tell whether the masked texts, which the diff compares, differ by exactly the splices."""
    if file.takes_findings:
        shown_lines = kit_todo.added_lines(file.masked(file.text), file.masked(after))
        return shown_lines == kit_todo.added_lines(file.text, after)
    rest = file.masked(file.text).replace(MASK, "\0")
    expected = ""
    for splice in splices:
        if not splice.old:  # it adds lines at the end
            expected, rest = expected + rest + clean(splice.new), ""
            continue
        unchanged, matched, rest = rest.partition(clean(splice.old) or splice.old)
        if not matched:
            return False
        expected += unchanged + clean(splice.new)
    return expected + rest == file.masked(after).replace(MASK, "\0")


def _extract_frontmatter(text: str) -> str:
    """Return a text's frontmatter, or the whole text if the frontmatter is never closed."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    body_start = files.body_start(lines)
    # The client ends frontmatter at any `---`, so an unclosed block could reach to anywhere.
    if lines[0].strip() == "---" and not body_start:
        return "\n".join(lines)
    return "\n".join(lines[:body_start])


def _has_same_settings(before: str, after: str) -> bool:
    """Tell whether two frontmatters are equal, or differ only by one plain description."""
    if before == after:
        return True
    descriptions = _DESCRIPTION.findall(after)
    if len(descriptions) != 1:
        return False
    if not _ONE_STRING.fullmatch(descriptions[0]) or "---" in descriptions[0]:
        return False
    return _DESCRIPTION.sub("", before) == _DESCRIPTION.sub("", after)
