"""`skills`: every skill that ran. Most times nothing is new, and the service is never imported."""

from __future__ import annotations

import argparse

from retrofit_watch.commands import options
from retrofit_watch.commands.output import local_time, print_json, print_table
from retrofit_watch.system.jsonl import Json
from retrofit_watch.triage.views.kept_skill_list import KeptSkillList

HEADINGS = ("SKILL", "WATCHED", "RUNS", "FAILING", "LAST RUN", "STATUS", "SOURCE")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a skill's name, or its source")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    named_dirs = options.any_data_dirs(arguments)
    if arguments.name:
        from retrofit_watch.commands import one_skill

        one_skill.show(arguments.name, named_dirs, arguments.json)
        return 0
    rows = _rows(named_dirs)
    if arguments.json:
        print_json(rows)
    elif rows:
        print_table(HEADINGS, list(map(_cells, rows)))
    else:
        print("No skill has run.")
    return 0


def _rows(named_dirs: list[str] | None) -> list[Json]:
    kept = KeptSkillList(named_dirs)
    if (rows := kept.get()) is None:
        from retrofit_watch.commands.opening import up_to_date
        from retrofit_watch.triage.views import skill_list

        with up_to_date(named_dirs) as triage:
            rows = [each.as_json() for each in skill_list.summaries(triage.board)]
            kept.put(rows, triage)
    return rows


def _cells(row: Json) -> tuple[object, ...]:
    watched, status = "yes" if row["watched"] else "no", (row["status"] or "").replace("_", " ")
    last_run = local_time(row["last_run"])
    return row["name"], watched, row["runs"], row["failing"], last_run, status, row["source"]
