"""Names an entry as a phase of a pipeline, and says how the phase ended."""

import os

from retrofit_watch.queue.entry import Entry
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.running_sessions import is_running
from retrofit_watch_tui.tabs import ages, entry_labels


def name(entry: Entry, board: Board) -> str:
    """Return the name of the entry's phase or, where that is not known, of its agent."""
    if step := board.phases.step(entry):
        return safe_line(step)
    agent = board.phases.find_starting_skill(entry.session)
    return agent.label if agent else ""


def mission(entry: Entry, board: Board) -> str:
    """Return the name of the entry's mission."""
    return safe_line(os.path.basename(board.phases.mission(entry)))


def heading(entry: Entry, board: Board) -> tuple[str, str]:
    """Return what ran, and where.

    An agent's name replaces a skill label that only names that agent or its kit.
    """
    skills = entry_labels.skills(entry)
    phase = name(entry, board)
    agent = board.phases.find_starting_skill(entry.session)
    if agent and phase == agent.label and skills in (agent.name, f"kit {agent.kit}"):
        return phase, entry_labels.repo(entry)
    return skills, " ".join(filter(None, (phase, entry_labels.repo(entry))))


def caption(entry: Entry, board: Board, now: float) -> str:
    """Return the entry's phase, repo and age on one line."""
    return " · ".join(
        filter(None, (name(entry, board), entry_labels.repo(entry), ages.ago(entry.ts, now)))
    )


def marks(entry: Entry, board: Board, now: float) -> list[str]:
    """List which of `retry`, `cut off` and `retried` apply to the entry's session."""
    session = board.sessions.get(entry.session)
    words = []
    if board.phases.is_a_retry(entry.session):
        words.append("retry")
    if session and session.job.was_cut_off and not is_running(session, now):
        words.append("cut off")
    if board.phases.was_retried(entry.session):
        words.append("retried")
    return words
