"""Reads the files that `import` is given as exports, storing nothing and following no path."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from retrofit_watch import UserError, queue
from retrofit_watch.runs.session import Session
from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.system.config import Config
from retrofit_watch.transcript import files, headless_logs
from retrofit_watch.triage.index.reading import SessionReader
from retrofit_watch.triage.store import codec
from retrofit_watch.triage.transfer import export_file, foreign_paths
from retrofit_watch.triage.transfer.export_file import MAX_BYTES, Export

MAX_DEPTH = 4


@dataclass
class ImportedFiles:
    """The files that `import` was given, each read as an export."""

    exports: list[Export] = field(default_factory=list)
    has_a_log: bool = False  # whether any of the files is the log of a headless run


def read(files_and_folders: list[str], config: Config) -> ImportedFiles:
    """Read the exports, transcripts and logs at these paths as exports.

    Raise `UserError`, naming the first path that cannot be imported whole.
    """
    imported = ImportedFiles()
    for root in map(os.path.abspath, files_and_folders):
        count_before = len(imported.exports)
        is_folder = os.path.isdir(root)
        candidates = _find_files(root, MAX_DEPTH) if is_folder else [(root, queue.QueueListing())]
        for path, listing in candidates:
            try:
                if export := _read_file(path, config, listing, is_named=not is_folder):
                    cleaned = foreign_paths.clean_export(export, os.path.basename(root))
                    imported.exports.append(cleaned)
                    if headless_logs.is_log(path):
                        imported.has_a_log = True
            except (UserError, OSError) as error:
                reason = disk.explain(error).removeprefix(f"{path}: ")
                raise UserError(f"{path}: {reason}") from None
            except (*codec.MALFORMED, OverflowError, RecursionError):
                raise UserError(
                    f"{path}: the export is damaged: a part is missing or wrong"
                ) from None
        if len(imported.exports) == count_before:
            raise UserError(f"{root}: it holds no export, transcript or log of a run")
    return imported


def _find_files(folder: str, depth: int) -> Iterator[tuple[str, queue.QueueListing]]:
    """Yield each file to import below a folder, with the queue of its `.claude` folder, if any."""
    if transcripts := files.all_transcripts(os.path.join(folder, "projects")):
        data_dirs = paths.children(os.path.join(folder, "plugins", "data"))
        listing = queue.read(
            path for path in data_dirs if os.path.basename(path).startswith(paths.PLUGIN)
        )
        for transcript in transcripts:
            yield transcript, listing.require_complete()
        return
    for path in paths.children(folder):
        if os.path.isdir(path) and depth and not os.path.islink(path):
            yield from _find_files(path, depth - 1)
        elif path.endswith((".json", ".jsonl")) and not files.is_subagent(path):
            yield path, queue.QueueListing()


def _read_file(
    path: str, config: Config, listing: queue.QueueListing, is_named: bool
) -> Export | None:
    """Read an export, a transcript or a log as an export. Return None for any other file.

    `is_named` means that the user gave this very file, and not a folder that holds it.
    """
    with disk.open_regular(path) as file:
        start = file.read(1 << 20)
    if export_file.is_export(start):
        return export_file.load(disk.read_bytes(path, MAX_BYTES))
    if headless_logs.is_log(path):
        log = headless_logs.HeadlessLog(path)
        session_id = log.session
        is_cut_short = log.is_cut_short
    elif b'"sessionId"' in start:
        session_id = _find_session_id(path, start)
        # In a copied folder, the last line of a run that was killed is no reason to refuse it all.
        is_cut_short = is_named and files.last_record(path) is None
    elif is_named and os.path.getsize(path) > MAX_BYTES:
        raise UserError(f"larger than the limit of {MAX_BYTES >> 20} MiB")
    else:
        return None
    if is_cut_short:
        raise UserError("it is cut short: its last line is not whole")
    unread = Session(session_id, path, files.stamps(path), origin="elsewhere")
    session, versions = SessionReader(config).read(unread)
    if session.unreadable:
        raise UserError(session.unreadable[0])
    taught = list(session.taught)
    for entry in listing.finished:
        if entry.session == session_id:
            taught.extend(watch.arg for watch in entry.watches)
    session = replace(session, origin="", taught=tuple(taught))
    entries = [entry for entry in listing.pending if entry.session == session_id]
    export = Export([session], list(versions.values()), entries=entries)
    return export_file.from_json(export_file.to_json(export))  # The round trip checks every value.


def _find_session_id(path: str, start: bytes) -> str:
    """Return the session id in a transcript's first records, or else the id in its file name.

    The records come first, because a file that is sent around gets renamed.
    """
    for line in start.split(b"\n")[:50]:
        if session_id := jsonl.text(jsonl.parse(line) or {}, "sessionId"):
            return session_id
    return files.session_of(path)
