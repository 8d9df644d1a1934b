"""Shows what a repeated request uncovered: what the agent then admitted, and what it did."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from retrofit_watch.runs import answers
from retrofit_watch.runs.answers import Answer
from retrofit_watch.runs.card import Reason
from retrofit_watch.system.pausing import Pause, never_pause
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.triage.patterns.pattern import Pattern

MAX_EXAMPLES = 5
MAX_SESSIONS_READ = 10

_MARKUP = re.compile(r"\*\*|^[ \t]*(?:#+ |[-|: ]+$|```.*)|^\| | \|$", re.MULTILINE)


def read_answers(
    pattern: Pattern, pause: Pause = never_pause, may_quote: Callable[[str], bool] = bool
) -> list[Answer]:
    """Read a request's latest answers from the transcripts, those that led to changes first.

    `may_quote` tells whether the session with a given id may be read for this.
    """
    if pattern.example.reason is not Reason.FOLLOW_UP:
        return []
    found: list[Answer] = []
    requests = [cards[0] for cards in pattern.sessions if may_quote(cards[0].session)]
    for request in sorted(requests, key=lambda card: -card.at)[:MAX_SESSIONS_READ]:
        with suppress(OSError):  # the transcript has expired
            if answer := answers.read(request.file, request.line, pause):
                found.append(answer)
    return sorted(found, key=lambda answer: not answer.files)


def describe_yield(answers: Sequence[Answer]) -> str:
    """Say how often the request led to a change of some file; empty if it never did."""
    changed = sum(bool(answer.files) for answer in answers)
    return f"Files were then changed in {changed} of the last {len(answers)}." if changed else ""


def flatten_reply(answer: Answer) -> str:
    """Return a reply as one line, without its Markdown."""
    return " ".join(_MARKUP.sub("", answer.reply).split())


def describe_work(answer: Answer) -> str:
    """Say what the agent did about a request; empty if it changed nothing."""
    if answer.files:
        start = f'After "{answer.go_ahead}", it' if answer.go_ahead else "It"
        return f"{start} changed {', '.join(answer.files)}."
    return f"It ran {', '.join(answer.commands)}." if answer.commands else ""


def render(answers: Sequence[Answer]) -> Iterator[str]:
    """Yield the Markdown blocks that quote the first few answers."""
    if summary := describe_yield(answers):
        yield summary
    for answer in answers[:MAX_EXAMPLES]:
        yield "In one session, the agent answered:"
        yield fenced(answer.reply)
        if work := describe_work(answer):
            yield code(work, 1000)
