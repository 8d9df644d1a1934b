"""Describes an edit, in the same words on screen, on the command line and in a commit."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Sequence

from retrofit_watch.model.request import ModelRequest
from retrofit_watch.runs.card import Reason
from retrofit_watch.skills.source import KIT_FINDINGS
from retrofit_watch.system import paths
from retrofit_watch.text.masking import safe_line, shorten_ids
from retrofit_watch.text.plurals import count
from retrofit_watch.triage import running_sessions
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.edits import commit_checks
from retrofit_watch.triage.edits.other_lines import OtherLine
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.reports import ignored_path, status_words
from retrofit_watch.triage.store.documents import Edit, EditAuthor

MAX_SUBJECT = 72
QUOTED_WORDS = 4  # this many words in a row from an output count as a quote

_QUOTE = re.compile(r"""`[^`]+`|"[^"]+"|“[^”]+”|(?<!\w)'[^']+'(?!\w)""")
_CLAUSE_END = re.compile(r", | instead of | because ")
_AUTHORS = {
    EditAuthor.RULES: "Written with no model",
    EditAuthor.MODEL: "Drafted by a model",
    EditAuthor.USER: "As you edited it",
}


def describe_author(edit: Edit) -> str:
    """Say who wrote an edit, such as "Drafted by a model"."""
    return _AUTHORS[edit.author]


def describe_request(target: EditTarget, request: ModelRequest, recipient: str) -> str:
    """Say what a request to draft an edit will send, and to whom."""
    if target.is_for_a_finding:
        files = f"the kit's {KIT_FINDINGS}"
    else:
        files = f"the files of {target.skill.name}"
    examples = "this lesson's examples"
    if target.pattern and target.pattern.example.reason is Reason.FOLLOW_UP:
        examples += ", with Claude's answers in them,"
    return (
        f"This sends {files} and {examples} to {recipient}, through your own claude: "
        f"one request of about {round(request.tokens, -2):,} tokens, with secrets masked."
    )


def describe_effect(proposal: Proposal) -> str:
    """Say how an edit changes the skill's length, and how many runs passed the changed lines."""
    if proposal.edit.is_a_finding:
        return "It only adds lines."
    growth = proposal.words_added
    if growth:
        length = f"gets {count(abs(growth), 'word')} {'longer' if growth > 0 else 'shorter'}"
    else:
        length = "keeps its length"
    passed = proposal.sessions_that_passed
    runs = count(passed, "run") if passed else "No run"
    if proposal.target.skill.is_instructions:
        return f"What every session loads {length}. {runs} passed the lines that change."
    return f"The skill {length}. {runs} passed the lines that change."


def describe_other_lines(proposal: Proposal, with_copies: bool) -> list[str]:
    """Say which other lines have the same words, and what becomes of them."""
    sentences = []
    offered = [edit.line for edit in proposal.line_edits]
    chosen = [line for line in offered if with_copies and line.place not in proposal.left_out]
    if chosen:
        sentences.append(f"It also changes {name_lines(chosen, 'other line')}.")
    if left := [line for line in offered if line not in chosen]:
        sentences.append(f"It leaves the same words in {name_lines(left)}.")
    if barred := proposal.barred_lines:
        places = name_lines([edit.line for edit in barred], "more line")
        sentences.append(
            f"Change {places} yourself: no edit touches frontmatter, secrets or what runs on load."
        )
    return sentences


def name_lines(lines: Sequence[OtherLine], noun: str = "line") -> str:
    """Count and name some lines, as in "3 lines (exec:30, 31; verify:222)"."""
    return f"{count(len(lines), noun)} ({list_places(lines)})"


def list_places(lines: Sequence[OtherLine]) -> str:
    """Name some lines by file, as in "exec:30, 31; verify:222"."""
    by_file: dict[str, list[OtherLine]] = {}
    for line in lines:
        by_file.setdefault(line.name, []).append(line)
    return "; ".join(
        f"{of_file[0].label}:{', '.join(str(line.number) for line in of_file)}"
        for of_file in by_file.values()
    )


def describe_checkout(proposal: Proposal) -> str:
    """Name the checkout and branch that an edit goes to, since the user may have several."""
    file = proposal.revisions[0].file.path
    repo = commit_checks.repo_of(file)
    branch = f", on {proposal.branch or 'no branch'}" if repo else ""
    return safe_line(paths.abbreviate(repo or file) + branch, 400)


def warn_of_running_phases(proposal: Proposal, board: Board, now: float) -> str:
    """Return a warning if the edit goes to a kit that has a phase running, or else ""."""
    kit = proposal.target.skill.owning_kit
    if not kit or proposal.barred_by:
        return ""
    folders = running_sessions.list_running_phase_folders(kit, board, now)
    names = [paths.checkout_name(folder) or "a repo" for folder in folders]
    places = safe_line(", ".join(names), 200)
    if not places:
        return ""
    return (
        f"A phase of {kit} seems to be running in {places}. "
        "A write in the kit's checkout can stop it."
    )


def list_cautions(proposal: Proposal) -> list[str]:
    """List the warnings about an edit, such as new URLs and risky words."""
    warnings = [f"It adds a URL that is in no example: {url}" for url in proposal.new_urls]
    warnings += [f"It adds `{word}`." for word in proposal.risky_words]
    if ignored := ignored_path.explain(proposal.target.pattern, proposal.history.location):
        warnings.append(f"{ignored} It may be right where the skill usually runs.")
    if proposal.not_kept_for:
        warnings.append(f"This draft could not be stored, so copy it now: {proposal.not_kept_for}")
    return [safe_line(warning, 300) for warning in warnings]


def commit_message(proposal: Proposal, is_conventional: bool, scrub: Callable[[str], str]) -> str:
    """Write a commit message from an edit's reason and its pattern's counts.

    A commit is published, so the message quotes no session's output.
    """
    target = proposal.target
    reason = scrub(_remove_output_from_reason(proposal))
    if proposal.edit.is_a_finding:
        prefix = "docs(todo): " if is_conventional else "TODO: "
    elif target.skill.is_instructions:
        prefix = "docs: " if is_conventional else f"{target.skill.name}: "
    else:
        prefix = f"fix({target.skill.name}): " if is_conventional else f"Mend {target.skill.name}: "
    first_sentence, *other_sentences = re.split(r"(?<=\.) (?=[^a-z])", reason)
    # The first word loses its capital, unless it has other capitals, as an acronym does.
    summary = re.sub(r"^[A-Z](?=[a-z]*\b)", lambda match: match[0].lower(), first_sentence)
    full_subject = prefix + summary.rstrip(".")
    subject = _shorten_subject(full_subject)
    paragraphs = [" ".join(other_sentences) if subject == full_subject else reason]
    if target.pattern:
        paragraphs.append(f"Before this, {status_words.describe_extent_so_far(target.pattern)}.")
    wrapper = textwrap.TextWrapper(MAX_SUBJECT, break_long_words=False, break_on_hyphens=False)
    body = [wrapper.fill(paragraph) for paragraph in paragraphs if paragraph]
    return "\n\n".join([subject, *body])


def _shorten_subject(subject: str) -> str:
    """Cut a long subject at the end of a clause if that leaves enough of it, or else at a word."""
    if len(subject) > MAX_SUBJECT:
        ends = [found.start() for found in _CLAUSE_END.finditer(subject, 0, MAX_SUBJECT + 2)]
        if ends and ends[-1] >= MAX_SUBJECT // 2 and subject[: ends[-1]].count("`") % 2 == 0:
            return subject[: ends[-1]]
    return textwrap.shorten(subject, MAX_SUBJECT, placeholder="…")


