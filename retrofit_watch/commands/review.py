"""`review`: the user's own `claude` reads sessions for the lessons that no rule can see."""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import ExitStack, closing

from retrofit_watch import UserError
from retrofit_watch.commands import model_consent, options
from retrofit_watch.commands.open_triage import up_to_date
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
    paths = {os.path.realpath(e): e for e in arguments.targets if _is_a_path(e)}.values()
    names = [each for each in arguments.targets if not _is_a_path(each)]
    plan = ReviewPlan()
    with ExitStack() as stack:
        if names or not paths:  # a path never opens the store
            triage = stack.enter_context(up_to_date(options.any_data_dirs(arguments)))
            topics = [topic for name in names for topic in _named(name, triage.board)]
            plan = planning.of(triage, topics, arguments.since, arguments.again)
        plan.jobs += (ReviewJob.of_file(each, plan.recipient) for each in paths)
        if not plan.jobs:
            say(" ".join(["nothing is waiting for a review.", *review_words.skipped(plan)]))
        return _show(plan, arguments.json) if arguments.dry_run else _send(plan, arguments)


def _is_a_path(target: str) -> bool:
    """A bare name is a skill's, even beside a script of that name."""
    is_in_a_folder = os.path.dirname(target) and os.path.isfile(target)
    return target.endswith((".jsonl", ".json")) or bool(is_in_a_folder)


def _named(target: str, board: Board) -> list[RetroTopic]:
    if skills := [each for each in board.runs if skill_list.answers_to(each, target)]:
        return [RetroTopic(skill=each) for each in skills]
    ids = {each.id for each in board.listing.entries if target and each.id.startswith(target)}
    if len(ids) > 1 and target not in ids:
        raise UserError(f"the id {target} fits {len(ids)} entries; give more of it")
    if not ids:
        raise UserError(f"{target} is not a skill that has run, an entry's id, or a path")
    return [RetroTopic(entries=[min(ids)])]


def _show(plan: ReviewPlan, as_json: bool) -> int:
    requests, status = [], 0
    for job, request in zip(plan.jobs, jobs.requests(plan.jobs)):
        if isinstance(request, str):
            say(f"{job.session.id}: {request}")
            status = 1
        elif request:
            requests.append({"session": job.session.id, **vars(request)})
    if as_json:
        print_json(requests)
    for number, each in enumerate(() if as_json else requests):
        if not number:
            print(f"===== The prompt of each request =====\n{each['prompt']}\n")
        print(f"===== Session {each['session']} =====\n{each['digest']}")
    return status


def _send(plan: ReviewPlan, arguments: argparse.Namespace) -> int:
    tally, status = ReviewCounts(0), 0
    if plan.jobs:
        client, budget = ClaudeClient.find(arguments.claude, arguments.model), arguments.budget
        model_consent.confirm(
            review_words.to_be_sent(plan, plan.tokens(), budget, client.model), arguments
        )
        batch = ReviewBatch(plan.jobs, client, budget)
        tally, status = batch.tally, _follow(batch)
    findings = [line_numbers.as_of_today(each) for each in tally.findings]
    if arguments.json:
        print_json(_to_json(tally, findings))
    else:
        print("".join(map(_described, findings)), end="")
    sys.stdout.flush()
    for session, why in tally.failures:
        if why != tally.stopped_by:
            say(f"{session}: {why}")
    if plan.jobs:
        say(review_words.outcome(tally))
    return status or int(bool(tally.failures))


def _follow(batch: ReviewBatch) -> int:
    def show(words: str) -> None:
        if sys.stderr.isatty():
            print(words.ljust(40), end="\r", file=sys.stderr, flush=True)

    with model_consent.ending_signals(lambda: batch.stop("you ended it")) as received:
        show(review_words.progress(batch.tally))
        with closing(batch.run()) as steps:
            for tally in steps:
                show(review_words.progress(tally))
        show("")
    return 128 + received[0] if received else 0


def _to_json(tally: ReviewCounts, findings: list[Card]) -> dict[str, object]:
    return {
        "reviewed": tally.reviewed,
        "failed": len(tally.failures),
        "left": tally.left,
        "dropped": tally.dropped,
        "cost_usd": round(tally.cost, 6),
        "findings": [{"session": e.session, **evidence.card_to_json(e)} for e in findings],
    }


def _described(card: Card) -> str:
    blame = card.blame
    place = f" · {blame.file}" + f":{blame.line}" * bool(blame.line) if blame else ""
    lines = [
        f"{card.skill.name}{place} · {'sure' if card.is_tied else 'not sure'}",
        card.summary,
        card.advice and f"What to change: {card.advice}",
        f"Session {card.session}, line {card.line}" + f": {card.quote}" * bool(card.quote),
    ]
    return "\n  ".join(filter(None, lines)) + "\n\n"
