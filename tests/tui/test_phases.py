"""The morning's queue, and `F`."""

import pytest

from retrofit_watch_tui.actions.action_context import ActionContext
from tests.support import stories
from tests.support.home import write
from tests.support.kit import CRASH, GATE, MENDED_PUBLISHER, TODO, Kit, retry
from tests.support.model import Model
from tests.support.stories import MISSING, STEP
from tests.tui.driving import opened


@pytest.fixture
def kit(home):
    return Kit(home)


def unwrapped_dialog(user):
    return " ".join(user.dialog.split())


def rows(user):
    found = {key.partition(":")[0]: user.main.queue.row(key) for key in user.keys}
    return {id_: (each.name, each.where, each.trend) for id_, each in found.items()}


def test_each_row_names_its_phase_or_agent_and_says_how_it_ended(home, kit):
    first = kit.crash("first", 9000)
    home.stop(first, {"GIT_REFLOG_ACTION": "sdd:QA:1a2b3c4d"})
    home.save(retry(first, "second", GATE.format("m1")).bash("sdd why", CRASH, 1).say("No.").exit())
    home.save(kit.stumble("00c0ffee-1", 8000))
    home.save(kit.phase("cut", 7000, "sdd-qa").bash("sdd gate qa", CRASH, 1).exit(over_budget=True))
    write(kit.target() / ".sdd/logs/20261201-retries/QA-20261201-1a2b3c4d.json", "")
    write(kit.target() / ".sdd/logs/20261214-refunds/PR-20261214-00c0ffee.json", "")
    with opened() as user:
        assert "no pr_url" in " ".join(user.detail.split())
        user.press("s")
        assert rows(user) == {
            "first": ("kit sdd", "QA shop", "retried"),
            "second": ("kit sdd", "QA shop", "retry"),
            "00c0ffee-1": ("@sdd-publisher", "shop", ""),
            "cut": ("@sdd-qa", "shop", "cut off"),
        }
        for typed, expected in (
            ("mission:retries", ["first", "second"]),
            ("refunds", ["00c0ffee-1"]),
            ("phase:publisher", ["00c0ffee-1"]),
        ):
            user.press("escape", "slash", *typed, "enter")
            assert sorted(user.sessions) == expected


def test_f_files_it_u_takes_it_back_and_a_selects_what_is_filed(home, kit):
    home.queue(kit.crash("a", 9000))
    home.save(kit.phase("night", 30, repo=kit.target("docs")).bash("ls"))
    with opened() as user:
        user.press("F")
        assert "A phase of sdd seems to be running in docs" in unwrapped_dialog(user)
        user.press("enter")
        assert (user.keys, "Filed in TODO.md:" in user.status) == ([], True)
        user.press("u")
        assert (user.sessions, kit.todo.read_text()) == (["a"], TODO)
        user.press("F", "enter")
    home.queue(kit.crash("b", -60))
    with opened() as user:
        assert user.main.queue.row(user.cursor).flag == "filed"
        user.press("F")
        assert user.app.screen.query_one(".box").border_title == "This is filed already"
        user.press("escape", "A", "d", "2")
        assert "Filed in TODO.md; met in 1 session since" in " ".join(user.detail.split())
    assert home.queued() == []


def test_a_has_the_model_write_it_and_p_on_the_same_card_mends_the_agent(home, kit):
    home.save(kit.stumble("a", 9000))
    old = "### Runner"
    edit = {"file": "TODO.md", "old": old, "new": f"{old}\n\n- [ ] **Falta o script**"}
    Model(home).says({"edits": [edit], "why": "Falta o script."})
    with opened() as user:
        user.press("2", "F", "a")
        assert "This sends the kit's TODO.md" in unwrapped_dialog(user)
        user.press("enter")
        user.until(lambda: "Falta o script" in unwrapped_dialog(user))
        user.press("p", "enter")
        assert (kit.agent().read_text().endswith(MENDED_PUBLISHER), kit.todo.read_text()) == (
            True,
            TODO,
        )
        user.press("F", "enter")
    assert "- [ ] **Falta o script** <!-- retrofit:" in kit.todo.read_text()


def test_f_is_only_for_a_kit(home):
    home.queue(home.failing())
    with opened() as user:
        user.press("F")
        assert user.status == "deploy is not part of a kit. p mends it."


@pytest.mark.parametrize(("typed", "folder"), [("~/market", "market"), ("", "shop")])
def test_a_retro_on_a_plugins_skill_asks_for_its_clone(home, kit, monkeypatch, typed, folder):
    stories.marketplace(home)
    known = '{"chewiesoft-marketplace": {"source": {"url": "https://git.example/j0ruge/market"}}}'
    write(home.cfg / "plugins/known_marketplaces.json", known)
    script = kit.phase("a", 9000).bash("sdd status").say("It is not where I thought.")
    script.skill(home.cached_skill("ops", "deploy", text=STEP), STEP, "ops:deploy")
    home.queue(script.bash("./scripts/deploy.sh --env qa", MISSING, 127))
    home.program("claude", "")
    launched = []
    monkeypatch.setattr(
        ActionContext, "lend_terminal", lambda _, launch: launched.append(launch.cwd) or 0
    )
    with opened() as user:
        user.press("r")
        assert launched == []
        user.press(*typed, "enter")
    assert launched == [str(home.path / folder)]
