"""An entry as a phase of a pipeline: what it is called, and how it ended."""

import os

from retrofit_watch.queue.entry import Entry
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.running_sessions import is_running
from retrofit_watch_tui.tabs import ages, names


def name(entry: Entry, board: Board) -> str:
    """Name its phase or, where that is not known, its agent."""
    if step := board.phases.step(entry):
        return safe_line(step)
    agent = board.phases.steered_by(entry.session)
    return agent.label if agent else ""


def mission(entry: Entry, board: Board) -> str:
    return safe_line(os.path.basename(board.phases.mission(entry)))


def heading(entry: Entry, board: Board) -> tuple[str, str]:
    """Return what ran, and where. An agent's name says all that its own or its kit's label does."""
    skills, phase = names.skills(entry), name(entry, board)
    agent = board.phases.steered_by(entry.session)
    if agent and phase == agent.label and skills in (agent.name, f"kit {agent.kit}"):
        return phase, names.repo(entry)
    return skills, " ".join(filter(None, (phase, names.repo(entry))))


def caption(entry: Entry, board: Board, now: float) -> str:
    return " · ".join(
        filter(None, (name(entry, board), names.repo(entry), ages.ago(entry.ts, now)))
    )


def marks(entry: Entry, board: Board, now: float) -> list[str]:
    """Say whether it was cut off or retried, or is a retry."""
    id_, session = entry.session, board.sessions.get(entry.session)
    found = {
        "retry": board.phases.is_a_retry(id_),
        "cut off": session and session.job.was_cut_off and not is_running(session, now),
        "retried": board.phases.was_retried(id_),
    }
    return [mark for mark, holds in found.items() if holds]
