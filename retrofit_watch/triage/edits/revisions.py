"""Places an edit's replacements in today's files, and refuses them all if one is in doubt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from retrofit_watch import UserError
from retrofit_watch.skills import kit_todo
from retrofit_watch.triage.edits import forbidden_changes
from retrofit_watch.triage.edits.editable_files import EditableFile, EditableFiles
from retrofit_watch.triage.store.documents import Replacement, Splice

MAX_REPLACEMENTS = 20
MAX_CHARS = 20_000  # the limit for each old or new text of a replacement


@dataclass(frozen=True)
class FileRevision:
    """One file, with the changes that an edit makes to it."""

    file: EditableFile
    splices: tuple[Splice, ...]  # the changes, in their order in the file

    @cached_property
    def after(self) -> str:
        """The file's text after the edit."""
        return _apply_splices(self.file.text, self.splices)

    @property
    def first_line(self) -> int:
        """The number of the first line that changes, counted from 1."""
        number = 1
        for old, new in zip(self.file.text.split("\n"), self.after.split("\n")):
            if old != new:
                break
            number += 1
        return number

    def for_copy(self, name: str, path: str) -> FileRevision:
        """Return the same revision for an identical copy of the file."""
        return replace(self, file=replace(self.file, name=name, path=path))


def place_replacements(
    replacements: Sequence[Replacement], sources: EditableFiles
) -> list[FileRevision]:
    """Place the replacements in their files, and return a revision of each file that changes.

    If any replacement is refused, so is the whole edit, with a `UserError` that says why.
    """
    is_too_long = any(
        len(replacement.old) > MAX_CHARS or len(replacement.new) > MAX_CHARS
        for replacement in replacements
    )
    if len(replacements) > MAX_REPLACEMENTS or is_too_long:
        raise UserError(
            f"It is over the limit of {MAX_REPLACEMENTS} texts of {MAX_CHARS} characters."
        )
    # Files are grouped by path, because two names can lead to one file.
    by_path: dict[str, tuple[EditableFile, list[Splice]]] = {}
    for replacement in replacements:
        file = sources.read(replacement.file)
        _, splices = by_path.setdefault(file.path or file.name, (file, []))
        splices.append(_make_splice(replacement, file))
    revisions = [FileRevision(file, tuple(sorted(splices))) for file, splices in by_path.values()]
    for revision in revisions:
        for first, second in zip(revision.splices, revision.splices[1:]):
            if first.at + len(first.old) > second.at:
                raise UserError(f"Two of its changes to {revision.file.name} overlap.")
        forbidden_changes.check(revision.file, revision.splices, revision.after)
    changed = [revision for revision in revisions if revision.after != revision.file.text]
    if not changed:
        raise UserError("It changes nothing.")
    return changed


def find_replacements(file: EditableFile, after: str) -> list[Replacement]:
    """Return the replacements that turn a file's text into `after`.

    Each replaces whole lines, with enough lines around them to occur only once in the file.
    """
    text = file.text.replace("\r\n", "\n")
    if file.takes_new_lines and not text:
        return [Replacement(file.name, "", after)]
    old_lines = text.splitlines(keepends=True)
    new_lines = after.replace("\r\n", "\n").splitlines(keepends=True)
    for context in (0, 1, 2, 4, 8, len(old_lines)):
        matcher = SequenceMatcher(None, old_lines, new_lines, autojunk=False)
        replacements = []
        for group in matcher.get_grouped_opcodes(context):
            _, old_start, _, new_start, _ = group[0]
            _, _, old_end, _, new_end = group[-1]
            old = "".join(old_lines[old_start:old_end])
            new = "".join(new_lines[new_start:new_end])
            replacements.append(Replacement(file.name, old, new))
        if all(_is_unambiguous(replacement.old, text) for replacement in replacements):
            break
    return replacements


def _is_unambiguous(part: str, text: str) -> bool:
    """Tell whether `part` is not empty, and occurs no more than once in the text."""
    return bool(part) and text.find(part) == text.rfind(part)


def _apply_splices(text: str, splices: Sequence[Splice]) -> str:
    """Return the text with the splices made."""
    for splice in reversed(splices):
        text = text[: splice.at] + splice.new + text[splice.at + len(splice.old) :]
    return text


def revert_splices(text: str, splices: Sequence[Splice]) -> str:
    """Return the text as it was before the splices were made."""
    for splice in splices:
        text = text[: splice.at] + splice.old + text[splice.at + len(splice.new) :]
    return text


def _make_splice(replacement: Replacement, file: EditableFile) -> Splice:
    """Find a replacement's one place in a file, and give it the line endings that are used there.

    Raise `UserError` if it holds a secret, or if its old text is not there exactly once.
    """
    forbidden_changes.check_for_secrets(replacement, file)
    old = replacement.old.replace("\r\n", "\n")
    new = replacement.new.replace("\r\n", "\n")
    usual_ending = "\r\n" if "\r\n" in file.text else "\n"
    if file.takes_findings and not old:  # A new item goes after the last open item.
        at, item = kit_todo.plan_insertion(file.text, new)
        return Splice(at, "", item.replace("\n", usual_ending))
    if file.takes_new_lines and not old:
        gap = "" if file.text.endswith("\n") or not file.text else "\n"
        lines = gap + new.rstrip("\n") + "\n"
        return Splice(len(file.text), "", lines.replace("\n", usual_ending))
    old_with_any_endings = re.compile(r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, old.split("\n"))))
    match = old_with_any_endings.search(file.text) if old else None
    if match is None:
        raise UserError(f"{file.name} does not have the text that it replaces.")
    if old_with_any_endings.search(file.text, match.start() + 1):
        raise UserError(f"{file.name} has the text that it replaces more than once.")
    next_ending = re.compile(r"\r?\n").search(file.text, match.start())
    ending = next_ending[0] if next_ending else usual_ending
    return Splice(match.start(), match[0], new.replace("\n", ending))
