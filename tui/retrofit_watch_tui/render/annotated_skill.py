"""Lays out a skill's page: its versions, and its text with the runs beside each step."""

from collections.abc import Iterator, Mapping

from textual.content import Content

from retrofit_watch.runs.card import CardKind
from retrofit_watch.skills.git_history import Commit
from retrofit_watch.text import amounts
from retrofit_watch.text.masking import clip, one_line, safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.reports import cost_words, status_words
from retrofit_watch.triage.reports.lesson_words import headline
from retrofit_watch.triage.views.skill_page import AnnotatedFile, SkillPage, StepCount, VersionStats
from retrofit_watch_tui.render import pattern_history
from retrofit_watch_tui.render.text import (
    BLANK,
    ERROR,
    MUTED,
    SUCCESS,
    Block,
    Paragraph,
    colour_of,
    line,
)
from retrofit_watch_tui.tabs import ages
from retrofit_watch_tui.tabs.pattern_history import TimelineEvent, trend_chart

MAX_VERSIONS = 6  # how many versions show while the page is folded
MAX_OTHER_PROBLEMS = 3  # how many problems without a step show while the page is folded
MAX_STEP_CHARS = 240
MIN_NAME = 14  # the least room that the table leaves for a version's name
_NO_FIGURES = " " * 9


def summary_block(
    skill_page: SkillPage,
    commits: Mapping[str, Commit],
    events: list[TimelineEvent],
    now: float,
    width: int,
    is_unfolded: bool,
) -> Block:
    """Lay out the top of the page: the runs, costs, versions, other problems and timeline."""
    summary = skill_page.summary
    chart = trend_chart([run.is_failing for run in summary.runs])
    failed = f"{status_words.format_failing_runs(summary.count)} failed"
    block = [Paragraph(Content.assemble((failed, "bold"), (f"  {chart}" if chart else "", MUTED)))]
    if typical := cost_words.format_run_cost(summary.typical):
        block.append(line(f"A typical run: {typical}"))
        if summary.count.runs > 1:
            block.append(line(f"All runs: {cost_words.format_total_cost(summary.runs)}", MUTED))
    if starts := cost_words.describe_starts(skill_page.starts):
        block.append(line(f"Started: {starts}", MUTED))
    if not summary.is_watched:
        block.append(line("Not watched. w watches it.", MUTED))
    if skill_page.releases:
        block += [BLANK, *_versions_table(skill_page, commits, now, width, is_unfolded)]
    block += _problems_without_a_step(skill_page, is_unfolded)
    if events:
        block += [BLANK, *pattern_history.timeline_block(events)]
    return block


def _problems_without_a_step(skill_page: SkillPage, is_unfolded: bool) -> Block:
    """List the patterns that are the skill's own fault, but that show beside none of its steps."""
    beside_a_step = {step.pattern for file in skill_page.pages for step in file.steps}
    patterns = [
        pattern
        for pattern in skill_page.patterns
        if (pattern.is_tied or pattern.example.kind is CardKind.FOLLOW_UP)
        and pattern not in beside_a_step
    ]
    if not patterns:
        return []
    block = [BLANK, line("Problems that belong to no step", MUTED)]
    shown = patterns if is_unfolded else patterns[:MAX_OTHER_PROBLEMS]
    for pattern in shown:
        status = f"{status_words.name_status(pattern.status)}: ", colour_of(pattern.status)
        block.append(
            Paragraph(Content.assemble(status, one_line(headline(pattern.display_card))), "  ")
        )
    if hidden := len(patterns) - len(shown):
        block.append(line(f"{hidden} more (f)", MUTED, "+ "))
    return block


