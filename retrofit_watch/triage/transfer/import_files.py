"""Reads whatever `import` is given as exports. It stores nothing, and follows no path in them."""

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
    exports: list[Export] = field(default_factory=list)
    has_a_log: bool = False


def read(given: list[str], config: Config) -> ImportedFiles:
    """A `UserError` names the first path that cannot be taken whole."""
    found = ImportedFiles()
    for root in map(os.path.abspath, given):
        is_folder, before = os.path.isdir(root), len(found.exports)
        for path, listing in (
            _files_in(root, MAX_DEPTH) if is_folder else [(root, queue.QueueListing())]
        ):
            try:
                if export := _read(path, config, listing, is_named=not is_folder):
                    found.exports.append(foreign_paths.cleaned(export, os.path.basename(root)))
                    found.has_a_log |= headless_logs.is_log(path)
            except (UserError, OSError) as error:
                raise UserError(
                    f"{path}: {disk.explain(error).removeprefix(f'{path}: ')}"
                ) from None
            except (*codec.MALFORMED, OverflowError, RecursionError):
                raise UserError(
                    f"{path}: the export is damaged: a part is missing or wrong"
                ) from None
        if len(found.exports) == before:
            raise UserError(f"{root}: it holds no export, transcript or log of a run")
    return found


def _files_in(folder: str, depth: int) -> Iterator[tuple[str, queue.QueueListing]]:
    """Each with the queue of its `.claude` folder, if it is in one."""
    if transcripts := files.all_transcripts(os.path.join(folder, "projects")):
        data = paths.children(os.path.join(folder, "plugins", "data"))
        listing = queue.read(e for e in data if os.path.basename(e).startswith(paths.PLUGIN))
        yield from ((each, listing.complete()) for each in transcripts)
        return
    for path in paths.children(folder):
        if os.path.isdir(path) and depth and not os.path.islink(path):
            yield from _files_in(path, depth - 1)
        elif path.endswith((".json", ".jsonl")) and not files.is_subagent(path):
            yield path, queue.QueueListing()


def _read(path: str, config: Config, listing: queue.QueueListing, is_named: bool) -> Export | None:
    """None for a file of another kind."""
    with disk.open_regular(path) as file:
        start = file.read(1 << 20)
    if export_file.is_one(start):
        return export_file.load(disk.read_bytes(path, MAX_BYTES))
    if headless_logs.is_log(path):
        log = headless_logs.HeadlessLog(path)
        id_, is_cut = log.session, log.is_cut_short
    elif b'"sessionId"' in start:
        # In a copied folder, the last line of a run that was killed is no reason to refuse it all.
        id_, is_cut = _session_of(path, start), is_named and files.last_record(path) is None
    elif is_named and os.path.getsize(path) > MAX_BYTES:
        raise UserError(f"larger than the limit of {MAX_BYTES >> 20} MiB")
    else:
        return None
    if is_cut:
        raise UserError("it is cut short: its last line is not whole")
    unread = Session(id_, path, files.stamps(path), origin="elsewhere")
    session, versions = SessionReader(config).read(unread)
    if session.unreadable:
        raise UserError(session.unreadable[0])
    done = (w.arg for each in listing.finished if each.session == id_ for w in each.watches)
    session = replace(session, origin="", taught=(*session.taught, *done))
    entries = [each for each in listing.pending if each.session == id_]
    export = Export([session], list(versions.values()), entries=entries)
    return export_file.from_json(export_file.to_json(export))  # which checks every value


def _session_of(path: str, start: bytes) -> str:
    """By its records, since a file that is sent around gets renamed."""
    records = (jsonl.parse(line) or {} for line in start.split(b"\n")[:50])
    named = filter(None, (jsonl.text(each, "sessionId") for each in records))
    return next(named, files.session_of(path))
