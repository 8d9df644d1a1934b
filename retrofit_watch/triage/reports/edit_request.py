"""What a model is given to draft an edit: the lesson, what was tried, and the skill's files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from retrofit_watch import UserError
from retrofit_watch.model.provider import Recipient
from retrofit_watch.model.request import TEXT, ModelRequest, list_of, object_of
from retrofit_watch.runs.card import Card
from retrofit_watch.skills import prompts
from retrofit_watch.system import paths
from retrofit_watch.text import shell_words, withholding
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import clean, hide, mask, safe_line
from retrofit_watch.text.secrets import by_call
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.edits.editable_files import EditableFiles
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.reports import evidence, status_words
from retrofit_watch.triage.store.documents import Edit, EditState

MAX_EXAMPLES = 3
MAX_FILE_BYTES = 160_000  # of all the files together
MAX_OTHER_BYTES = 40_000  # of those that nothing in the lesson points to

SCHEMA = object_of(edits=list_of(object_of(file=TEXT, old=TEXT, new=TEXT)), why=TEXT)
_FATES = {
    EditState.REJECTED: "rejected",
    EditState.UNDONE: "applied, and then undone",
    EditState.APPLIED: "applied",
    EditState.PROPOSED: "never applied, and no longer fits the files",
}


def fit_for(recipient: Recipient, target: EditTarget, board: Board) -> EditTarget:
    """Leave out the cards of sessions that were made with another provider."""
    if target.pattern is None:
        return target
    pattern = target.pattern
    others = {e.session: recipient.others_in(board.sessions[e.session]) for e in pattern.cards}
    cards = [each for each in pattern.cards if not others[each.session]]
    if not cards:
        made_with = ", ".join(sorted(set().union(*others.values())))
        raise UserError(
            f"Its sessions were made with {made_with}, so none goes to {recipient.name}."
        )
    fit = replace(pattern, cards=cards, returns=[e for e in pattern.returns if e in cards])
    return replace(target, pattern=fit, summary=fit.lead.summary)


def examples_of(target: EditTarget) -> list[Card]:
    """The best, and first a time that it came back."""
    pattern = target.pattern
    if pattern is None:
        return []
    cards = dict.fromkeys([pattern.example, *(each[0] for each in pattern.sessions)])
    return list(map(pattern.told, cards))[:MAX_EXAMPLES]


def build(
    target: EditTarget,
    examples: Sequence[Card],
    sources: EditableFiles,
    earlier: Sequence[Edit],
    remark: str,
    plain_item: str = "",
) -> ModelRequest:
    """Build the request. For a finding, `plain_item` is the one that needs no model."""
    blocks = [f"# The lesson, for the skill {code(target.skill.name)}", code(target.summary, 1500)]
    if target.pattern:
        blocks.append(f"{status_words.status(target.pattern)}.")
    for number, card in enumerate(examples, 1):
        blocks += [f"## Example {number}", *evidence.body(card)]
    if target.is_for_a_finding:
        blocks += ["## The facts, as a plain item", fenced(plain_item)]
    whys = {each.edit.why for each in target.said if each.edit}
    said = [*(each.words for each in lessons.learned(target.said)), remark]
    if notes := [code(each, 4000) for each in said if each and each not in whys]:
        blocks += ["# The author's notes and lessons", *notes]
    if earlier:
        blocks += ["# Earlier edits", *(e for edit in earlier for e in _earlier(edit, target))]
    blocks += _files("\n".join(blocks), examples, sources)
    text = hide("\n\n".join(blocks), sources.secrets)
    return ModelRequest(
        prompts.read(prompts.FINDING if target.is_for_a_finding else prompts.MEND),
        text + "\n",
        SCHEMA,
    )


def _earlier(edit: Edit, target: EditTarget) -> Iterator[str]:
    cards = target.pattern.originals if target.pattern else ()
    is_back = edit.fate is EditState.APPLIED and any(each.at > edit.applied_at for each in cards)
    is_back &= not (target.pattern and target.pattern.old_copies and not target.pattern.returns)
    fate = "applied, and the trouble came back" if is_back else _FATES.get(edit.fate, "rejected")
    yield f"## One that was {fate}" if edit.replacements else "## A time that none was proposed"
    yield f"Its reason: {code(edit.why, 1000)}"
    for each in edit.replacements:
        if each.old:
            yield from (f"In {code(each.file)}, for:", fenced(each.old))
        yield from ("it put:", fenced(each.new))
    if edit.remark:
        yield f"The author's remark on it: {code(edit.remark, 4000)}"


def _files(lesson: str, examples: Sequence[Card], sources: EditableFiles) -> Iterator[str]:
    """Give the blamed ones, then those that the lesson names, then what else there is room for.

    A file that git does not track is left out, unless a run read it or ran it.
    """
    blamed = (each.blame.file for each in examples if each.blame)
    first = [*blamed, sources.entry]
    calls = (each.input for each in examples if each.is_of_a_command)
    programs = " ".join(each.program for call in calls for each in shell_words.commands(call))
    may_go = {*first, *sources.tracked, *sources.loaded}
    names = [each for each in sources.names if each in may_go or _is_named(each, programs)]
    named = [each for each in names if _is_named(each, lesson)]
    wanted = [each for each in dict.fromkeys(first + named) if each in names]
    room, spare, left_out = MAX_FILE_BYTES, MAX_OTHER_BYTES, []
    yield "# The files"
    for name in dict.fromkeys(wanted + names):
        is_wanted, text = name in wanted, None
        # A hidden file, such as `.env`, is sent only where the lesson is about it.
        if is_wanted or (spare > 0 and not paths.base_name(name).startswith(".")):
            with suppress(UserError):
                text = sources.read(name).text
        size = len((text or "").encode("utf-8", "replace"))
        if text is None or "\0" in text or size > (room if is_wanted else min(room, spare)):
            left_out.append(name)
        else:
            room, spare = room - size, spare - size * (not is_wanted)
            if by_call.deals_in_secrets(name, is_a_command=False):
                text, _ = withholding.withheld(text, "")
            yield from (f"## {code(name)}", fenced(mask(clean(text)).removesuffix("\n")))
    if not wanted or wanted[0] in left_out:
        sources.read(first[-1])  # which says why, if it cannot be read
        limit = f"is missing, or over the {MAX_FILE_BYTES // 1000} KB that can be sent"
        raise UserError(f"{safe_line(first[0] if first[0] in names else first[-1])} {limit}.")
    if left_out:
        yield f"Not shown: {', '.join(map(code, left_out[:50]))}."


def _is_named(name: str, text: str) -> bool:
    """As a whole: `os.environ` does not name `.env`."""
    file = paths.base_name(name)
    return file in text and bool(re.search(rf"(?<![\w.-]){re.escape(file)}(?!\.?[\w-])", text))
