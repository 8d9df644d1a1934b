"""An edit: why, what to look out for, and each changed line with its changed words marked."""

from textual.content import Content

from retrofit_watch.text.masking import clean, safe_line
from retrofit_watch.text.plurals import count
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


def blocks(proposal: Proposal, with_copies: bool, busy: str, obstacle: str) -> list[Block]:
    author = edit_words.author(proposal.edit)
    head = [
        line(proposal.edit.why, "bold"),
        line(f"{author}. {edit_words.effect(proposal)}", MUTED),
    ]
    if not proposal.barred_by:
        other = " (w for another checkout)" * can_move(proposal)
        head.append(line(f"It changes {edit_words.place(proposal)}{other}.", MUTED))
    warnings = [*edit_words.cautions(proposal), busy, proposal.barred_by]
    head += (line(each, f"bold {WARNING}", "! ") for each in warnings if each)
    if obstacle:
        head.append(line(safe_line(f"It cannot be committed from here: {obstacle}.", 400), MUTED))
    if copies := proposal.copies:
        names = safe_line(", ".join(each.file.name for each in copies), 2000)
        identical = count(len(copies), "identical copy", "identical copies")
        head.append(
            line(f"{'Also changes' if with_copies else 'Leaves alone'} {identical} (o): {names}")
        )
    return [head, *map(_hunk, proposal.hunks)]


def can_move(proposal: Proposal) -> bool:
    """Tell whether it could be made in another checkout. A kit has only the one on `PATH`."""
    skill = proposal.target.skill
    return not (proposal.barred_by or skill.owning_kit or skill.is_known_by_path)


def commit_message(message: str) -> Block:
    lines = (line(clean(each), MUTED, "  ") for each in message.split("\n") if each)
    return [line("The commit's message (m to edit it)", "bold"), *lines]


def _hunk(hunk: Hunk) -> Block:
    block = [line(safe_line(f"{hunk.file}:{hunk.line}", 400), "bold")]
    for before, after in hunk.parts:
        if before == after:
            block += (line(each, MUTED, "  ") for each in before)
            continue
        old, new = "\n".join(before), "\n".join(after)
        block += _signed("- ", highlighted(new, old, ERROR), ERROR) if before else []
        added = highlighted(old, new, SUCCESS) if before else Content.styled(new, SUCCESS)
        block += _signed("+ ", added, SUCCESS) if after else []
    return block


def _signed(sign: str, text: Content, colour: str) -> Block:
    return [Paragraph(each, sign, colour) for each in text.split("\n", allow_blank=True)]
