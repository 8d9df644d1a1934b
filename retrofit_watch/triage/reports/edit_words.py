"""An edit in words: the same on screen, on the command line and in a commit."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable

from retrofit_watch.model.request import ModelRequest
from retrofit_watch.skills.source import KIT_FINDINGS
from retrofit_watch.system import git, paths
from retrofit_watch.text.masking import safe_line, shortened
from retrofit_watch.text.plurals import count
from retrofit_watch.triage import running_sessions
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.edits.proposal import Proposal
from retrofit_watch.triage.edits.targets import EditTarget
from retrofit_watch.triage.reports import status_words
from retrofit_watch.triage.store.documents import Edit, EditAuthor

MAX_SUBJECT = 72
QUOTED_WORDS = 4  # so many in a row are a quote

_QUOTE = re.compile(r"""`[^`]+`|"[^"]+"|“[^”]+”|(?<!\w)'[^']+'(?!\w)""")
_AUTHORS = {
    EditAuthor.RULES: "From the runs' own fix",
    EditAuthor.MODEL: "Drafted by a model",
    EditAuthor.USER: "As you edited it",
}


def author(edit: Edit) -> str:
    return "Written with no model" if edit.is_a_plain_item else _AUTHORS[edit.author]


def to_be_sent(target: EditTarget, request: ModelRequest, recipient: str) -> str:
    of_the_skill = f"the files of {target.skill.name}"
    files = f"the kit's {KIT_FINDINGS}" if target.is_for_a_finding else of_the_skill
    return (
        f"This sends {files} and this lesson's examples to {recipient}, through your own claude: "
        f"one request of about {round(request.tokens, -2):,} tokens, with secrets masked."
    )


def effect(proposal: Proposal) -> str:
    if proposal.edit.is_a_finding:
        return "It only adds lines."
    growth, passed = proposal.growth, proposal.passed
    size = f"gets {count(abs(growth), 'word')} {'longer' if growth > 0 else 'shorter'}"
    runs = count(passed, "run") if passed else "No run"
    length = size if growth else "keeps its length"
    return f"The skill {length}. {runs} passed the lines that change."


def place(proposal: Proposal) -> str:
    """The user may have several clones and worktrees."""
    file = proposal.revisions[0].file.path
    repo = git.root(file)
    branch = f", on {proposal.branch or 'no branch'}" if repo else ""
    return safe_line(paths.abbreviate(repo or file) + branch, 400)


def running_phases(proposal: Proposal, board: Board, now: float) -> str:
    """Warn that a phase is running, if the edit goes to its kit's checkout."""
    kit = proposal.target.skill.owning_kit
    folders = running_sessions.phases_of(kit, board, now) if kit and not proposal.barred_by else []
    places = safe_line(", ".join(paths.checkout_name(each) or "a repo" for each in folders), 200)
    return places and (
        f"A phase of {kit} seems to be running in {places}. "
        "A write in the kit's checkout can stop it."
    )


def cautions(proposal: Proposal) -> list[str]:
    found = [f"It adds a URL that is in no example: {each}" for each in proposal.new_urls]
    found += (f"It adds `{each}`." for each in proposal.risky_words)
    if proposal.not_kept_for:
        found.append(f"This draft could not be stored, so copy it now: {proposal.not_kept_for}")
    return [safe_line(each, 300) for each in found]


def commit_message(proposal: Proposal, is_conventional: bool, scrub: Callable[[str], str]) -> str:
    """Give the reason and the counts. A commit is published, so it quotes no session's output."""
    target, why = proposal.target, scrub(_without_output(proposal))
    lead = f"fix({target.skill.name}): " if is_conventional else f"Mend {target.skill.name}: "
    if proposal.edit.is_a_finding:
        lead = "docs(todo): " if is_conventional else "TODO: "
    first, *more = re.split(r"(?<=\.) (?=[^a-z])", why)
    subject = lead + re.sub(r"^[A-Z](?=[a-z]*\b)", lambda e: e[0].lower(), first.rstrip("."))
    short = textwrap.shorten(subject, MAX_SUBJECT, placeholder="…")
    paragraphs = [why if short != subject else " ".join(more)]
    if target.pattern:
        paragraphs.append(f"Before this, {status_words.so_far(target.pattern)}.")
    wrap = textwrap.TextWrapper(MAX_SUBJECT, break_long_words=False, break_on_hyphens=False).fill
    return "\n\n".join([short, *map(wrap, filter(None, paragraphs))])


def _without_output(proposal: Proposal) -> str:
    """Give the reason without what it quotes of an output, unless the skill says that too."""
    edit, cards = proposal.edit, proposal.target.pattern.cards if proposal.target.pattern else []
    outputs = {" ".join(each.text.split()) for each in cards if each.tool}
    own = "" if edit.is_a_finding else " ".join(e.old + e.new for e in edit.replacements)

    def unless_foreign(quote: re.Match[str]) -> str:
        return quote[0] if all(each in own for each in quote[0][1:-1].split()) else "…"

    words = _QUOTE.sub(unless_foreign, shortened(edit.why)).split()
    size, quoted = min(QUOTED_WORDS, len(words)), set[int]()
    for start in range(len(words) - size + 1):
        run = " ".join(words[start : start + size]).strip("`'\".,()")
        if run not in own and any(run in each for each in outputs):
            quoted.update(range(start, start + size))
    kept = ("…" if n in quoted else word for n, word in enumerate(words))
    why = re.sub(r"…(?: …)+", "…", " ".join(kept))
    return why if why.strip("…") else "Deal with a step that failed."
