"""Where an item goes in a kit's `TODO.md`, and whether it is open."""

import random

import pytest

from retrofit_watch.skills import kit_todo
from tests.support.fuzzing import SCALE

ITEM = "- [ ] new MARK\n  more"


def with_item(text):
    at, item = kit_todo.plan_insertion(text, ITEM)
    return text[:at] + item + text[at:]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "@\n"),
        ("# TODO", "# TODO\n\n@\n"),
        ("- [ ] a\n- [x] b\n", "- [ ] a\n@\n- [x] b\n"),
        ("* [ ] a\n\n  b\n  - [ ] c\n## Done\n", "* [ ] a\n\n  b\n  - [ ] c\n@\n\n## Done\n"),
        (
            "## Open\n\n## Closed\n### May\n- [ ] a\n",
            "## Open\n\n@\n\n## Closed\n### May\n- [ ] a\n",
        ),
        ("## Done\n- [x] a\n## Open\n- [ ] b\n", "## Done\n- [x] a\n## Open\n- [ ] b\n@\n"),
        ("## Done\n- [x] a\n## Open\n", "## Done\n- [x] a\n## Open\n\n@\n"),
        ("- [ ] a\n```\n- [ ] format\n```\n", "- [ ] a\n@\n```\n- [ ] format\n```\n"),
        ("- [ ] a\n<!--\n- [ ] old\n-->\n", "- [ ] a\n@\n<!--\n- [ ] old\n-->\n"),
        ("- [ ] a\n`b` goes on\n", "- [ ] a\n`b` goes on\n@\n"),
        ("- [ ] a\n\nDone\n----\n- [ ] b\n", "- [ ] a\n@\n\nDone\n----\n- [ ] b\n"),
        ("- [~] a\n\n## Won't fix\n- [ ] b\n", "- [~] a\n@\n\n## Won't fix\n- [ ] b\n"),
        ("- [ ] a\nwrapped\n", "- [ ] a\nwrapped\n@\n"),
        ("  - [ ] a\n  - [x] b\n", "  - [ ] a\n  - [ ] new MARK\n    more\n  - [x] b\n"),
    ],
)
def test_where_an_item_goes(before, after):
    assert with_item(before) == after.replace("@", ITEM)


@pytest.mark.parametrize(
    ("text", "is_open"),
    [
        ("- [ ] a MARK", True),
        ("- a MARK", True),
        ("- [x](link) a MARK", True),
        ("- [x] a\n- [ ] b\n  MARK", True),
        ("## Definition of done\n- [ ] MARK", True),
        ("- [X] a MARK", False),
        ("1. [x] a\n   MARK", False),
        ("- [ ] a\n  - [x] MARK", False),
        ("## Fechados\n- [ ] MARK", False),
        ("- [ ] a", False),
    ],
)
def test_whether_it_is_open(text, is_open):
    assert kit_todo.is_open(text, "MARK") is is_open


def test_any_file_gains_an_open_item_and_loses_nothing():
    lines = ["", "", "# A", "## Open", "## Closed", "### B", "- [ ] a", "- [x] b", "  c", "prose"]
    for seed in range(2000 * SCALE):
        rng = random.Random(seed)
        before = "\n".join(rng.choices(lines, k=rng.randint(0, 12)))
        after = with_item(before)
        assert kit_todo.added_lines(before, after) == ITEM.split("\n"), before
        assert kit_todo.is_open(after, "MARK"), before
        assert not kit_todo.is_open(after.replace("[ ] new", "[x] new"), "MARK"), before


def test_lines_added_within_an_item_go_to_its_end():
    before = "- [ ] a\n  body\n- [ ] b\n"
    whole = "- [ ] a\n  body\n- [ ] new\n- [ ] b\n"
    assert (
        kit_todo.move_additions_out_of_items(before, "- [ ] a\n- [ ] new\n  body\n- [ ] b\n")
        == whole
    )
    assert kit_todo.move_additions_out_of_items(before, whole) == whole