def _remove_output_from_reason(proposal: Proposal) -> str:
    """Return an edit's reason with "…" for quoted output, unless the skill has those words too."""
    edit = proposal.edit
    cards = proposal.target.pattern.cards if proposal.target.pattern else []
    outputs = {" ".join(card.text.split()) for card in cards if card.tool}
    skill_text = ""
    if not edit.is_a_finding:
        skill_text = " ".join(change.old + change.new for change in edit.replacements)

    def elide_unless_in_skill(quote: re.Match[str]) -> str:
        quoted_words = quote[0][1:-1].split()
        return quote[0] if all(word in skill_text for word in quoted_words) else "…"

    words = _QUOTE.sub(elide_unless_in_skill, shorten_ids(edit.why)).split()
    # Output can also be quoted with no quotation marks, so each short phrase is looked up.
    phrase_length = min(QUOTED_WORDS, len(words))
    quoted_indexes: set[int] = set()
    for start in range(len(words) - phrase_length + 1):
        phrase = " ".join(words[start : start + phrase_length]).strip("`'\".,()")
        if phrase not in skill_text and any(phrase in output for output in outputs):
            quoted_indexes.update(range(start, start + phrase_length))
    for index in quoted_indexes:
        words[index] = "…"
    reason = re.sub(r"…(?: …)+", "…", " ".join(words))
    return reason if reason.strip("…") else "Deal with a step that failed."
