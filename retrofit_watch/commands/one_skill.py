"""`skills NAME`: one skill, line by line."""

from __future__ import annotations

from retrofit_watch.commands import patterns
from retrofit_watch.commands.history import lesson_to_json
from retrofit_watch.commands.open_triage import up_to_date
from retrofit_watch.commands.output import local_time, print_json, print_table
from retrofit_watch.system.jsonl import Json
from retrofit_watch.text import amounts
from retrofit_watch.text.masking import safe_line
from retrofit_watch.triage.decisions import lessons
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports import cost_words, status_words
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views import skill_list
from retrofit_watch.triage.views.skill_page import SkillPage


def show(name: str, named_dirs: list[str] | None, as_json: bool) -> None:
    with up_to_date(named_dirs) as triage:
        triage.read_unwatched([each.skill for each in skill_list.named(triage.board, name)])
        found = [triage.detail(each.skill) for each in skill_list.named(triage.board, name)]
        if as_json:
            print_json([_to_json(each, triage) for each in found])
        for each in () if as_json else found:
            _print(each)


def _to_json(detail: SkillPage, triage: Triage) -> Json:
    said = lessons.RetroTopic(skill=detail.summary.skill).decisions(triage.board)
    return {
        **detail.summary.as_json(),
        **vars(detail.starts),
        "versions": [
            {
                "id": e.id,
                "first_run": int(e.first_run),
                "last_run": int(e.last_run),
                **vars(e.count),
                **skill_list.cost_to_json(e.runs),
            }
            for e in detail.releases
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
            for page in detail.pages
            for step in page.steps
        ],
        "patterns": [patterns.to_json(each, triage) for each in _close(detail)],
        "lessons": list(map(lesson_to_json, lessons.learned(said))),
    }


def _close(detail: SkillPage) -> list[Pattern]:
    return [each for each in detail.patterns if not each.is_far]


def _print(detail: SkillPage) -> None:
    summary = detail.summary
    watched = "watched" if summary.is_watched else "not watched"
    print(safe_line(f"{summary.skill.name} ({summary.skill.id}), {watched}", 1000))
    in_all = cost_words.in_all(summary.runs)
    facts = [
        f"{status_words.failed(summary.count)} failed",
        cost_words.starts(detail.starts),
        in_all and f"{in_all} in all",
    ]
    print("; ".join(filter(None, facts)) + "\n")
    if detail.releases:
        rows = [
            (
                each.id,
                local_time(each.first_run),
                local_time(each.last_run),
                status_words.failed(each.count),
                amounts.tokens(each.typical.tokens),
                amounts.duration(each.typical.seconds),
            )
            for each in detail.releases
        ]
        print_table(("VERSION", "FIRST RUN", "LAST RUN", "FAILING", "TOKENS/RUN", "TIME/RUN"), rows)
        print()
    for page in (each for each in detail.pages if each.steps):
        name = safe_line(page.path or f"{page.file}, as last loaded", 1000)
        steps = [
            (s.count.runs, s.count.failing, s.line, safe_line(s.lines[0], 120)) for s in page.steps
        ]
        print_table(("RAN", "FAILED", "LINE", name), steps)
        print()
    if listed := _close(detail):
        patterns.print_patterns(listed)
        print()
