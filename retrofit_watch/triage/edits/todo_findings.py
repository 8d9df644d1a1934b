"""Marks each finding, an edit that adds to a kit's `TODO.md`, so that it can be found again."""

from __future__ import annotations

import hashlib
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.skills import kit_todo
from retrofit_watch.triage.edits import revisions
from retrofit_watch.triage.edits.editable_files import EditableFiles
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.store.documents import Edit, EditAuthor, EditState, Replacement


def next_mark(target: EditTarget) -> str:
    """Return the mark for the target's next finding. It stays the same until that is applied."""
    filed_count = len(_list_applied_edits(target))
    return "retrofit:" + hashlib.sha256(f"{target.id} {filed_count}".encode()).hexdigest()[:8]


def is_filed(target: EditTarget, sources: EditableFiles) -> bool:
    """Tell whether the target has an open item, which another machine may have filed."""
    if target.pattern and target.pattern.is_filed:
        return True
    marks = [next_mark(target), *(edit.mark for edit in _list_applied_edits(target))]
    text = sources.read(sources.entry).text
    return any(kit_todo.is_open(text, mark) for mark in marks)


def add_mark(edit: Edit, mark: str, sources: EditableFiles) -> Edit:
    """Return the edit with the mark on the item that it adds, or else on its first added line.

    Raise `UserError` unless the mark ends up in an open item.
    """
    [revision] = revisions.place_replacements(edit.replacements, sources)
    added_lines = kit_todo.added_lines(revision.file.text, revision.after) or []
    replacements = list(edit.replacements)
    rearranged = kit_todo.move_additions_out_of_items(revision.file.text, revision.after)
    if edit.author is EditAuthor.MODEL and rearranged != revision.after:
        replacements = revisions.find_replacements(revision.file, rearranged)
    if added_lines and not any(mark in line for line in added_lines):
        items = [line for line in added_lines if kit_todo.is_item(line)]
        line_to_mark = items[0] if items else added_lines[0]
        if line_to_mark:
            _mark_line(replacements, line_to_mark, mark)
    [revision] = revisions.place_replacements(replacements, sources)
    if not kit_todo.is_open(revision.after, mark):
        raise UserError(f"It adds no open item to {sources.entry}, and no line to one.")
    return replace(edit, replacements=tuple(replacements), mark=mark)


def _mark_line(replacements: list[Replacement], line: str, mark: str) -> None:
    """Append the mark to a line in the first replacement that has it, changing the list."""
    for index, replacement in enumerate(replacements):
        if line in replacement.new:
            before, _, after = replacement.new.rpartition(line)
            new = f"{before}{line.rstrip()} <!-- {mark} -->{after}"
            replacements[index] = replace(replacement, new=new)
            return


def _list_applied_edits(target: EditTarget) -> list[Edit]:
    """List the target's edits that are applied, the oldest first."""
    return [note.edit for note in target.edits if note.edit and note.edit.fate is EditState.APPLIED]
