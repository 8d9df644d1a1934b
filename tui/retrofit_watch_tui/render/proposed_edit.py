"""Lays out a proposed edit: its reason, its warnings, and its changed lines and words."""

from textual.content import Content

from retrofit_watch.text.masking import clean, safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.edits.line_edits import LineEdit
from retrofit_watch.triage.edits.proposal import Hunk, Proposal
from retrofit_watch.triage.reports import edit_words
from retrofit_watch_tui.render.text import (
    ERROR,
    MUTED,
    SUCCESS,
    WARNING,
    Block,
    Paragraph,
    highlighted,
    line,
)

MAX_COPIES_ON_TOP = 2


def blocks(proposal: Proposal, with_copies: bool, busy: str, obstacle: str) -> list[Block]:
    """Lay out a block that explains the proposal, and then a block for each hunk.

    `busy` warns of running sessions, and `obstacle` says why the edit cannot be committed.
    """
    author = edit_words.describe_author(proposal.edit)
    head = [
        line(proposal.edit.why, "bold"),
        line(f"{author}. {edit_words.describe_effect(proposal)}", MUTED),
    ]
    if not proposal.barred_by:
        other = " (w for another checkout)" if can_move(proposal) else ""
        head.append(line(f"It changes {edit_words.describe_checkout(proposal)}{other}.", MUTED))
    warnings = [*edit_words.list_cautions(proposal), busy, proposal.barred_by]
    head += [line(warning, f"bold {WARNING}", "! ") for warning in warnings if warning]
    if obstacle:
        head.append(line(safe_line(f"It cannot be committed from here: {obstacle}.", 400), MUTED))
    if copies := proposal.copies:
        names = _name_copies(proposal) if len(copies) <= MAX_COPIES_ON_TOP else "see the end"
        identical = count(len(copies), "identical copy", "identical copies")
        head.append(
            line(f"{'Also changes' if with_copies else 'Leaves alone'} {identical} (o): {names}")
        )
    head += map(line, edit_words.describe_other_lines(proposal, with_copies))
    if proposal.line_edits and with_copies:
        head.append(line("n goes to the next of those below, and space leaves it out.", MUTED))
    return [head, *map(_hunk_block, proposal.hunks)]


def copies_blocks(proposal: Proposal) -> list[Block]:
    """List the identical copies, if there are too many to name above the diff."""
    if len(proposal.copies) <= MAX_COPIES_ON_TOP:
        return []
    return [[line("The identical copies", "bold"), line(_name_copies(proposal), MUTED, "  ")]]


def _name_copies(proposal: Proposal) -> str:
    return safe_line(", ".join(copy.file.name for copy in proposal.copies), 10_000)


def other_line_block(edit: LineEdit, is_left_out: bool) -> Block:
    """Lay out the same change in another line, or only that line if it is left as it is."""
    place = safe_line(edit.line.place, 400)
    old, new = (clean(text).strip() for text in (edit.splice.old, edit.splice.new))
    if is_left_out:
        return [line(f"[ ] {place}, left as it is", MUTED), line(old, MUTED, "  ")]
    block = [
        line(f"[x] {place}", "bold"),
        Paragraph(highlighted(new, old, ERROR), "- ", ERROR),
        Paragraph(highlighted(old, new, SUCCESS), "+ ", SUCCESS),
    ]
    if edit.missing:
        block.append(line(safe_line(f"{edit.missing} does not exist either."), WARNING, "! "))
    return block


def can_move(proposal: Proposal) -> bool:
    """Tell whether the edit could go in another checkout. A kit has only the one on `PATH`."""
    skill = proposal.target.skill
    return not (proposal.barred_by or skill.owning_kit or skill.is_known_by_path)


def commit_message(message: str) -> Block:
    """Lay out the commit's message under a heading."""
    lines = (line(clean(text), MUTED, "  ") for text in message.split("\n") if text)
    return [line("The commit's message (m to edit it)", "bold"), *lines]


def _hunk_block(hunk: Hunk) -> Block:
    """Lay out a hunk: its place, and its unchanged, removed and added lines."""
    block = [line(safe_line(f"{hunk.file}:{hunk.line}", 400), "bold")]
    for before, after in hunk.parts:
        if before == after:
            block += (line(text, MUTED, "  ") for text in before)
            continue
        old = "\n".join(before)
        new = "\n".join(after)
        if before:
            block += _signed_lines("- ", highlighted(new, old, ERROR), ERROR)
        if after:
            added = highlighted(old, new, SUCCESS) if before else Content.styled(new, SUCCESS)
            block += _signed_lines("+ ", added, SUCCESS)
    return block


def _signed_lines(sign: str, text: Content, colour: str) -> Block:
    """Split the text into lines, and put the coloured sign before each."""
    return [Paragraph(part, sign, colour) for part in text.split("\n", allow_blank=True)]
