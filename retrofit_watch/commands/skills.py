"""`skills`: every skill that ran. Most times nothing is new, and the service is never imported."""

from __future__ import annotations

import argparse

from retrofit_watch.commands import options
from retrofit_watch.commands.output import local_time, print_json, print_table
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text import amounts
from retrofit_watch.triage.views.cached_skill_list import ORDERS, CachedSkillList

HEADINGS = (
    "SKILL",
    "WATCHED",
    "RUNS",
    "FAILING",
    "TOKENS/RUN",
    "TIME/RUN",
    "LAST RUN",
    "STATUS",
    "SOURCE",
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a skill's name, or its source")
    parser.add_argument("--order", choices=ORDERS, default="need", help="(default: need)")
    parser.add_argument(
        "--unused", action="store_true", help="yours that were offered, and never ran"
    )
    options.add_since(parser, "what was offered, with --unused,")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    named_dirs = options.any_data_dirs(arguments)
    if (arguments.since and not arguments.unused) or (arguments.unused and arguments.name):
        arguments.misuse("--since goes with --unused, and that with no name")
    if arguments.unused:
        return _unused(named_dirs, arguments.since, arguments.json)
    if arguments.name:
        from retrofit_watch.commands import one_skill

        one_skill.show(arguments.name, named_dirs, arguments.json)
        return 0
    rows = sorted(_rows(named_dirs), key=lambda each: -(each.get(ORDERS[arguments.order]) or 0))
    if arguments.json:
        print_json(rows)
    elif rows:
        print_table(HEADINGS, list(map(_cells, rows)))
    else:
        print("No skill has run.")
    return 0


def _unused(named_dirs: list[str] | None, since: float, as_json: bool) -> int:
    from retrofit_watch.commands.open_triage import up_to_date

    with up_to_date(named_dirs) as triage:
        found = triage.unused(since)
    if as_json:
        skills = ({"name": e.skill.name, "source": e.skill.id, "kind": e.skill.kind} for e in found)
        sizes = ({"offered": e.offered, "listing_chars": e.listing_chars} for e in found)
        print_json([{**skill, **size} for skill, size in zip(skills, sizes)])
    elif found:
        rows = [(e.skill.label, e.offered, e.listing_chars, e.skill.id) for e in found]
        print_table(("SKILL", "SESSIONS OFFERED", "CHARACTERS IN EACH", "SOURCE"), rows)
    else:
        print("No watched skill was offered without ever running.")
    return 0


def _rows(named_dirs: list[str] | None) -> list[Json]:
    kept = CachedSkillList(named_dirs)
    if (rows := kept.get()) is None:
        from retrofit_watch.commands.open_triage import up_to_date
        from retrofit_watch.triage.views import skill_list

        with up_to_date(named_dirs) as triage:
            rows = [each.as_json() for each in skill_list.summaries(triage.board)]
            kept.put(rows, triage)
    return rows


def _cells(row: Json) -> tuple[object, ...]:
    watched, status = "yes" if row["watched"] else "no", (row["status"] or "").replace("_", " ")
    name = {"command": "/", "agent": "@"}.get(row["kind"], "") + row["name"]
    cost = amounts.tokens(row["median_tokens"]), amounts.duration(row["median_seconds"])
    last_run = local_time(row["last_run"])
    return name, watched, row["runs"], row["failing"], *cost, last_run, status, row["source"]
