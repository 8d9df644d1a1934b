"""Someone with no config and no skills starts the screen in a repo of theirs."""

import json

from tests.support.instructions import misled, save_three, shop
from tests.tui.driving import opened


def test_the_repo_is_offered_and_two_keys_show_its_patterns(home, monkeypatch):
    monkeypatch.chdir(home.repo(origin="git@git.example:acme/shop.git"))
    shop(home)
    save_three(home, lambda name: misled(home, name))
    with opened() as user:
        assert "CLAUDE.md of" in user.detail and "w watches this repo" in user.detail
        user.press("w", "enter")
        user.until(lambda: "api/handlers" in user.detail)
        user.press("p")
        assert "api/routes/" in user.dialog
    assert "acme" in json.loads((home.cfg / "retrofit-watch.json").read_text())["owners"]


def test_nothing_is_offered_outside_a_repo(home, monkeypatch):
    monkeypatch.chdir(home.path)
    with opened() as user:
        user.press("2")
        assert "No patterns" in user.detail
