"""Gives the other lines that have an edit's failing words the same change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from retrofit_watch import UserError
from retrofit_watch.skills import files
from retrofit_watch.skills.source import Source
from retrofit_watch.text.masking import clean
from retrofit_watch.triage.edits import forbidden_changes, swaps
from retrofit_watch.triage.edits.editable_files import EditableFile, EditableFiles
from retrofit_watch.triage.edits.other_lines import OtherLine
from retrofit_watch.triage.edits.revisions import FileRevision
from retrofit_watch.triage.edits.swaps import Swap
from retrofit_watch.triage.store.documents import Replacement, Splice

MAX_LINES = 100


@dataclass(frozen=True)
class LineEdit:
    """The change of one other line."""

    line: OtherLine
    file: EditableFile
    splice: Splice
    barred_by: str = ""  # why the line must be changed by hand; empty if we may change it
    missing: str = ""  # a path in the new line that does not exist either


def plan(
    changes: Sequence[Swap],
    find_lines: Callable[[Swap], Iterable[OtherLine]],
    own: Sequence[FileRevision],
) -> list[LineEdit]:
    """Plan each swap in the lines that have its old words, except those that `own` rewrites."""
    files_of = cache(_open_files)
    edits: dict[str, LineEdit] = {}
    for swap in changes:
        for line in find_lines(swap):
            if line.place in edits or len(edits) >= MAX_LINES:
                continue
            try:
                file = files_of(line.source).read(line.name_in_source)
            except UserError:
                continue
            edit = _edit_line(line, swap, file)
            is_rewritten = any(_rewrites(each, edit) for each in own if each.file.path == file.path)
            if edit.splice.new != edit.splice.old and not is_rewritten:
                edits[line.place] = edit
    return list(edits.values())


def merge(own: Sequence[FileRevision], edits: Iterable[LineEdit]) -> list[FileRevision]:
    """Return the edit's own revisions with these lines added, and then those of other files."""
    by_path = {revision.file.path: revision for revision in own}
    for edit in edits:
        revision = by_path.get(edit.file.path) or FileRevision(
            replace(edit.file, name=edit.line.name), ()
        )
        splices = list(revision.splices)
        line = edit.splice
        # A replacement can take in unchanged lines, so as to be unique in its file.
        around = [index for index, splice in enumerate(splices) if _overlap(splice, line)]
        if around:
            splice = splices[around[0]]
            splices[around[0]] = replace(splice, new=splice.new.replace(line.old, line.new, 1))
        else:
            splices.append(line)
        by_path[edit.file.path] = replace(revision, splices=tuple(sorted(splices)))
    return list(by_path.values())


def _open_files(source: Source) -> EditableFiles:
    return EditableFiles(source, files.entry_name(source))


def _edit_line(line: OtherLine, swap: Swap, file: EditableFile) -> LineEdit:
    """Make the swap in one line, and find whatever speaks against that."""
    lines = file.text.split("\n")
    start = sum(len(text) + 1 for text in lines[: line.number - 1])
    old = "".join(lines[line.number - 1 : line.number]).rstrip("\r")
    splice = Splice(start, old, swap.apply(old))
    new_paths = swaps.paths_starting_with(swap.new, splice.new) if swap.is_new_here else []
    missing = [path for path in new_paths if not swaps.exists(path, line.roots)]
    edit = LineEdit(line, file, splice, missing="".join(missing[:1]))
    try:
        forbidden_changes.check_for_secrets(Replacement(file.name, splice.old, splice.new), file)
        forbidden_changes.check_result(file, FileRevision(file, (splice,)).after)
        if clean(old) not in file.masked(file.text):
            raise UserError("It holds a secret.")
    except UserError as problem:
        return replace(edit, barred_by=str(problem))
    return edit


def _rewrites(revision: FileRevision, edit: LineEdit) -> bool:
    """Tell whether a revision changes an edit's line, rather than only taking it in."""
    line = edit.splice
    return any(
        _overlap(splice, line) and splice.new.count(line.old) != max(1, splice.old.count(line.old))
        for splice in revision.splices
    )


def _overlap(one: Splice, other: Splice) -> bool:
    return one.at < other.at + len(other.old) and other.at < one.at + len(one.old)
