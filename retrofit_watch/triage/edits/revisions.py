"""An edit's replacements, placed in the files as they are. One in doubt refuses them all."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile

from retrofit_watch import UserError
from retrofit_watch.skills import todo
from retrofit_watch.triage.edits import refusals
from retrofit_watch.triage.edits.editable_files import EditableFile, EditableFiles
from retrofit_watch.triage.store.documents import Replacement, Splice

MAX_REPLACEMENTS = 20
MAX_CHARS = 20_000  # of one text


@dataclass(frozen=True)
class FileRevision:
    """What becomes of one file."""

    file: EditableFile
    splices: tuple[Splice, ...]  # in the order of the file

    @cached_property
    def after(self) -> str:
        return spliced(self.file.text, self.splices)

    @property
    def first_line(self) -> int:
        """That changes, from 1."""
        pairs = zip(self.file.text.split("\n"), self.after.split("\n"))
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)) + 1

    def of_copy(self, name: str, path: str) -> FileRevision:
        return replace(self, file=replace(self.file, name=name, path=path))


def of(replacements: Sequence[Replacement], sources: EditableFiles) -> list[FileRevision]:
    """A `UserError` says why the edit is refused."""
    sizes = (len(text) for each in replacements for text in (each.old, each.new))
    if len(replacements) > MAX_REPLACEMENTS or max(sizes, default=0) > MAX_CHARS:
        raise UserError(
            f"It is over the limit of {MAX_REPLACEMENTS} texts of {MAX_CHARS} characters."
        )
    found: dict[str, tuple[EditableFile, list[Splice]]] = {}  # by path: two names can be one file
    for each in replacements:
        file = sources.read(each.file)
        found.setdefault(file.path or file.name, (file, []))[1].append(_placed(each, file))
    revisions = [FileRevision(file, tuple(sorted(own))) for file, own in found.values()]
    for revision in revisions:
        for first, second in zip(revision.splices, revision.splices[1:]):
            if first.at + len(first.old) > second.at:
                raise UserError(f"Two of its changes to {revision.file.name} overlap.")
        refusals.check(revision.file, revision.splices, revision.after)
    if changed := [each for each in revisions if each.after != each.file.text]:
        return changed
    raise UserError("It changes nothing.")


def between(file: EditableFile, after: str) -> list[Replacement]:
    """Whole lines, with as many around them as it takes to stand in the file only once."""
    text = file.text.replace("\r\n", "\n")
    old, new = (each.splitlines(True) for each in (text, after.replace("\r\n", "\n")))
    for context in (0, 1, 2, 4, 8, len(old)):
        groups = SequenceMatcher(None, old, new, False).get_grouped_opcodes(context)
        spans = [(old[e[0][1] : e[-1][2]], new[e[0][3] : e[-1][4]]) for e in groups]
        found = [Replacement(file.name, "".join(was), "".join(now)) for was, now in spans]
        if all(each.old and text.find(each.old) == text.rfind(each.old) for each in found):
            break
    return found


def spliced(text: str, splices: Sequence[Splice]) -> str:
    for each in reversed(splices):
        text = text[: each.at] + each.new + text[each.at + len(each.old) :]
    return text


def unspliced(text: str, splices: Sequence[Splice]) -> str:
    for each in splices:
        text = text[: each.at] + each.old + text[each.at + len(each.new) :]
    return text


def _placed(given: Replacement, file: EditableFile) -> Splice:
    """With the line ends that the file has there."""
    refusals.check_for_secrets(given, file)
    old, new = (each.replace("\r\n", "\n") for each in (given.old, given.new))
    if file.takes_findings and not old:  # it goes after the last open item
        at, item = todo.insertion(file.text, new)
        return Splice(at, "", item.replace("\n", "\r\n" if "\r\n" in file.text else "\n"))
    wanted = re.compile(r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, old.split("\n"))))
    found = wanted.search(file.text) if old else None
    if found is None:
        raise UserError(f"{file.name} does not have the text that it replaces.")
    if wanted.search(file.text, found.start() + 1):
        raise UserError(f"{file.name} has the text that it replaces more than once.")
    end = re.compile(r"\r?\n").search(file.text, found.start()) or re.search(r"\r\n", file.text)
    return Splice(found.start(), found[0], new.replace("\n", end[0] if end else "\n"))
