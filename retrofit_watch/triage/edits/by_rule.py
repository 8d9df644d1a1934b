"""The edit that needs no model: the changed words that the runs agree on, in the blamed line."""

from __future__ import annotations

from functools import cache

from retrofit_watch import UserError
from retrofit_watch.runs.card import Card
from retrofit_watch.runs.line_numbers import line_in
from retrofit_watch.skills import rewording
from retrofit_watch.skills.source import SKILL_FILE
from retrofit_watch.text.masking import safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.edits import revisions
from retrofit_watch.triage.edits.editable_files import EditableFiles
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.store.documents import Edit, EditAuthor


def propose(target: EditTarget, board: Board, sources: EditableFiles) -> Edit:
    """A `UserError` says why there is none."""
    # What a review calls the fix has the same aim, but need not be the same step reworded.
    cards = target.pattern.ruled if target.pattern else []
    fixed = [each for each in reversed(cards) if _is_usable(each)]
    if not fixed:
        raise UserError("No run showed a fix that could be copied into the skill.")
    read = cache(sources.read)
    named = ((each, each.blame.file) for each in fixed if each.blame)
    places = {card: (name, line_in(card, read(name).text)) for card, name in named}
    name, line = next((each for each in places.values() if each[1]), ("", None))
    if line is None:
        raise UserError("The line has changed since those runs.")
    on_it = [each for each in fixed if places[each] == (name, line)]
    lines = read(name).text.split("\n")
    start, end = _statement(lines, line)
    old = "\n".join(lines[start:end])
    [(new, sessions)] = _agreed(old, on_it, board).items()
    texts = {each.blame.text for each in on_it if each.blame}
    failed = {each.session for each in cards if each.blame and each.blame.text in texts}
    gained, lost = _only_in(new, old), _only_in(old, new)
    change = f"Use `{gained}` instead of `{lost}`" if lost else f"Add `{gained}`"
    runs = f"{len(sessions)} of {count(len(failed), 'run')} that failed"
    why = f"{change if gained else f'Drop `{lost}`'}. That passed in {runs}."
    after = "\n".join([*lines[:start], new, *lines[end:]])
    return Edit(EditAuthor.RULES, tuple(revisions.between(read(name), after)), safe_line(why))


def _only_in(text: str, other: str) -> str:
    words = (each.rstrip(".,").strip("`") for each in text.split() if each not in other.split())
    return " ".join(words)


def _is_usable(card: Card) -> bool:
    is_plain = card.is_of_a_command or card.tool == "Read"
    return is_plain and card.blame is not None and card.was_reworded


def _statement(lines: list[str], line: int) -> tuple[int, int]:
    """The blamed line, with those that a backslash joins to it."""
    start = end = line - 1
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
        run = rewording.Workaround(
            card.input,
            card.fix.input,
            session.cwd,
            card.owner.path if card.blame.file == SKILL_FILE else "",  # no other has variables
            (card.session, branch, *card.blame.values),
        )
        try:
            found.setdefault(rewording.reword(step, run), set()).add(card.session)
        except UserError as problem:
            reasons.append(str(problem))
    if len(found) > 1:
        shown = " or ".join(safe_line(each, 90) for each in list(found)[:2])
        raise UserError(f"The runs' fixes disagree: {shown}")
    if not found:
        raise UserError(reasons[0])
    return found
