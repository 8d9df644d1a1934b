"""Mending a repo's instructions."""

import json
import time

import pytest

from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.store.documents import Lesson
from tests.commands.test_mend import MendCommand
from tests.support.home import commit, git, write
from tests.support.instructions import LOADED, TEXT, guessing, misled, save_three, session, shop
from tests.support.model import Model
from tests.support.stories import NOW

RULE = "- Use `simbuild --device iPhone17`, not `simbuild --device iPhone16`.\n"


def test_the_path_that_the_runs_agree_on_needs_no_model_and_then_holds(home):
    repo = shop(home)
    save_three(home, lambda name: misled(home, name))
    mend = MendCommand(home)
    mend("--apply")
    assert (repo / "CLAUDE.md").read_text() == TEXT.replace("handlers/", "routes/")
    assert (mend.model.asked, mend.pattern["status"]) == ([], "mended")
    later = session(home, "d", NOW - time.time() - 5, LOADED.replace("handlers/", "routes/"))
    home.save(later.tool("Read", "", file_path=f"{repo}/api/routes/cart.py"))
    assert mend.pattern["status"] == "holding"


@pytest.mark.parametrize(
    ("name", "line"), [("layout.txt", "See @layout.txt."), ("docs/a.md", "See **@docs/a.md**")]
)
def test_an_imported_file_is_mended(home, name, line):
    file = write(home.repo() / name, LOADED)
    shop(home, line)
    for id_ in "abc":
        script = session(home, id_, text="").project_files({"CLAUDE.md": line, name: LOADED})
        script.tool("Read", error="File does not exist.", file_path="api/handlers/cart.py")
        home.save(script.tool("Read", "", file_path="api/routes/cart.py"))
    MendCommand(home)("--apply")
    assert file.read_text() == LOADED.replace("handlers/", "routes/")


def test_a_new_line_goes_to_the_root_file_and_says_what_it_costs(home):
    repo = shop(home)
    save_three(home, lambda name: guessing(session(home, name)))
    mend = MendCommand(home)
    assert "9 words longer" in mend()[1]
    mend("--apply")
    assert (repo / "CLAUDE.md").read_text().endswith(RULE)


def test_a_missing_root_file_is_created_taken_back_and_committed(home):
    repo = shop(home, None)
    save_three(home, lambda name: guessing(session(home, name, text="")))
    mend = MendCommand(home)
    git(repo, "apply", "--check", write(home.path / "new.diff", mend()[0]))
    mend("--apply")
    assert (repo / "CLAUDE.md").read_text() == RULE
    mend("--undo")
    assert git(repo, "status", "--porcelain") == ""
    mend("--apply", "--commit")
    assert git(repo, "show", "HEAD:CLAUDE.md").strip() == RULE.strip()
    assert git(repo, "status", "--porcelain") == ""


def test_a_root_file_that_git_does_not_track_is_neither_edited_nor_sent(home):
    repo = shop(home, None)
    write(repo / "CLAUDE.md", "My diary.\n")
    save_three(home, lambda name: guessing(session(home, name, text="My diary.")))
    mend = MendCommand(home)
    assert "private" in mend("--apply", status=1)[1]
    mend.ask(("CLAUDE.md", "", "- Use iPhone17."), status=1)
    assert (repo / "CLAUDE.md").read_text() == "My diary.\n"
    assert not any("diary" in each["text"] for each in mend.model.asked)


def test_a_model_is_asked_for_the_shortest_line_and_may_not_import_a_private_file(home):
    shop(home)
    save_three(home, lambda name: guessing(session(home, name)))
    mend = MendCommand(home)
    assert "refused" in mend.ask(("CLAUDE.md", "# Shop", "# Shop\n@~/.ssh/config"), status=1)[1]
    assert (
        "+Build for iPhone17."
        in mend.ask(("CLAUDE.md", "# Shop", "# Shop\nBuild for iPhone17."))[0]
    )
    assert "shortest" in mend.model.asked[0]["prompt"]


def test_a_retros_lesson_for_claude_md_is_mended_there(home, triage):
    repo = shop(home)
    home.save(session(home, "a").skill(home.skill(), "Go.\n").bash("ls"))
    [deploy] = [skill for skill in triage.update().runs if skill.name == "deploy"]
    lesson = Lesson("deploy", "pitfall", "no device", "A failed build", "name it", "CLAUDE.md")
    triage.conclude(RetroTopic(skill=deploy), None, [lesson])
    id_ = home.json("skills", "deploy", "--json")[0]["lessons"][0]["id"]
    edit = {"file": "CLAUDE.md", "old": "# Shop", "new": "# Shop\nBuild for iPhone17."}
    Model(home).says({"edits": [edit], "why": "Name the device."})
    for flags in (["--ask", "--yes"], ["--apply"]):
        assert home.run("mend", id_, *flags).returncode == 0
    assert "Build for iPhone17." in (repo / "CLAUDE.md").read_text()


def test_an_ignore_rule_for_the_top_of_the_repo_says_nothing_of_a_path_further_down(home):
    text = "In `api/`:\n- `handlers/cart.py`: the cart\n"
    write(home.repo() / ".gitignore", "/handlers\n")
    shop(home, text)
    for name in "abc":
        script = misled(home, name)
        script.records[1]["attachment"]["files"][0]["content"] = text
        home.save(script)
    assert "Git ignores" not in MendCommand(home)()[1]


def test_only_a_change_that_can_be_for_this_lesson_is_its_mend(home):
    repo = shop(home)
    save_three(home, lambda name: guessing(misled(home, name)))
    commit(write(repo / "CLAUDE.md", f"{TEXT}Be brief.\n").parent, at=NOW - 5000)
    stale, missing = (each["id"] for each in home.json("patterns", "--json"))

    def status_once_marked():
        home.run("patterns", "--done", missing, "--outcome", "lessons")
        [found] = [
            each for each in home.json("patterns", "--all", "--json") if each["id"] == missing
        ]
        home.run("patterns", "--undo", missing)
        return found["status"]

    assert status_once_marked() == "decided"
    write(repo / "CLAUDE.md", f"{TEXT}Build for iPhone17.\n")
    assert status_once_marked() == "mended"
    home.run("mend", stale, "--apply")
    assert status_once_marked() == "decided"


def test_a_long_subject_ends_with_a_clause(home):
    shop(home)
    save_three(home, lambda name: guessing(session(home, name)))
    mend = MendCommand(home)
    why = "Name the simulator to build for, because agents keep guessing one that is gone."
    answer = mend.ask(("CLAUDE.md", "# Shop", "# Shop\nUse 17."), why=why, flags=["--json"])[0]
    assert json.loads(answer)["message"].startswith("CLAUDE.md: name the simulator to build for\n")
