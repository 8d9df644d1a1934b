"""Builds the request to draft an edit, from the lesson, earlier edits and the skill's files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.request import TEXT, ModelRequest, array_schema, object_schema
from retrofit_watch.runs.card import Card
from retrofit_watch.skills import model_prompts
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words, withholding
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import clean, hide, mask, safe_line
from retrofit_watch.text.secrets import by_call
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.edits.editable_files import EditableFiles
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.reports import (
    evidence,
    ignored_path,
    status_words,
    what_requests_uncovered,
)
from retrofit_watch.triage.store.documents import Edit, EditState

MAX_EXAMPLES = 3
MAX_FILE_BYTES = 160_000  # the limit for all the files together
MAX_OTHER_BYTES = 40_000  # the limit for the files that nothing in the lesson points to

SCHEMA = object_schema(edits=array_schema(object_schema(file=TEXT, old=TEXT, new=TEXT)), why=TEXT)
_FATES = {
    EditState.REJECTED: "rejected",
    EditState.UNDONE: "applied, and then undone",
    EditState.APPLIED: "applied",
    EditState.PROPOSED: "never applied, and no longer fits the files",
}


def restrict_to_recipient(recipient: Recipient, target: EditTarget, board: Board) -> EditTarget:
    """Return the target without the cards of sessions that were made with another provider."""
    if target.pattern is None:
        return target
    pattern = target.pattern
    other_providers = {
        card.session: recipient.find_other_providers(board.sessions[card.session])
        for card in pattern.cards
    }
    cards = [card for card in pattern.cards if not other_providers[card.session]]
    if not cards:
        made_with = ", ".join(sorted(set().union(*other_providers.values())))
        raise UserError(
            f"Its sessions were made with {made_with}, so none goes to {recipient.name}."
        )
    returns = [card for card in pattern.returns if card in cards]
    sendable = replace(pattern, cards=cards, returns=returns)
    return replace(target, pattern=sendable, summary=sendable.display_card.summary)


def choose_examples(target: EditTarget) -> list[Card]:
    """Choose the best example cards of the target's pattern, with its latest relapse first."""
    pattern = target.pattern
    if pattern is None:
        return []
    candidates = [pattern.example] + [cards[0] for cards in pattern.sessions]
    return [pattern.merge_for_display(card) for card in dict.fromkeys(candidates)][:MAX_EXAMPLES]


def build(
    target: EditTarget,
    examples: Sequence[Card],
    sources: EditableFiles,
    earlier: Sequence[Edit],
    remark: str,
    plain_item: str = "",
) -> ModelRequest:
    """Build the request that asks a model to draft an edit, or a finding for a kit.

    For a finding, `plain_item` is the `TODO.md` item as it is written with no model.
    """
    blocks = [f"# The lesson, for the skill {code(target.skill.name)}", code(target.summary, 1500)]
    if target.pattern:
        blocks.append(f"{status_words.describe_status(target.pattern)}.")
    if ignored := ignored_path.explain(target.pattern, sources.location):
        blocks.append(ignored)
    for number, card in enumerate(examples, 1):
        blocks.append(f"## Example {number}")
        blocks += evidence.render_card(card)
    if target.pattern and (answers := what_requests_uncovered.read_answers(target.pattern)):
        blocks += ["## What that request uncovered", *what_requests_uncovered.render(answers)]
    if target.is_for_a_finding:
        blocks += ["## The facts, as a plain item", fenced(plain_item)]
    edit_reasons = {decision.edit.why for decision in target.said if decision.edit}
    notes = [lesson.words for lesson in lessons.list_accepted(target.said)] + [remark]
    notes = [note for note in notes if note and note not in edit_reasons]
    if notes:
        blocks.append("# The author's notes and lessons")
        blocks += [code(note, 4000) for note in notes]
    if earlier:
        blocks.append("# Earlier edits")
        for edit in earlier:
            blocks += _describe_earlier_edit(edit, target)
    blocks += _quote_files("\n".join(blocks), examples, sources)
    text = hide("\n\n".join(blocks), sources.secrets)
    prompt = model_prompts.read(
        model_prompts.FINDING if target.is_for_a_finding else model_prompts.MEND
    )
    if target.skill.is_instructions:
        prompt += "\n\n" + model_prompts.read(model_prompts.INSTRUCTIONS)
    return ModelRequest(prompt, text + "\n", SCHEMA)


