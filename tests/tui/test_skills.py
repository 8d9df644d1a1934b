"""The Skills tab: what each costs, its orders, and what never ran."""

import pytest

from tests.runs.test_cost import folder, metered
from tests.skills.test_definitions import define, fail
from tests.support.stories import MISSING, STEP
from tests.tui.driving import opened


def names(user):
    return [user.main.skills.row(key).name for key in user.keys]


def test_o_goes_through_the_orders(home):
    home.save(
        metered(home, "a").skill(folder(home, "failing"), STEP).bash(STEP[15:34], MISSING, 127)
    )
    home.save(metered(home, "b").skill(folder(home, "dear"), STEP).bash("ls").bash("ls").bash("ls"))
    home.save(metered(home, "c", ago=100).skill(folder(home, "latest"), STEP).say("Done."))
    with opened() as user:
        user.press("4")
        seen = {}
        for _ in range(4):
            user.press("o")
            seen[user.main.skills.order] = names(user)[0], user.main.skills.columns.split()[-1]
        assert seen == {
            "most failing first": ("failing", "tokens"),
            "most tokens first": ("dear", "tokens"),
            "last run first": ("latest", "last"),
            "most in need first": ("failing", "tokens"),
        }
        assert "A typical run: 1.1k tokens and 2s" in user.main.skill_pane.text
        assert "Started: 1 chosen by the model" in user.main.skill_pane.text


def test_with_no_usage_there_is_no_column_of_tokens(home):
    home.save(home.failing())
    with opened() as user:
        user.press("4")
        assert "tokens" not in user.main.skills.columns + user.main.skill_pane.text


def test_what_never_ran_has_one_row_on_which_no_key_acts(home):
    home.skill("idle")
    home.save(home.failing().offer(idle="Never needed", deploy="Deploys"))
    with opened() as user:
        user.press("4", "G", *"dlmpe")
        assert names(user) == ["deploy", "Never ran (1)"]
        assert "idle\n  21 characters in each of 1 session" in user.detail


@pytest.mark.parametrize("is_installed", [True, False])
def test_the_plugin_is_advised_only_where_it_is_absent(home, is_installed):
    if is_installed:
        home.cached_skill("retrofit-watch", "retrofit-watch", "retrofit-watch")
    home.save(home.script().user("go").skill(home.skill()))
    with opened() as user:
        user.press("4")
        assert ("The plugin would add" in user.status) != is_installed


@pytest.mark.parametrize(
    ("query", "listed"), [("/ship", ["/ship"]), ("is:tied", ["/ship"]), ("is:reviewed", [])]
)
def test_the_filter_takes_a_name_as_it_is_shown_and_heeds_is(home, query, listed):
    define(home, "command")
    fail(home, "command")
    home.save(metered(home, "b").skill(folder(home), STEP).say("Done."))
    with opened() as user:
        user.press("4", "slash", *query, "enter")
        assert names(user) == listed
