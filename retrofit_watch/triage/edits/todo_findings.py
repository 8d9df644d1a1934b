"""A finding is an edit that adds an item to a kit's `TODO.md`, with a mark to find it again by."""

from __future__ import annotations

import hashlib
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.skills import todo
from retrofit_watch.triage.edits import revisions
from retrofit_watch.triage.edits.editable_files import EditableFiles
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.store.documents import Edit, EditAuthor, EditState


def next_mark(target: EditTarget) -> str:
    """Make the mark of the target's next finding. It is the same until that one is applied."""
    filed = sum(
        each.edit is not None and each.edit.fate is EditState.APPLIED for each in target.edits
    )
    return "retrofit:" + hashlib.sha256(f"{target.id} {filed}".encode()).hexdigest()[:8]


def is_filed(target: EditTarget, sources: EditableFiles) -> bool:
    """Tell whether it has an open item, which another machine may have filed."""
    if target.pattern and target.pattern.is_filed:
        return True
    edits = (each.edit for each in target.edits if each.edit)
    marks = [next_mark(target), *(each.mark for each in edits if each.fate is EditState.APPLIED)]
    text = sources.read(sources.entry).text
    return any(todo.is_open(text, mark) for mark in marks)


def marked(edit: Edit, mark: str, sources: EditableFiles) -> Edit:
    """Put the mark on the item that the edit adds, or else on the line that it adds to one."""
    [revision] = revisions.of(edit.replacements, sources)
    added = todo.added_lines(revision.file.text, revision.after) or []
    replacements = list(edit.replacements)
    moved = todo.without_splitting(revision.file.text, revision.after)
    if edit.author is EditAuthor.MODEL and moved != revision.after:
        replacements = list(revisions.between(revision.file, moved))
    if not any(mark in line for line in added):
        line = next(filter(todo.is_item, added), "".join(added[:1]))
        for number, each in enumerate(replacements):
            before, found, after = each.new.rpartition(line) if line else ("", "", "")
            if found:
                new = f"{before}{line.rstrip()} <!-- {mark} -->{after}"
                replacements[number] = replace(each, new=new)
                break
    [revision] = revisions.of(replacements, sources)
    if not todo.is_open(revision.after, mark):
        raise UserError(f"It adds no open item to {sources.entry}, and no line to one.")
    return replace(edit, replacements=tuple(replacements), mark=mark)