def _describe_earlier_edit(edit: Edit, target: EditTarget) -> Iterator[str]:
    """Yield the Markdown blocks that say what an earlier edit changed, and what became of it."""
    if not edit.replacements:
        yield "## A time that none was proposed"
    elif _came_back_after(edit, target):
        yield "## One that was applied, and the trouble came back"
    else:
        yield f"## One that was {_FATES.get(edit.fate, 'rejected')}"
    yield f"Its reason: {code(edit.why, 1000)}"
    for replacement in edit.replacements:
        if replacement.old:
            yield f"In {code(replacement.file)}, for:"
            yield fenced(replacement.old)
        yield "it put:"
        yield fenced(replacement.new)
    if edit.remark:
        yield f"The author's remark on it: {code(edit.remark, 4000)}"


def _came_back_after(edit: Edit, target: EditTarget) -> bool:
    """Tell whether the pattern recurred after an edit was applied, other than in old copies."""
    pattern = target.pattern
    if not pattern or edit.fate is not EditState.APPLIED:
        return False
    if pattern.old_copies and not pattern.returns:
        return False
    return any(card.at > edit.applied_at for card in pattern.originals)


def _quote_files(lesson: str, examples: Sequence[Card], sources: EditableFiles) -> Iterator[str]:
    """Yield the skill's files as masked Markdown blocks, as far as there is room.

    The blamed files and the entry file come first, then the files that the lesson names, then the
    rest. Raise `UserError` if the first of them cannot be sent.
    """
    essential = [card.blame.file for card in examples if card.blame] + [sources.entry]
    names = _list_sendable_files(essential, examples, sources)
    mentioned = [name for name in names if _is_mentioned(name, lesson)]
    wanted = [name for name in dict.fromkeys(essential + mentioned) if name in names]
    room = MAX_FILE_BYTES
    room_for_others = MAX_OTHER_BYTES
    left_out = []
    yield "# The files"
    for name in dict.fromkeys(wanted + names):
        is_wanted = name in wanted
        text = None
        # A hidden file, such as `.env`, is sent only where the lesson is about it.
        if is_wanted or (room_for_others > 0 and not paths.base_name(name).startswith(".")):
            with suppress(UserError):
                text = sources.read(name).text
        size = len((text or "").encode("utf-8", "replace"))
        max_size = room if is_wanted else min(room, room_for_others)
        if text is None or "\0" in text or size > max_size:
            left_out.append(name)
            continue
        room -= size
        if not is_wanted:
            room_for_others -= size
        if by_call.deals_in_secrets(name, is_a_command=False):
            text, _ = withholding.withhold_output(text, "")
        yield f"## {code(name)}"
        yield fenced(mask(clean(text)).removesuffix("\n"))
    if not wanted or wanted[0] in left_out:
        sources.read(sources.entry)  # If the entry file is unreadable, this raises the reason.
        culprit = essential[0] if essential[0] in names else sources.entry
        limit = f"is missing, or over the {MAX_FILE_BYTES // 1000} KB that can be sent"
        raise UserError(f"{safe_line(culprit)} {limit}.")
    if left_out:
        yield f"Not shown: {', '.join(map(code, left_out[:50]))}."


def _list_sendable_files(
    essential: list[str], examples: Sequence[Card], sources: EditableFiles
) -> list[str]:
    """List the skill's files that are essential, tracked by git, or read or run by a run."""
    commands = []
    for card in examples:
        if card.is_of_a_command:
            commands += shell_words.commands(card.input)
    programs = " ".join(command.program for command in commands)
    allowed = {*essential, *sources.tracked, *sources.loaded}
    return [name for name in sources.names if name in allowed or _is_mentioned(name, programs)]


def _is_mentioned(name: str, text: str) -> bool:
    """Tell whether a text has a file's base name as a whole word: `os.environ` lacks `.env`."""
    file = paths.base_name(name)
    return file in text and bool(re.search(rf"(?<![\w.-]){re.escape(file)}(?!\.?[\w-])", text))
