"""Where a pattern stands, and its history."""

from collections.abc import Sequence

from textual.content import Content

from retrofit_watch_tui.external.provenance import Provenance
from retrofit_watch_tui.render.text import MUTED, Block, Paragraph, colour_of, line
from retrofit_watch_tui.tabs.memory import Moment, Standing


def standing(data: Standing) -> Block:
    bars = data.trend and f"  {data.trend}", MUTED
    words = Paragraph(Content.assemble((data.words, colour_of(data.status)), bars))
    return [words, *map(line, data.details), *[line(f"It {data.lost}.", MUTED)] * bool(data.lost)]


def timeline(moments: Sequence[Moment], provenance: Provenance | None = None) -> Block:
    def words(each: Moment) -> str:
        commit = provenance.mends.get(each.mend_of) if provenance else None
        return f"{each.words} in {commit}" if commit else each.words

    block = [line(words(each), lead=f"{each.age:>4}  ") for each in moments]
    if provenance and provenance.brought and block:
        block.insert(0, line(f"the line came with {provenance.brought}", MUTED, " " * 6))
    return block