def file_blocks(file: AnnotatedFile, is_unfolded: bool) -> Iterator[tuple[Block, StepCount | None]]:
    """Yield the blocks of one of the skill's files, each with its step if it is one.

    While folded, the steps that no run took are left out. So is the prose, except for the heading
    over a step.
    """
    name = safe_line(file.file) + ("" if file.path else ", as last loaded")
    yield [BLANK, line(name, "bold", "ran failed  ")], None
    steps = [step for step in file.steps if is_unfolded or step.count.runs or step.pattern]
    position = 0
    for step in [*steps, None]:
        end = step.line - 1 if step else len(file.lines)
        prose = [(n + 1, file.lines[n]) for n in range(position, end) if file.lines[n].strip()]
        if not is_unfolded:
            headings = [(n, words) for n, words in prose if words.startswith("##")]
            prose = headings[-1:] if step else []
        if prose:
            yield (
                [line(clip(words, 2000), MUTED, f"{_NO_FIGURES}{n:>4} ") for n, words in prose],
                None,
            )
        if step:
            yield _step_block(step, is_unfolded), step
            position = max(position, step.line - 1 + len(step.lines))
    if untaken := len(file.steps) - len(steps):
        yield [line(f"{count(untaken, 'step')} that no run took (f)", MUTED, "+ ")], None
    elif not steps and not is_unfolded:
        yield [line("No line gives a command or a path. f shows the text.", MUTED)], None


def _step_block(step: StepCount, is_unfolded: bool) -> Block:
    """Lay out a step with its counts of runs and failures, and its pattern below it."""
    runs = step.count.runs
    failing = step.count.failing
    figures = f"{runs:>3}{failing:>6}" if runs else f"{'·':>3}{'':6}"
    words = clip("\n".join(step.lines), 4000 if is_unfolded else MAX_STEP_CHARS)
    if failing:
        colour = f"bold {ERROR}"
    elif runs:
        colour = SUCCESS
    else:
        colour = MUTED
    block = [
        Paragraph(Content.styled(words, "" if runs else MUTED), f"{figures}{step.line:>4} ", colour)
    ]
    if pattern := step.pattern:
        summary = one_line(headline(pattern.display_card))
        state = (
            status_words.describe_status(pattern)
            if pattern.mend
            else f"{status_words.name_status(pattern.status)}: {summary}"
        )
        block.append(line(state, colour_of(pattern.status), f"{_NO_FIGURES}   ↳ "))
    return block


def _versions_table(
    skill_page: SkillPage, commits: Mapping[str, Commit], now: float, width: int, is_unfolded: bool
) -> Block:
    """Lay out the versions, newest first, with as many columns as fit in `width`."""

    def name(release: VersionStats) -> str:
        if commit := commits.get(release.version):
            return str(commit)
        number = skill_page.releases.index(release) + 1
        if commits and skill_page.history.is_todays(release.version):
            return f"version {number}, not committed"
        return f"version {number}"

    def when(release: VersionStats) -> str:
        first = ages.short(release.first_run, now)
        last = ages.short(release.last_run, now)
        return first if first == last else f"{first} to {last}"

    shown = skill_page.releases[::-1]
    if not is_unfolded:
        shown = shown[:MAX_VERSIONS]
    names = ["Version", *map(name, shown)]
    columns = [
        ["failing", *(f"{release.count.failing} of {release.count.runs}" for release in shown)],
        ["tokens", *(amounts.tokens(release.typical.tokens) for release in shown)],
        ["time", *(amounts.duration(release.typical.seconds) for release in shown)],
        ["ran", *map(when, shown)],
    ]
    figures = [""] * len(names)
    for column in columns:
        if not any(column[1:]):  # the column is empty below its heading
            continue
        size = max(map(len, column)) + 2
        if not figures[0] or len(figures[0]) + size <= width - MIN_NAME:
            figures = [row + cell.rjust(size) for row, cell in zip(figures, column, strict=True)]
    room = max(9, min(width - len(figures[0]), 60, max(map(len, names))))
    block: Block = []
    for version, row in zip(names, figures, strict=True):
        words = Content(version).truncate(room, ellipsis=True, pad=True) + row
        block.append(Paragraph(words if block else words.stylize(MUTED)))
    if hidden := len(skill_page.releases) - len(shown):
        block.append(line(f"{count(hidden, 'older version')} (f)", MUTED, "+ "))
    return block
