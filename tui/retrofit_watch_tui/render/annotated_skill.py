"""A skill in full: its versions, and its own text with the runs beside each step."""

from collections.abc import Iterator, Mapping

from textual.content import Content

from retrofit_watch.runs.card import CardKind
from retrofit_watch.skills.history import Commit
from retrofit_watch.text import amounts
from retrofit_watch.text.masking import clip, one_line, safe_line
from retrofit_watch.text.plurals import count
from retrofit_watch.triage.reports import cost_words, status_words
from retrofit_watch.triage.views.skill_page import AnnotatedFile, SkillPage, StepCount, VersionStats
from retrofit_watch_tui.render import memory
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
from retrofit_watch_tui.tabs.entry import headline
from retrofit_watch_tui.tabs.memory import Moment, trend

MAX_VERSIONS = 6  # unless unfolded
MAX_STEP_CHARS = 240
MIN_NAME = 14  # of a version
_NO_FIGURES = " " * 9


def head(
    detail: SkillPage,
    commits: Mapping[str, Commit],
    said: list[Moment],
    now: float,
    width: int,
    is_unfolded: bool,
) -> Block:
    summary = detail.summary
    bars = trend([run.is_failing for run in summary.runs])
    words = f"{status_words.failed(summary.count)} failed", "bold"
    if summary.is_outline:
        return [line(f"{count(summary.count.runs, 'run')}, still being read…", MUTED)]
    block = [Paragraph(Content.assemble(words, (bars and f"  {bars}", MUTED)))]
    if typical := cost_words.of_a_run(summary.typical):
        block.append(line(f"A typical run: {typical}"))
        if summary.count.runs > 1:
            block.append(line(f"All runs: {cost_words.in_all(summary.runs)}", MUTED))
    if starts := cost_words.starts(detail.starts):
        block.append(line(f"Started: {starts}", MUTED))
    if not summary.is_watched:
        block.append(line("Not watched. w watches it.", MUTED))
    if detail.releases:
        block += [BLANK, *_versions(detail, commits, now, width, is_unfolded)]
    own = (e for e in detail.patterns if e.is_tied or e.example.kind is CardKind.FOLLOW_UP)
    stepped = {step.pattern for page in detail.pages for step in page.steps}
    if others := [each for each in own if each not in stepped]:
        block += [BLANK, line("Problems that belong to no step", MUTED)]
        for each in others if is_unfolded else others[:3]:
            status = f"{status_words.name_of(each.status)}: ", colour_of(each.status)
            block.append(Paragraph(Content.assemble(status, one_line(headline(each.lead))), "  "))
        block += [line(f"{len(others) - 3} more (f)", MUTED, "+ ")] * (
            not is_unfolded and len(others) > 3
        )
    return [*block, BLANK, *memory.timeline(said)] if said else block


def text(page: AnnotatedFile, is_unfolded: bool) -> Iterator[tuple[Block, StepCount | None]]:
    """Folded, the prose between the steps is left out, but for the headings over them."""
    name = safe_line(page.file) + ("" if page.path else ", as last loaded")
    yield [BLANK, line(name, "bold", "ran failed  ")], None
    steps, position = page.steps, 0
    for step in [*steps, None]:
        end = step.line - 1 if step else len(page.lines)
        prose = [(n + 1, page.lines[n]) for n in range(position, end) if page.lines[n].strip()]
        if not is_unfolded:
            prose = [each for each in prose if step and each[1].startswith("##")][-1:]
        if prose:
            yield (
                [line(clip(words, 2000), MUTED, f"{_NO_FIGURES}{n:>4} ") for n, words in prose],
                None,
            )
        if step:
            yield _step(step, is_unfolded), step
            position = max(position, step.line - 1 + len(step.lines))
    if not steps and not is_unfolded:
        yield [line("No line gives a command or a path. f shows the text.", MUTED)], None


def _step(step: StepCount, is_unfolded: bool) -> Block:
    runs, failing = step.count.runs, step.count.failing
    figures = f"{runs:>3}{failing:>6}" if runs else f"{'·':>3}{'':6}"
    words = clip("\n".join(step.lines), 4000 if is_unfolded else MAX_STEP_CHARS)
    colour = f"bold {ERROR}" if failing else SUCCESS if runs else MUTED
    block = [
        Paragraph(Content.styled(words, "" if runs else MUTED), f"{figures}{step.line:>4} ", colour)
    ]
    if pattern := step.pattern:
        summary = one_line(headline(pattern.lead))
        state = (
            status_words.status(pattern)
            if pattern.mend
            else f"{status_words.name_of(pattern.status)}: {summary}"
        )
        block.append(line(state, colour_of(pattern.status), f"{_NO_FIGURES}   ↳ "))
    return block


def _versions(
    detail: SkillPage, commits: Mapping[str, Commit], now: float, width: int, is_unfolded: bool
) -> Block:
    def name(release: VersionStats) -> str:
        commit = commits.get(release.version)
        number = detail.releases.index(release) + 1
        is_uncommitted = commits and detail.history.is_todays(release.version)
        return (
            str(commit)
            if commit
            else f"version {number}" + ", not committed" * bool(is_uncommitted)
        )

    def when(release: VersionStats) -> str:
        first, last = (ages.short(each, now) for each in (release.first_run, release.last_run))
        return first if first == last else f"{first} to {last}"

    shown = detail.releases[::-1][: None if is_unfolded else MAX_VERSIONS]
    names, typicals = ["Version", *map(name, shown)], [each.typical for each in shown]
    columns = [
        ["failing", *(f"{each.count.failing} of {each.count.runs}" for each in shown)],
        ["tokens", *(amounts.tokens(each.tokens) for each in typicals)],
        ["time", *(amounts.duration(each.seconds) for each in typicals)],
        ["ran", *map(when, shown)],
    ]
    figures = [""] * len(names)
    for column in (each for each in columns if any(each[1:])):  # as many as there is room for
        size = max(map(len, column)) + 2
        if not figures[0] or len(figures[0]) + size <= width - MIN_NAME:
            figures = [row + cell.rjust(size) for row, cell in zip(figures, column, strict=True)]
    room = max(9, min(width - len(figures[0]), 60, max(map(len, names))))
    block: Block = []
    for version, row in zip(names, figures, strict=True):
        words = Content(version).truncate(room, ellipsis=True, pad=True) + row
        block.append(Paragraph(words if block else words.stylize(MUTED)))
    if hidden := len(detail.releases) - len(shown):
        block.append(line(f"{count(hidden, 'older version')} (f)", MUTED, "+ "))
    return block
