"""Finds the sessions' transcripts, and tells which have anything new to read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from retrofit_watch.queue.entry import Entry
from retrofit_watch.rules import RULES
from retrofit_watch.runs.session import Session
from retrofit_watch.skills.watch import Watch
from retrofit_watch.transcript import files


@dataclass(frozen=True)
class TranscriptState:
    """What this process found when it last looked for a session's transcript."""

    gone: bool = False
    trouble: str = ""  # why one that is there could not be read
    expires: float | None = None


def to_read(id_: str, transcript: str, kept: Session | None, entries: Sequence[Entry]) -> Session:
    """With what was asked of it before: another data directory may have queued it too."""
    watches = [*(kept.watches if kept else ()), *(w for each in entries for w in each.watches)]
    data_dirs = {*(kept.data_dirs if kept else ()), *(each.data_dir for each in entries)} - {""}
    unique = tuple({watch.key: watch for watch in watches}.values())
    defined = tuple(each for each in kept.runs if each.source.is_one_file) if kept else ()
    stamps = files.stamps(transcript)
    far = tuple(card for card in kept.cards if card.is_far) if kept and not unique else ()
    return Session(
        id_, transcript, stamps, unique, tuple(sorted(data_dirs)), runs=defined, cards=far
    )


def newest_first(sessions: Iterable[Session], since: float) -> list[Session]:
    """A session that moved between projects can have left a shorter file behind."""
    unique = {each.id: each for each in sorted(sessions, key=lambda each: each.size)}
    recent = (each for each in unique.values() if each.touched >= since)
    return sorted(recent, key=lambda each: -each.touched)


def is_current(kept: Session | None, now: Session, watches: Mapping[str, Watch]) -> bool:
    """Whether reading it again would give nothing new. `watches` are today's, by skill."""
    return (
        kept is not None
        and kept.rules >= RULES
        and not (kept.unreadable or kept.is_provisional)
        and (kept.transcript, kept.stamps) == (now.transcript, now.stamps)
        and (len(kept.watches), kept.data_dirs) == (len(now.watches), now.data_dirs)
        and all(run.source in kept.watched for run in kept.runs if run.skill.id in watches)
    )
