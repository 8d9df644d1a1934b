"""What no edit may do. A transcript can hold anyone's words, and a model may have obeyed them."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from retrofit_watch import UserError
from retrofit_watch.skills import files, load_time_commands, todo
from retrofit_watch.text.masking import MASK, SHORTENED, clean
from retrofit_watch.triage.edits.editable_files import EditableFile
from retrofit_watch.triage.store.documents import Replacement, Splice

_DESCRIPTION = re.compile(r"^description:(?: .*)?\n(?:(?:[ \t].*)?\n)*", re.MULTILINE)
# One YAML string, and so nothing that could open, close or stand for another key.
_ONE_STRING = re.compile(
    r"""description:\s+(?:[|>][+-]?\n.*|"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
    r"""|[^\s"'\[{&*!|>](?:(?!\n\s*[\w"'-]+:).)*)\s*""",
    re.DOTALL,
)
_UNSEEN = ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")  # Unicode's categories
# What else it draws as nothing, less U+FE0F, which makes an emoji of a sign.
_IGNORABLE = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u3164\ufe00-\ufe0e\uffa0"
    r"\ufff0-\ufff8\U000e0000-\U000e0fff]"
)


def check_for_secrets(given: Replacement, file: EditableFile) -> None:
    quoted = given.new.count(MASK) if file.takes_findings else 0  # a finding may quote an error
    if MASK in file.masked(given.old) or file.masked(given.new).count(MASK) > quoted:
        raise UserError("It holds a secret, or a masked value.")
    if not file.takes_findings and any(e not in file.text for e in SHORTENED.findall(given.new)):
        raise UserError("It holds a shortened id, which is a masked value.")


def check(file: EditableFile, splices: Sequence[Splice], after: str) -> None:
    before, name = file.text, file.name
    added = {each for splice in splices for each in set(splice.new) - set(splice.old)} - set("\n\t")
    is_stray = re.findall(r"\r(?!\n)", after) > re.findall(r"\r(?!\n)", before)
    if is_stray or any(map(_is_unseen, added - {"\r"})):
        raise UserError(f"It puts a character in {name} that a diff does not show.")
    if re.search("[\udc80-\udcff]", before) and not all(map(str.isascii, added)):
        raise UserError(f"{name} is not UTF-8, so only ASCII can be added to it.")
    if file.takes_findings and todo.added_lines(before, after) is None:
        raise UserError(f"It changes or removes a line of {name}, and a finding only adds lines.")
    if not _shows_as_it_is(file, splices, after):
        raise UserError("It adds, changes or uncovers a secret, so its diff would not be true.")
    if file.runs_at_load:
        raise UserError(f"It edits {name}, which a command runs whenever the skill loads.")
    if not file.is_loaded:
        return
    if Counter(load_time_commands.commands_in(after)) - Counter(
        load_time_commands.commands_in(before)
    ):
        raise UserError(f"It adds a command to {name} that would run whenever the skill loads.")
    if not _has_the_same_settings(*(_frontmatter(each) for each in (before, after))):
        raise UserError(f"It changes the frontmatter of {name}, beyond its description.")


def without_unseen(text: str) -> str:
    return "".join(each for each in text if each == "\n" or not _is_unseen(each))


def _is_unseen(character: str) -> bool:
    return unicodedata.category(character) in _UNSEEN or bool(_IGNORABLE.match(character))


def _shows_as_it_is(file: EditableFile, splices: Sequence[Splice], after: str) -> bool:
    """The diff is of the masked texts, so these must differ by the splices and nothing else."""
    if file.takes_findings:
        shown = todo.added_lines(file.masked(file.text), file.masked(after))
        return shown == todo.added_lines(file.text, after)
    rest, expected = file.masked(file.text).replace(MASK, "\0"), ""
    for each in splices:
        kept, found, rest = rest.partition(clean(each.old) or each.old)
        if not found:
            return False
        expected += kept + clean(each.new)
    return expected + rest == file.masked(after).replace(MASK, "\0")


def _frontmatter(text: str) -> str:
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    # The client takes any `---` for its end, so one that a first line opens is all there is.
    is_open = lines[0].strip() == "---" and not files.body_start(lines)
    return "\n".join(lines if is_open else lines[: files.body_start(lines)])


def _has_the_same_settings(before: str, after: str) -> bool:
    descriptions = _DESCRIPTION.findall(after)
    is_plain = all(_ONE_STRING.fullmatch(e) and "---" not in e for e in descriptions)
    is_same = _DESCRIPTION.sub("", before) == _DESCRIPTION.sub("", after)
    return before == after or (is_same and is_plain and len(descriptions) == 1)
