"""`skills`: every skill that ran, and one skill line by line."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from retrofit_watch.commands import options, patterns
from retrofit_watch.commands.history import lesson_to_json
from retrofit_watch.commands.opening import up_to_date
from retrofit_watch.commands.output import local_time, print_json, print_table
from retrofit_watch.evidence.model import Relevance
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage import lessons, overview, phrases
from retrofit_watch.triage.overview import Summary
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.sheet import Sheet

if TYPE_CHECKING:
    from retrofit_watch.system.jsonl import Json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a skill's name, or its source")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with up_to_date(options.any_data_dirs(arguments)) as triage:
        if arguments.name:
            sheets = [triage.sheet(e.skill) for e in overview.named(triage.board, arguments.name)]
            if arguments.json:
                print_json([_sheet_to_json(each, triage) for each in sheets])
            for each in () if arguments.json else sheets:
                _print_sheet(each)
        elif arguments.json:
            print_json(list(map(_to_json, overview.summaries(triage.board))))
        elif listed := overview.summaries(triage.board):
            headings = ("SKILL", "WATCHED", "RUNS", "FAILING", "LAST RUN", "STATUS", "SOURCE")
            print_table(headings, list(map(_row, listed)))
        else:
            print("No skill has run.")
    return 0


def _row(each: Summary) -> tuple[object, ...]:
    status = phrases.name_of(each.concerns[0].status) if each.concerns else ""
    return (
        *(each.skill.name, "yes" if each.is_watched else "no", each.count.runs, each.count.failing),
        *(local_time(each.last_run), status, each.skill.id),
    )


def _to_json(each: Summary) -> Json:
    return {
        "name": each.skill.name,
        "source": each.skill.id,
        "watched": each.is_watched,
        **vars(each.count),
        "last_run": int(each.last_run),
    }


def _sheet_to_json(sheet: Sheet, triage: Triage) -> Json:
    said = lessons.Topic(skill=sheet.summary.skill).decisions(triage.board)
    return {
        **_to_json(sheet.summary),
        "versions": [
            {
                "id": e.id,
                "first_run": int(e.first_run),
                "last_run": int(e.last_run),
                **vars(e.count),
            }
            for e in sheet.releases
        ],
        "steps": [
            {
                "path": page.path or page.file,
                "line": step.line,
                "text": "\n".join(step.lines),
                "ran": step.count.runs,
                "failed": step.count.failing,
                "pattern": step.pattern and step.pattern.id,
            }
            for page in sheet.pages
            for step in page.steps
        ],
        "patterns": [patterns.to_json(each, triage) for each in _close(sheet)],
        "lessons": list(map(lesson_to_json, lessons.learned(said))),
    }


def _close(sheet: Sheet) -> list[Pattern]:
    return [each for each in sheet.patterns if each.relevance is not Relevance.FAR]


def _print_sheet(sheet: Sheet) -> None:
    summary = sheet.summary
    watched = "watched" if summary.is_watched else "not watched"
    print(safe_line(f"{summary.skill.name} ({summary.skill.id}), {watched}", 1000))
    print(f"{phrases.failed(summary.count)} failed\n")
    if sheet.releases:
        rows = [
            (
                each.id,
                local_time(each.first_run),
                local_time(each.last_run),
                phrases.failed(each.count),
            )
            for each in sheet.releases
        ]
        print_table(("VERSION", "FIRST RUN", "LAST RUN", "FAILING"), rows)
        print()
    for page in (each for each in sheet.pages if each.steps):
        name = safe_line(page.path or f"{page.file}, as last loaded", 1000)
        steps = [
            (s.count.runs, s.count.failing, s.line, safe_line(s.lines[0], 120)) for s in page.steps
        ]
        print_table(("RAN", "FAILED", "LINE", name), steps)
        print()
    if listed := _close(sheet):
        patterns.print_patterns(listed)
        print()
