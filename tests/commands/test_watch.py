import json

import pytest

from tests.support.home import git, write
from tests.support.saving import FORMS
from tests.support.stories import STEP, stale


def settings(home):
    return json.loads((home.cfg / "retrofit-watch.json").read_bytes())


def watched(home):
    return {each["name"] for each in home.json("skills", "--json") if each["watched"]}


def test_what_was_watched_by_default_stays_watched(home):
    home.save(stale(home, "a", 9000, folder=home.skill(text=STEP)))
    for name in ("one", "two"):
        repo = home.repo(name, f"git@git.example:{name}/r")
        home.save(stale(home, name, 9000, folder=home.skill(name, STEP, repo)))
    home.save(stale(home, "c", 9000, folder=home.cached_skill("ops", "ship", "mine", STEP)))
    assert watched(home) == {"deploy"}
    home.run("watch", "--owner", "one")
    home.run("watch", "--owner", "two", "--marketplace", "mine")
    assert watched(home) == {"deploy", "one", "two", "ship"}
    assert len(home.json("patterns", "--json")) == 4


@pytest.mark.parametrize("form", FORMS.values())
def test_other_keys_a_link_and_permissions_stay(home, form):
    text = json.dumps({"later": {"é": [1]}, "include": "a", "exclude": ["b", "c"]}, indent=1)
    real = write(home.path / "dotfiles/config.json", form(text))
    real.chmod(0o644)
    home.cfg.mkdir()
    (home.cfg / "retrofit-watch.json").symlink_to(real)
    for _ in range(2):
        assert home.run("watch", "b").returncode == 0
    assert settings(home) == {"later": {"é": [1]}, "include": ["a", "b"], "exclude": ["c"]}
    assert ((home.cfg / "retrofit-watch.json").is_symlink(), real.stat().st_mode & 0o777) == (
        True,
        0o644,
    )


@pytest.mark.parametrize("content", ['{"owners": ["a"],}', '{"owners": 3}', "[]"])
def test_a_config_that_cannot_be_read_is_untouched(home, content):
    path = write(home.cfg / "retrofit-watch.json", content)
    done = home.run("watch", "--owner", "x")
    assert (done.returncode, path.read_text()) == (1, content)
    assert b"retrofit-watch.json:1" in done.stderr


def test_wrong_usage_and_what_is_never_watched(home):
    assert [home.run("watch", *each).returncode for each in ([], ["a,b"], ["retrofit-skill"])] == [
        2,
        2,
        1,
    ]


def test_the_owner_comes_first_only_where_the_user_has_committed(home, triage):
    repo = home.repo(origin="git@git.example:acme/proj")
    home.save(stale(home, "a", 9000, folder=home.skill(text=STEP)))
    [skill] = triage.update().runs
    git(repo, "config", "user.email", "other@git.example")
    assert [each[:2] for each in triage.ways_to_watch(skill)] == [
        ("include", "deploy"),
        ("owners", "acme"),
    ]
    git(repo, "config", "user.email", "test@git.example")
    assert triage.ways_to_watch(skill)[0][:2] == ("owners", "acme")


@pytest.mark.parametrize("is_installed", [False, True])
@pytest.mark.parametrize("has_run", [False, True])
def test_a_plugins_command_and_a_skill(home, is_installed, has_run):
    if is_installed:
        home.cached_skill("ops", "other", "market")
    script = home.script().typed("ops:ship").bash("ls").typed("ops:sink").bash("ls")
    script.skill(home.path / "lint")
    if has_run:
        home.save(script)
    assert home.run("watch", "ops:ship", "lint").returncode == 0
    home.save(script)
    assert {each["name"]: each["watched"] for each in home.json("skills", "--json")} == {
        "ops:ship": True,
        "ops:sink": False,
        "lint": True,
    }
