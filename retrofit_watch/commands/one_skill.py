"""The `skills NAME` command shows one skill's versions, steps and patterns."""

from __future__ import annotations

from retrofit_watch.commands import patterns
from retrofit_watch.commands.history import lesson_to_json
from retrofit_watch.commands.open_triage import open_updated_triage
from retrofit_watch.commands.output import format_local_time, print_json, print_table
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
    """Print the details of every skill that has this name, as tables or as JSON."""
    with open_updated_triage(named_dirs) as triage:
        triage.read_unwatched(
            [summary.skill for summary in skill_list.find_by_name(triage.board, name)]
        )
        details = [
            triage.detail(summary.skill) for summary in skill_list.find_by_name(triage.board, name)
        ]
        if as_json:
            print_json([_skill_to_json(detail, triage) for detail in details])
        else:
            for detail in details:
                _print_skill(detail)


def _skill_to_json(detail: SkillPage, triage: Triage) -> Json:
    """Return a skill's summary, versions, steps, patterns and lessons as one JSON object."""
    decisions = lessons.RetroTopic(skill=detail.summary.skill).decisions(triage.board)
    return {
        **detail.summary.as_json(),
        **vars(detail.starts),
        "versions": [
            {
                "id": release.id,
                "first_run": int(release.first_run),
                "last_run": int(release.last_run),
                **vars(release.count),
                **skill_list.cost_to_json(release.runs),
            }
            for release in detail.releases
        ],
        "steps": [
            {
                "path": page.path or page.file,
                "line": step.line,
                "text": "\n".join(step.lines),
                "ran": step.count.runs,
                "failed": step.count.failing,
                "pattern": step.pattern.id if step.pattern else None,
            }
            for page in detail.pages
            for step in page.steps
        ],
        "patterns": [patterns.to_json(pattern, triage) for pattern in _list_near_patterns(detail)],
        "lessons": [lesson_to_json(lesson) for lesson in lessons.list_accepted(decisions)],
    }


def _list_near_patterns(detail: SkillPage) -> list[Pattern]:
    """Return a skill's patterns, leaving out the ones that are far from the skill."""
    return [pattern for pattern in detail.patterns if not pattern.is_far]


def _print_skill(detail: SkillPage) -> None:
    """Print a skill's totals, then tables of its versions, its steps and its patterns."""
    summary = detail.summary
    watched = "watched" if summary.is_watched else "not watched"
    print(safe_line(f"{summary.skill.name} ({summary.skill.id}), {watched}", 1000))
    facts = [f"{status_words.format_failing_runs(summary.count)} failed"]
    if starts := cost_words.describe_starts(detail.starts):
        facts.append(starts)
    if total_cost := cost_words.format_total_cost(summary.runs):
        facts.append(f"{total_cost} in all")
    print("; ".join(facts) + "\n")
    if detail.releases:
        rows = [
            (
                release.id,
                format_local_time(release.first_run),
                format_local_time(release.last_run),
                status_words.format_failing_runs(release.count),
                amounts.tokens(release.typical.tokens),
                amounts.duration(release.typical.seconds),
            )
            for release in detail.releases
        ]
        print_table(("VERSION", "FIRST RUN", "LAST RUN", "FAILING", "TOKENS/RUN", "TIME/RUN"), rows)
        print()
    for page in detail.pages:
        if not page.steps:
            continue
        name = safe_line(page.path or f"{page.file}, as last loaded", 1000)
        steps = [
            (step.count.runs, step.count.failing, step.line, safe_line(step.lines[0], 120))
            for step in page.steps
        ]
        print_table(("RAN", "FAILED", "LINE", name), steps)
        print()
    if near_patterns := _list_near_patterns(detail):
        patterns.print_patterns(near_patterns)
        print()
