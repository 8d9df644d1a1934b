"""A pattern's one-line mend: what the runs agree on, written into the skill's source."""

from __future__ import annotations

import os
from dataclasses import dataclass

from retrofit_watch import Problem
from retrofit_watch.runs.card import Blame, Card
from retrofit_watch.runs.line_numbers import located
from retrofit_watch.skills import files, plugins, rewording
from retrofit_watch.skills.clones import Location
from retrofit_watch.system import disk
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.patterns.pattern import Pattern

_CODEC = ("utf-8", "surrogateescape")  # every byte that is not mended goes back as it came


@dataclass(frozen=True)
class Patch:
    path: str
    line: int  # the step's first, from 1
    old: str
    new: str
    borne_out: int  # by so many runs
    runs: int  # of those that failed on this wording
    before: bytes  # the whole file
    after: bytes

    def apply(self) -> None:
        _swap(self.path, self.before, self.after, "so nothing was written")

    def take_back(self) -> None:
        _swap(self.path, self.after, self.before, "so the patch stays")


def has_a_fix(pattern: Pattern) -> bool:
    return any(map(_is_usable, pattern.originals))


def propose(pattern: Pattern, board: Board, source: Location) -> Patch:
    """A `Problem` says why there is none."""
    fixed = [each for each in reversed(pattern.originals) if _is_usable(each)]
    if not fixed:
        raise Problem("No run found a changed command that passed, for a line of the skill.")
    blames = (located(each.blame, source.folder) for each in fixed if each.blame)
    in_file = [(each, blame) for each, blame in zip(fixed, blames) if blame.line]
    if not in_file:
        raise Problem("The line has changed since those runs.")
    blame = in_file[0][1]
    if source.is_copy or plugins.is_the_clients(blame.path):
        raise Problem("Only the plugin's installed copy is here, and an update replaces that.")
    content = disk.read_bytes(blame.path, files.MAX_BYTES)
    lines = content.decode(*_CODEC).split("\n")
    start, end = _statement(lines, blame)
    old = "\n".join(lines[start:end])
    agreed = _agreed(old, [each for each, other in in_file if other.line == blame.line], board)
    [(new, sessions)] = agreed.items()
    texts = {each.blame.text for each, _ in in_file if each.blame}
    failed = {e.session for e in pattern.originals if e.blame and e.blame.text in texts}
    after = "\n".join([*lines[:start], new, *lines[end:]]).encode(*_CODEC)
    return Patch(blame.path, start + 1, old, new, len(sessions), len(failed), content, after)


def _is_usable(card: Card) -> bool:
    is_plain = card.is_of_a_command or card.tool == "Read"
    return is_plain and card.blame is not None and card.was_reworded


def _statement(lines: list[str], blame: Blame) -> tuple[int, int]:
    """The blamed line, with those that a backslash joins to it."""
    start = end = (blame.line or 1) - 1
    while start and lines[start - 1].rstrip().endswith("\\"):
        start -= 1
    while end + 1 < len(lines) and lines[end].rstrip().endswith("\\"):
        end += 1
    return start, end + 1


def _agreed(step: str, cards: list[Card], board: Board) -> dict[str, set[str]]:
    """The one new wording, with the sessions that bear it out."""
    found: dict[str, set[str]] = {}
    reasons = []
    for card in cards:
        session = board.sessions[card.session]
        assert card.fix and card.blame
        branch = "" if session.branch in ("master", "develop") else session.branch
        run = rewording.Run(
            card.input,
            card.fix.input,
            session.cwd,
            card.owner.ref if card.blame.file == files.MAIN else "",  # no other has variables
            (card.session, branch, *card.blame.values),
        )
        try:
            found.setdefault(rewording.reword(step, run), set()).add(card.session)
        except Problem as problem:
            reasons.append(str(problem))
    if len(found) > 1:
        shown = " or ".join(safe_line(each, 90) for each in list(found)[:2])
        raise Problem(f"The runs' fixes disagree: {shown}")
    if not found:
        raise Problem(reasons[0])
    return found


def _swap(path: str, expected: bytes, content: bytes, otherwise: str) -> None:
    if os.path.realpath(path) != path or disk.read_bytes(path, 2 * files.MAX_BYTES) != expected:
        raise Problem(f"{os.path.basename(path)} has changed since, {otherwise}.")
    disk.rewrite(path, content)
