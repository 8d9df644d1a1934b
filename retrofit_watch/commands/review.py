"""The `review` command has the user's `claude` read sessions for lessons that no rule can see."""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import ExitStack, closing

from retrofit_watch import UserError
from retrofit_watch.commands import model_consent, options
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import print_json, say
from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.runs import line_numbers
from retrofit_watch.runs.card import Card
from retrofit_watch.triage.board import Board
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import evidence, review_words
from retrofit_watch.triage.reviews import jobs
from retrofit_watch.triage.reviews import plan as planning
from retrofit_watch.triage.reviews.batch import ReviewBatch, ReviewCounts
from retrofit_watch.triage.reviews.jobs import ReviewJob
from retrofit_watch.triage.reviews.plan import ReviewPlan
from retrofit_watch.triage.views import skill_list


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `review` to its parser."""
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="a skill's name, an entry's id or a transcript's path (default: all that is waiting)",
    )
    options.add_since(parser, "runs")
    options.add_budget(parser)
    parser.add_argument("--again", action="store_true", help="also what was reviewed before")
    parser.add_argument("--dry-run", action="store_true", help="print what would be sent")
    model_consent.add_options(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    """Review the targets, or with `--dry-run` print the requests, and return the exit status."""
    paths: dict[str, str] = {}  # by real path, so that no file is reviewed twice
    names = []
    for target in arguments.targets:
        if _is_a_path(target):
            paths[os.path.realpath(target)] = target
        else:
            names.append(target)
    plan = ReviewPlan()
    with ExitStack() as stack:
        if names or not paths:  # Reviewing only paths never opens the store.
            triage = stack.enter_context(open_updated_triage(options.optional_data_dirs(arguments)))
            topics = [topic for name in names for topic in _find_topics(name, triage.board)]
            plan = planning.plan_review(triage, topics, arguments.since, arguments.again)
        for path in paths.values():
            plan.jobs.append(ReviewJob.from_file(path, plan.recipient))
        if not plan.jobs:
            say(
                " ".join(["nothing is waiting for a review.", *review_words.describe_skipped(plan)])
            )
        if arguments.dry_run:
            return _print_requests(plan, arguments.json)
        return _send_requests(plan, arguments)


def _is_a_path(target: str) -> bool:
    """Tell whether a target is a file's path rather than a skill's name or an entry's id."""
    if target.endswith((".jsonl", ".json")):
        return True
    # A bare name means a skill, even if the current folder has a script of that name.
    return bool(os.path.dirname(target)) and os.path.isfile(target)


def _find_topics(target: str, board: Board) -> list[RetroTopic]:
    """Return a topic for each skill named `target`, or else for the entry whose id it starts.

    Raise `UserError` if the target fits nothing, or is the start of several ids.
    """
    skills = [skill for skill in board.runs if skill_list.has_name(skill, target)]
    if skills:
        return [RetroTopic(skill=skill) for skill in skills]
    ids = {entry.id for entry in board.listing.entries if target and entry.id.startswith(target)}
    if len(ids) > 1 and target not in ids:
        raise UserError(f"the id {target} fits {len(ids)} entries; give more of it")
    if not ids:
        raise UserError(f"{target} is not a skill that has run, an entry's id, or a path")
    return [RetroTopic(entries=[min(ids)])]


def _print_requests(plan: ReviewPlan, as_json: bool) -> int:
    """Print the requests without sending them. Return 1 if any could not be built, else 0."""
    requests = []
    status = 0
    for job, request in zip(plan.jobs, jobs.build_requests(plan.jobs)):
        if isinstance(request, str):
            say(f"{job.session.id}: {request}")
            status = 1
        elif request:
            requests.append({"session": job.session.id, **vars(request)})
    if as_json:
        print_json(requests)
    elif requests:
        print(f"===== The prompt of each request =====\n{requests[0]['prompt']}\n")
        for fields in requests:
            print(f"===== Session {fields['session']} =====\n{fields['digest']}")
    return status


def _send_requests(plan: ReviewPlan, arguments: argparse.Namespace) -> int:
    """Get the user's consent, run the reviews, print the findings, and return the exit status."""
    tally = ReviewCounts(0)
    signal_status = 0
    if plan.jobs:
        client = ClaudeClient.find(arguments.claude, arguments.model)
        sentences = review_words.describe_plan(
            plan, plan.estimate_tokens(), arguments.budget, client.model
        )
        model_consent.confirm(sentences, arguments)
        batch = ReviewBatch(plan.jobs, client, arguments.budget)
        tally = batch.tally
        signal_status = _run_batch(batch)
    findings = [line_numbers.with_current_line(card) for card in tally.findings]
    if arguments.json:
        print_json(_results_to_json(tally, findings))
    else:
        print("".join(_format_finding(card) for card in findings), end="")
    sys.stdout.flush()
    for session, reason in tally.failures:
        if reason != tally.stopped_by:
            say(f"{session}: {reason}")
    if plan.jobs:
        say(review_words.describe_outcome(tally))
    if signal_status:
        return signal_status
    return 1 if tally.failures else 0


def _run_batch(batch: ReviewBatch) -> int:
    """Run a batch, showing progress. Return 0, or 128 plus the signal that stopped it."""

    def show(words: str) -> None:
        """Overwrite the progress line, if stderr is a terminal."""
        if sys.stderr.isatty():
            print(words.ljust(40), end="\r", file=sys.stderr, flush=True)

    with model_consent.catch_stop_signals(lambda: batch.stop("you ended it")) as received:
        show(review_words.describe_progress(batch.tally))
        with closing(batch.run()) as steps:
            for tally in steps:
                show(review_words.describe_progress(tally))
        show("")
    return 128 + received[0] if received else 0


def _results_to_json(tally: ReviewCounts, findings: list[Card]) -> dict[str, object]:
    """Return the counts and findings of a batch as the object that `--json` prints."""
    return {
        "reviewed": tally.reviewed,
        "failed": len(tally.failures),
        "left": tally.left,
        "dropped": tally.dropped,
        "cost_usd": round(tally.cost, 6),
        "findings": [{"session": card.session, **evidence.card_to_json(card)} for card in findings],
    }


def _format_finding(card: Card) -> str:
    """Format a finding as a paragraph: its skill and place, summary, advice and evidence."""
    heading = card.skill.name
    if card.blame:
        heading += f" · {card.blame.file}"
        if card.blame.line:
            heading += f":{card.blame.line}"
    heading += " · sure" if card.is_tied else " · not sure"
    lines = [heading]
    if card.summary:
        lines.append(card.summary)
    if card.advice:
        lines.append(f"What to change: {card.advice}")
    citation = f"Session {card.session}, line {card.line}"
    if card.quote:
        citation += f": {card.quote}"
    lines.append(citation)
    return "\n  ".join(lines) + "\n\n"
