"""Reads whatever `import` is given into a parcel. It stores nothing, and follows no path in it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from retrofit_watch import Problem, queue
from retrofit_watch.evidence.options import Options
from retrofit_watch.skills import identity
from retrofit_watch.system import disk, jsonl, paths
from retrofit_watch.system.config import Config
from retrofit_watch.transcript import files, logs
from retrofit_watch.triage import index
from retrofit_watch.triage.survey import Surveyor, Target
from retrofit_watch.triage.transfer import cleaning, parcel
from retrofit_watch.triage.transfer.parcel import Parcel

MAX_DEPTH = 4


@dataclass
class Unpacked:
    parcels: list[Parcel] = field(default_factory=list)
    has_a_log: bool = False


def unpack(given: list[str], config: Config) -> Unpacked:
    """A `Problem` names the first path that cannot be taken whole."""
    found = Unpacked()
    surveyor = Surveyor(config, {}, Options(is_local=False), wanted=None)
    for root in map(os.path.abspath, given):
        is_folder, before = os.path.isdir(root), len(found.parcels)
        for path, entries in _files_in(root, MAX_DEPTH) if is_folder else [(root, None)]:
            try:
                if read := _read(path, surveyor, found, is_named=not is_folder):
                    read.entries += entries.pending if entries else ()
                    found.parcels.append(_labelled(read, os.path.basename(root), entries))
            except (Problem, OSError) as error:
                cause = disk.explain(error).removeprefix("cannot read the transcript: ")
                raise Problem(f"{path}: {cause.removeprefix(f'{path}: ')}") from None
            except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
                raise Problem(
                    f"{path}: the export is damaged: a part is missing or wrong"
                ) from None
        if len(found.parcels) == before:
            raise Problem(f"{root}: it holds no export, transcript or log of a run")
    return found


def _files_in(folder: str, depth: int) -> Iterator[tuple[str, queue.Listing | None]]:
    """Each with the queue of its `.claude` folder, if it is in one."""
    projects = os.path.join(folder, "projects")
    if transcripts := files.all_transcripts(projects):
        data = paths.children(os.path.join(folder, "plugins", "data"))
        listing = queue.read(
            each for each in data if os.path.basename(each).startswith(paths.PLUGIN)
        )
        yield from ((each, listing.complete()) for each in transcripts)
        return
    for path in paths.children(folder):
        if os.path.isdir(path) and depth and not os.path.islink(path):
            yield from _files_in(path, depth - 1)
        elif path.endswith((".json", ".jsonl")) and not files.is_subagent(path):
            yield path, None


def _read(path: str, surveyor: Surveyor, found: Unpacked, is_named: bool) -> Parcel | None:
    """None for a file of another kind."""
    with disk.open_regular(path) as file:
        start = file.read(1 << 20)
    if parcel.is_one(start):
        return parcel.load(disk.read_bytes(path, parcel.MAX_BYTES))
    if logs.is_log(path):
        log, found.has_a_log = logs.Log(path), True
        session, is_cut = log.session, log.is_cut_short
    elif b'"sessionId"' in start:
        # In a copied folder, the last line of a run that was killed is no reason to refuse it all.
        session, is_cut = _session_of(path, start), is_named and files.last_record(path) is None
    elif is_named and os.path.getsize(path) > parcel.MAX_BYTES:
        raise Problem(f"larger than the limit of {parcel.MAX_BYTES >> 20} MiB")
    else:
        return None
    if is_cut:
        raise Problem("it is cut short: its last line is not whole")
    target = Target(session, path, files.stamps(path))
    survey = surveyor.survey(target)
    if survey.evidence.unreadable:
        raise Problem(survey.evidence.unreadable[0])
    loads = survey.evidence.loads
    texts = dict(enumerate((trace for load in loads for trace in load.traces), 1))
    skills = {load.source: identity.by_path_alone(load.source) for load in loads}
    places: index.Places = {trace: (number, None) for number, trace in texts.items()}
    return Parcel([index.reading_of(target, survey, skills, places)], texts)


def _session_of(path: str, start: bytes) -> str:
    """By its records, since a file that is sent around gets renamed."""
    records = (jsonl.parse(line) or {} for line in start.split(b"\n")[:50])
    named = filter(None, (jsonl.text(each, "sessionId") for each in records))
    return next(named, files.session_of(path))


def _labelled(read: Parcel, name: str, listing: queue.Listing | None) -> Parcel:
    for number, each in enumerate(read.readings):
        finished = (e for e in (listing.finished if listing else ()) if e.session == each.session)
        taught = [*each.taught, *(watch.arg for entry in finished for watch in entry.watches)]
        origin = f"{name}, {each.origin}" if each.origin else name
        read.readings[number] = replace(each, origin=origin, taught=taught)
    return cleaning.cleaned(read)
