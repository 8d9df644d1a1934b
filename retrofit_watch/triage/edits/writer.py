"""Writes an edit to all of its files or to none, and keeps each file whole at every moment.

No other module writes a skill's files. The store notes what is about to be written, so that if
the process dies, the next process can put it all back.
"""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.skills import files
from retrofit_watch.system import disk, paths
from retrofit_watch.triage.edits import revisions
from retrofit_watch.triage.edits.editable_files import CODEC
from retrofit_watch.triage.edits.revisions import FileRevision
from retrofit_watch.triage.store.documents import Decision, EditState, StoreChange, WrittenFile


def digest(text: str) -> str:
    """Return the SHA-256 of a file's text, in hex."""
    return hashlib.sha256(text.encode(*CODEC)).hexdigest()


def prepare(changes: Sequence[FileRevision]) -> tuple[WrittenFile, ...]:
    """Describe what `write` will do to each file, so that it can be taken back.

    Raise `UserError` if a file has changed since the diff, or has a hard link.
    """
    written = []
    for revision in changes:
        file = revision.file
        if _read_or_empty(file.path) != file.text or file.is_new == os.path.lexists(file.path):
            raise UserError(
                f"{paths.abbreviate(file.path)} has changed since the diff, so nothing was written."
            )
        if not file.is_new and os.stat(file.path).st_nlink > 1:
            raise UserError(
                f"{paths.abbreviate(file.path)} has a hard link, which writing it would break."
            )
        written.append(
            WrittenFile(
                file.path, digest(file.text), digest(revision.after), revision.splices, file.is_new
            )
        )
    return tuple(written)


def write(changes: Sequence[FileRevision]) -> None:
    """Write every revised file, or none of them."""
    _rewrite_all({revision.file.path: (revision.file.text, revision.after) for revision in changes})


def take_back(written: Sequence[WrittenFile]) -> None:
    """Restore the files to their texts from before the edit, skipping any that are so already.

    Raise `UserError`, and write nothing, if a file has changed in another way.
    """
    texts = {}
    for file in written:
        text = _read_or_empty(file.path)
        if digest(text) == file.after:
            texts[file.path] = (text, revisions.revert_splices(text, file.splices))
        elif digest(text) != file.before:
            raise UserError(f"{paths.abbreviate(file.path)} has changed since, so the edit stays.")
    _rewrite_all(texts)
    for file in written:
        if file.was_created and file.path in texts:
            disk.remove(file.path)


def is_as_written(written: WrittenFile) -> bool:
    """Tell whether a file is still exactly as the edit left it."""
    return digest(_read_or_empty(written.path)) == written.after


def recover(decision: Decision) -> StoreChange:
    """Take back an interrupted edit, and return the change that makes it a proposal again.

    A file that the user has worked on since is left alone.
    """
    assert decision.edit
    for file in decision.edit.written:
        for leftover in glob.glob(f"{glob.escape(file.path)}.{'[0-9a-f]' * 8}.tmp"):
            disk.remove(leftover)
        with suppress(UserError):
            take_back([file])
    proposed = replace(decision.edit, fate=EditState.PROPOSED, written=())
    return StoreChange(add=(replace(decision, edit=proposed),))


def _rewrite_all(texts: Mapping[str, tuple[str, str]]) -> None:
    """Replace each path's old text with its new text. If one write fails, undo the others."""
    rewritten = []
    try:
        for path, (old, new) in texts.items():
            existed = os.path.lexists(path)
            if existed:
                disk.rewrite(path, new.encode(*CODEC))
            else:
                disk.replace(path, new.encode(*CODEC), mode=0o644)
            rewritten.append((path, old, existed))
    except OSError as error:
        for path, old, existed in rewritten:
            if existed:
                disk.rewrite(path, old.encode(*CODEC))
            else:
                disk.remove(path)
        raise UserError(f"{disk.explain(error)}. Nothing was written.") from None


def _read_or_empty(path: str) -> str:
    """Return a file's text, or "" if it cannot be read or a link has taken its place."""
    with suppress(OSError):
        if paths.resolve_links(path) == path:
            return disk.read_bytes(path, 2 * files.MAX_BYTES).decode(*CODEC)
    return ""
