"""The Patterns tab, as an author meets it at 80x24."""

import time

import pytest

from tests.support import stories
from tests.support.boards import stored_bytes
from tests.support.home import commit, write
from tests.support.model import Model, finding
from tests.triage.patterns.test_ranking import meet
from tests.tui.driving import opened

GAPS = (
    "Yes: **the empty cart** is not tested, and TOKEN=Tr4il-m1x-88 is in the log. " + "More. " * 70
)


def screen(user):
    return "\n".join(strip.text for strip in user.app.screen._compositor.render_strips())


def test_little_evidence_is_folded_only_while_some_row_has_good_evidence(home):
    meet(home, "shipit", 3)
    meet(home, "forge", 1)
    meet(home, "common", 4)
    with opened() as user:
        assert len(user.keys) == 8  # the queue folds nothing
        user.press("2")
        assert len(user.keys) == 2 and "2 with little evidence (f)" in screen(user)
        user.press("d")
        assert len(user.keys) == 2 and "common broke" in user.detail


@pytest.mark.parametrize("keys", [["p", "enter"], ["m"], ["d"]])
def test_after_a_decision_the_cursor_goes_to_the_next_open_row(home, keys):
    meet(home, "first", 5, fix="--all")
    meet(home, "shipit", 4, fix="--now")
    meet(home, "last", 3, fix="--all")
    with opened() as user:
        user.press("2", "g", "j", *keys)
        assert "last" in user.detail.partition("\n")[0]


def test_the_lesson_the_line_and_the_change_are_in_sight_however_long_they_are(home):
    prose = "Before all else, and only once the branch is clean and pushed, " * 3
    text = f"{prose}run `./scripts/deploy.sh --env <name>`, {prose}\n"
    home.skill(text=text)
    home.queue(stories.stale(home, "a", 9000, text=text))
    with opened() as user:
        shown = screen(user)
    for words in (
        "`scripts/deploy.sh` does not exist",
        "`./scripts/deploy.sh",
        "Use `./ops/",
    ):
        assert words in shown


@pytest.mark.parametrize(
    ("output", "status", "row", "lesson"),
    [
        ("shipit: error: no such device", 0, " no such device", "though the call exits 0: no such"),
        ("bash: line 1: shipit: command not found", 127, "shipit is not inst", "`shipit` is not"),
        ("/opt/shipit: line 3: DIR: unbound variable", 1, " DIR: unbound", "fails: DIR: unbound"),
        ("fatal: the remote hung up", 1, " the remote hung up", "`shipit push` fails: the remote"),
    ],
)
def test_a_row_and_its_card_say_the_thing_itself(home, output, status, row, lesson):
    text = "Run `shipit push --legacy | tail`.\n"
    script = home.script().user("go").skill(home.skill(text=text), text)
    home.save(script.bash("shipit push --legacy | tail", output, status))
    with opened() as user:
        user.press("2")
        assert "▌" + row.rjust(len(row.lstrip()) + 1) in screen(user)
        assert lesson in user.detail.partition("\n")[0]


def test_a_card_that_a_review_picked_keeps_its_error_beside_the_models_quote(home):
    home.queue(home.failing())
    Model(home).answers(finding(skill="deploy", quote="./scripts/deploy.sh", blame=None))
    home.run("review", "--yes")
    with opened() as user:
        assert "(says the model)" in user.detail and stories.MISSING in user.detail


def test_one_of_the_other_lines_is_left_out_by_key_and_the_card_then_names_it(home):
    home.skill(text=stories.STEP)
    file = write(
        home.repo() / "CLAUDE.md", "Use `scripts/deploy.sh`.\nOr `scripts/deploy.sh -v`.\n"
    )
    commit(home.repo(), at=1_600_000_000)
    home.queue(stories.stale(home, "a", 9000))
    with opened((100, 50)) as user:
        assert "Also on 2 other lines" in user.detail
        user.press("2", "p", "n", "n", "space", "enter")
        assert "Mended SKILL.md:7 and 1 other line" in user.status
        assert "Also on 1 other line\n  `scripts/deploy.sh` in CLAUDE.md:2" in user.detail
    assert file.read_text() == "Use `ops/deploy.sh`.\nOr `scripts/deploy.sh -v`.\n"


def test_a_repeated_question_shows_and_sends_what_it_uncovered_and_stays_once_mended(home):
    text = "Review the change.\n"
    for name in "abc":
        script = home.script(name, time.time() - 9000, entrypoint="cli").user("review it")
        script.skill(home.skill("qa", text), text).bash("git diff").say("It is fine.")
        script.user("any gaps?").say(GAPS).user("fix them")
        home.save(script.tool("Edit", file_path="/shop/cart_test.py").say("Done."))
    model = Model(home)
    edit = {"file": "SKILL.md", "old": text, "new": f"{text}List what is not tested.\n"}
    model.says({"edits": [edit], "why": "List the gaps."})
    with opened() as user:
        user.press("2")
        assert "Yes: the empty cart is not tested" in user.detail and "Tr4il" not in user.detail
        assert 'After "fix them", it changed cart_test.py.' in user.detail
        user.press("p", "enter")
        user.until(lambda: "+ List what is not tested" in screen(user))
        user.press("enter")
        assert len(user.keys) == 1 and "Mended" in user.detail
    [request] = model.asked
    assert "the empty cart" in request["text"] and "Tr4il" not in request["text"]
    assert b"empty cart" not in stored_bytes(home)


def test_a_skills_page_folds_the_steps_that_no_run_took(home):
    home.skill(text=stories.STEP)
    home.queue(stories.stale(home, "a", 9000))
    with opened() as user:
        user.press("4")
        page = user.main.skill_pane
        assert "undo.sh" not in page.text and "1 step that no run took (f)" in page.text
        user.press("f")
        assert "undo.sh" in page.text
