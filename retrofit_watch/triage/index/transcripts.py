"""Describes the transcripts to be read, and tells which of them have anything new."""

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
    trouble: str = ""  # why the transcript could not be read
    expires: float | None = None  # when the client will delete the transcript


def describe_for_reader(
    id_: str, transcript: str, stored: Session | None, entries: Sequence[Entry]
) -> Session:
    """Describe a session for a reader: its files, its watches, and what must not be lost of it.

    The stored watches and data directories stay, as another data directory may have queued it too.
    """
    watches = list(stored.watches) if stored else []
    data_dirs = set(stored.data_dirs) if stored else set()
    for entry in entries:
        watches.extend(entry.watches)
        data_dirs.add(entry.data_dir)
    data_dirs.discard("")
    one_file_runs = [run for run in stored.runs if run.source.is_one_file] if stored else []
    far_cards = [card for card in stored.cards if card.is_far] if stored and not watches else []
    return Session(
        id_,
        transcript,
        stamps=files.stamps(transcript),
        watches=tuple({watch.key: watch for watch in watches}.values()),
        data_dirs=tuple(sorted(data_dirs)),
        runs=tuple(one_file_runs),
        cards=tuple(far_cards),
    )


def newest_first(sessions: Iterable[Session], since: float) -> list[Session]:
    """List the sessions that were written since a time, each once, the newest first."""
    # A session that moved between projects can have left a shorter file behind. The longest wins.
    longest_last = sorted(sessions, key=lambda session: session.size)
    by_id = {session.id: session for session in longest_last}
    recent = [session for session in by_id.values() if session.touched >= since]
    return sorted(recent, key=lambda session: -session.touched)


def is_current(stored: Session | None, now: Session, watches: Mapping[str, Watch]) -> bool:
    """Tell whether reading a stored session again would give nothing new.

    `now` describes the session's files as they are, and `watches` are today's, by skill id.
    """
    return (
        stored is not None
        and stored.rules >= RULES
        and not (stored.unreadable or stored.is_provisional)
        and (stored.transcript, stored.stamps) == (now.transcript, now.stamps)
        and (len(stored.watches), stored.data_dirs) == (len(now.watches), now.data_dirs)
        and all(run.source in stored.watched for run in stored.every_run if run.skill.id in watches)
    )
