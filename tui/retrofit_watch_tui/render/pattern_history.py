"""Lays out a pattern's status and its timeline."""

from collections.abc import Sequence

from textual.content import Content

from retrofit_watch_tui.external.related_commits import RelatedCommits
from retrofit_watch_tui.render.text import MUTED, Block, Paragraph, colour_of, line
from retrofit_watch_tui.tabs.pattern_history import StatusSummary, TimelineEvent


def status_block(summary: StatusSummary) -> Block:
    """Lay out a pattern's status with its trend and its details."""
    chart = f"  {summary.trend}" if summary.trend else ""
    first_line = Content.assemble((summary.words, colour_of(summary.status)), (chart, MUTED))
    return [Paragraph(first_line), *map(line, summary.details)]


def timeline_block(events: Sequence[TimelineEvent], commits: RelatedCommits | None = None) -> Block:
    """Lay out a line for each event, adding the commits of the blamed line and the mends."""

    def describe(event: TimelineEvent) -> str:
        commit = commits.mends.get(event.mend_of) if commits else None
        return f"{event.words} in {commit}" if commit else event.words

    block = [line(describe(event), lead=f"{event.age:>4}  ") for event in events]
    if commits and commits.brought and block:
        block.insert(0, line(f"the line came with {commits.brought}", MUTED, " " * 6))
    return block
