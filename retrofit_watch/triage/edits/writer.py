"""The one writer of a skill's files: all of them or none, each whole at any moment.

The store notes what is about to be written. If its process dies, the next one puts it all back.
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
    return hashlib.sha256(text.encode(*CODEC)).hexdigest()


def prepare(changes: Sequence[FileRevision]) -> tuple[WrittenFile, ...]:
    """What `write` will leave. A `UserError` if any file is no longer the one in the diff."""
    for file in (each.file for each in changes):
        if _read(file.path) != file.text:
            raise UserError(
                f"{paths.abbreviate(file.path)} has changed since the diff, so nothing was written."
            )
        if os.stat(file.path).st_nlink > 1:
            raise UserError(
                f"{paths.abbreviate(file.path)} has a hard link, which writing it would break."
            )
    return tuple(
        WrittenFile(e.file.path, digest(e.file.text), digest(e.after), e.splices) for e in changes
    )


def write(changes: Sequence[FileRevision]) -> None:
    _swap({each.file.path: (each.file.text, each.after) for each in changes})


def take_back(written: Sequence[WrittenFile]) -> None:
    """A file that is as it was already is left so."""
    texts = {each: _read(each.path) for each in written}
    for each, text in texts.items():
        if digest(text) not in (each.before, each.after):
            raise UserError(f"{paths.abbreviate(each.path)} has changed since, so the edit stays.")
    changed = ((each, text) for each, text in texts.items() if digest(text) == each.after)
    _swap({each.path: (text, revisions.unspliced(text, each.splices)) for each, text in changed})


def has_it(written: WrittenFile) -> bool:
    return digest(_read(written.path)) == written.after


def recover(decision: Decision) -> StoreChange:
    """Put back what a writer that died had written, unless the user has worked on it since."""
    assert decision.edit
    for each in decision.edit.written:
        for leftover in glob.glob(f"{glob.escape(each.path)}.{'[0-9a-f]' * 8}.tmp"):
            disk.remove(leftover)
        with suppress(UserError):
            take_back([each])
    return StoreChange(
        add=(replace(decision, edit=replace(decision.edit, fate=EditState.PROPOSED, written=())),)
    )


def _swap(texts: Mapping[str, tuple[str, str]]) -> None:
    done = []
    try:
        for path, (_, after) in texts.items():
            disk.rewrite(path, after.encode(*CODEC))
            done.append(path)
    except OSError as error:
        for path in done:
            disk.rewrite(path, texts[path][0].encode(*CODEC))
        raise UserError(f"{disk.explain(error)}. Nothing was written.") from None


def _read(path: str) -> str:
    """Empty for one that is gone, or that a link has taken the place of."""
    with suppress(OSError):
        if paths.real(path) == path:
            return disk.read_bytes(path, 2 * files.MAX_BYTES).decode(*CODEC)
    return ""
