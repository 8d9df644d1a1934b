"""The `skills` command lists every skill that ran.

Usually nothing is new and the list comes from a cache, so the service is imported only when needed.
"""

from __future__ import annotations

import argparse

from retrofit_watch.commands import options
from retrofit_watch.commands.output import format_local_time, print_json, print_table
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
    """Add the arguments of `skills` to its parser."""
    parser.add_argument("name", nargs="?", metavar="NAME", help="a skill's name, or its source")
    parser.add_argument("--order", choices=ORDERS, default="need", help="(default: need)")
    parser.add_argument(
        "--unused", action="store_true", help="yours that were offered, and never ran"
    )
    options.add_since(parser, "what was offered, with --unused,")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    """Print every skill that ran, one skill or the unused skills, and return the exit status."""
    named_dirs = options.optional_data_dirs(arguments)
    if (arguments.since and not arguments.unused) or (arguments.unused and arguments.name):
        arguments.misuse("--since goes with --unused, and that with no name")
    if arguments.unused:
        return _print_unused(named_dirs, arguments.since, arguments.json)
    if arguments.name:
        from retrofit_watch.commands import one_skill

        one_skill.show(arguments.name, named_dirs, arguments.json)
        return 0
    sort_field = ORDERS[arguments.order]
    rows = sorted(_load_rows(named_dirs), key=lambda row: -(row.get(sort_field) or 0))
    if arguments.json:
        print_json(rows)
    elif rows:
        print_table(HEADINGS, [_format_row(row) for row in rows])
    else:
        print("No skill has run.")
    return 0


def _print_unused(named_dirs: list[str] | None, since: float, as_json: bool) -> int:
    """Print the watched skills that were offered but never ran, and return the exit status."""
    from retrofit_watch.commands.open_triage import open_updated_triage

    with open_updated_triage(named_dirs) as triage:
        unused_skills = triage.unused(since)
    if as_json:
        records = [
            {
                "name": unused.skill.name,
                "source": unused.skill.id,
                "kind": unused.skill.kind,
                "offered": unused.offered,
                "listing_chars": unused.listing_chars,
            }
            for unused in unused_skills
        ]
        print_json(records)
    elif unused_skills:
        rows = [
            (unused.skill.label, unused.offered, unused.listing_chars, unused.skill.id)
            for unused in unused_skills
        ]
        print_table(("SKILL", "SESSIONS OFFERED", "CHARACTERS IN EACH", "SOURCE"), rows)
    else:
        print("No watched skill was offered without ever running.")
    return 0


def _load_rows(named_dirs: list[str] | None) -> list[Json]:
    """Return a JSON row for each skill that ran, from the cache if that is still current."""
    cache = CachedSkillList(named_dirs)
    rows = cache.get()
    if rows is None:
        from retrofit_watch.commands.open_triage import open_updated_triage
        from retrofit_watch.triage.views import skill_list

        with open_updated_triage(named_dirs) as triage:
            rows = [summary.as_json() for summary in skill_list.summarise_skills(triage.board)]
            cache.put(rows, triage)
    return rows


def _format_row(row: Json) -> tuple[object, ...]:
    """Return the table cells for a skill's JSON row, in the order of `HEADINGS`."""
    name_prefix = {"command": "/", "agent": "@"}.get(row["kind"], "")
    return (
        name_prefix + row["name"],
        "yes" if row["watched"] else "no",
        row["runs"],
        row["failing"],
        amounts.tokens(row["median_tokens"]),
        amounts.duration(row["median_seconds"]),
        format_local_time(row["last_run"]),
        (row["status"] or "").replace("_", " "),
        row["source"],
    )
