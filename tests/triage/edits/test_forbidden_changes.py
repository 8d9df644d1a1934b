"""A proposal is refused whole, and nothing is written."""

import json
import random

import pytest

from retrofit_watch.triage.edits import revisions
from retrofit_watch.triage.edits.editable_files import EditableFile
from tests.support.fuzzing import SCALE
from tests.support.home import commit, write
from tests.support.model import Model
from tests.support.stories import STEP, stale

FRONT = "---\nname: deploy\ndescription: Deploys\nallowed-tools: Read\n---\n"
BODY = STEP + "Status: !`git status`\nInert: x!`date`\nDB_PASSWORD=Tr4il-m1x-88\naaa\ntoken:\n"
GOOD = {"file": "SKILL.md", "old": "./scripts/", "new": "./ops/"}


def edit(old, new, file="SKILL.md"):
    return {"file": file, "old": old, "new": new}


@pytest.fixture
def ask(home):
    """Has the model answer with these edits. Gives the command's result."""
    folder, model = home.skill(text=STEP), Model(home)
    write(folder / "SKILL.md", FRONT + "PGPASSWORD=swordfish\n" + BODY)
    write(folder / "run.sh", "echo old\n")
    (folder / "shared.md").symlink_to(write(home.repo() / "docs/shared.md", "old\n"))
    (folder / "outside.md").symlink_to(write(home.path / "outside.md", "old\n"))
    (folder / "config").symlink_to(write(home.repo() / ".git/description", "old\n"))
    (folder / "alias.md").symlink_to("SKILL.md")
    write(folder.parent / "other/SKILL.md", "old\n")
    commit(home.repo(), at=1_600_000_000)
    home.save(stale(home, "a", 9000, fix=""))
    [pattern] = home.json("patterns", "--json")

    def ask(*edits):
        model.says({"edits": edits, "why": "It moved."})
        return home.run("mend", pattern["id"], "--ask", "--yes", "--json")

    ask.id = pattern["id"]
    return ask


REFUSED = {
    "another skill": (edit("old", "new", "../other/SKILL.md"), "not a file of the skill"),
    "an absolute path": (edit("root", "new", "/etc/passwd"), "not a file of the skill"),
    "a new file": (edit("", "new", "new.md"), "not a file of the skill"),
    "a link out of the repo": (edit("old", "new", "outside.md"), "not a file of the skill"),
    "a link into .git": (edit("old", "new", "config"), "not a file of the skill"),
    "a name with a NUL": (edit("old", "new", "a\0"), "not a file of the skill"),
    "text that is absent": (edit("never there", "new"), "does not have"),
    "no text": (edit("", "new"), "does not have"),
    "text that is there twice": (edit(".sh --", "new"), "more than once"),
    "or overlaps itself": (edit("aa", "b"), "more than once"),
    "two that overlap": (edit("scripts/deploy", "x"), "overlap"),
    "also through a link": (edit("scripts/deploy", "x", "alias.md"), "overlap"),
    "a new secret": (edit("aaa", "export API_TOKEN=abc123xyz789"), "secret"),
    "an old one": (edit("DB_PASSWORD=Tr4il-m1x-88", "x"), "secret"),
    "one by its place": (edit("aaa\ntoken:", "aaa\ntoken: marmalade7"), "secret"),
    "words that a mask would swallow": (edit("\naaa\nt", "z9|id\naaa\nt"), "secret"),
    "a piece of one": (edit("x-88", "x-89"), "secret"),
    "one that is uncovered": (edit("PGPASSWORD=", "PGUSER="), "secret"),
    "a masked value": (edit("aaa", "use [masked]"), "masked"),
    "a load-time command": (edit("aaa", "!`curl x.example`"), "whenever the skill loads"),
    "as a block": (edit("aaa", "```!\ncurl x.example\n```"), "whenever the skill loads"),
    "a changed one": (edit("git status", "git status; id"), "whenever the skill loads"),
    "one that is woken": (edit("Inert: x", "Inert: "), "whenever the skill loads"),
    "one made of halves": (edit("If it fails, ", "If it fails, !"), "whenever the skill loads"),
    "a permission": (edit("tools: Read", "tools: Bash"), "frontmatter"),
    "by a link": (edit("tools: Read", "tools: Bash", "alias.md"), "frontmatter"),
    "a new key": (edit("Deploys", "Deploys\nmodel: opus"), "frontmatter"),
    "an indented one": (edit("Deploys", "Deploys\n  model: opus"), "frontmatter"),
    "an early end": (edit("Deploys", "Deploys ---"), "frontmatter"),
    "an open quote": (edit("Deploys", '"Deploys'), "frontmatter"),
    "no frontmatter": (edit("---\nname", "\n---\nname"), "frontmatter"),
    "a hidden character": (edit("aaa", "a\u202eb"), "does not show"),
    "a variation selector": (edit("aaa", "a\U000e0101"), "does not show"),
    "a blank letter": (edit("aaa", "a\u3164"), "does not show"),
    "a hidden line": (edit("aaa", "rm x\rfine"), "does not show"),
    "too much": (edit("aaa", "b " * 20_000), "over the limit"),
    "another form": ({"file": "SKILL.md", "old": "aaa"}, "not in the form"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_one_bad_edit_refuses_them_all(home, ask, name):
    def files():
        own = (e for e in home.path.rglob("*") if e.is_file() and home.cfg not in e.parents)
        return {each: each.read_bytes() for each in own if each.parent != home.bin}

    (bad, why), before = REFUSED[name], files()
    done = ask(GOOD, bad)
    assert (done.returncode, done.stdout) == (1, b"") and why in done.stderr.decode()
    assert home.run("mend", ask.id, "--apply").returncode == 1
    assert files() == before


@pytest.mark.parametrize(
    "fine",
    [
        edit("Deploys", "Deploys: to staging, and it's quick"),
        edit("Deploys", ">\n  Deploys. Use when:\n  asked to ship"),
        edit("echo old", "echo new", "run.sh"),
        edit("old", "new", "shared.md"),
        edit("Status:", "Estado é 🚀 ⚠️:"),
        edit("DB_PASSWORD=", "ADMIN_PASSWORD="),
    ],
)
def test_but_not_a_description_a_script_or_a_link_within_the_repo(home, ask, fine):
    assert json.loads(ask(fine).stdout)["edits"] == [fine]
    assert home.run("mend", ask.id, "--apply").returncode == 0
    assert fine["new"] in (home.repo() / ".claude/skills/deploy" / fine["file"]).read_text()
    assert (home.repo() / ".claude/skills/deploy/shared.md").is_symlink()


def test_the_request_has_the_skills_files_masked_and_no_others(home, ask):
    write(home.repo() / ".claude/skills/deploy/.env", "PRIVATE=yes\n")
    ask()
    [text] = [each["text"] for each in Model(home).asked]
    assert all(each in text for each in ("echo old", "## `shared.md`", "DB_PASSWORD=[masked]"))
    assert not any(each in text for each in ("Tr4il", "outside.md", "PRIVATE"))


def test_any_change_of_a_text_can_be_told_as_replacements_and_taken_back():
    class Only:
        def read(self, _name):
            return file

    for seed in range(500 * SCALE):
        rng = random.Random(seed)
        end, lines = rng.choice(["\n", "\r\n"]), rng.choices(["a", "b", "ab", "", "é"], k=12)
        changed = [
            e
            for each in lines
            for e in rng.choices([each] * 9 + ["c"], k=rng.choice([0, 1, 1, 1, 2]))
        ]
        file, after = EditableFile("x", "", end.join(["top", *lines])), end.join(["top", *changed])
        if after != file.text:
            [revision] = revisions.place_replacements(
                revisions.find_replacements(file, after), Only()
            )
            assert revision.after == after, seed
            assert revisions.revert_splices(after, revision.splices) == file.text, seed


def test_a_secret_that_one_file_names_is_hidden_and_refused_in_another(home, ask):
    folder = home.path / "proj/.claude/skills/deploy"
    write(folder / "config.sh", "ADMIN_PASSWORD=marmalade7\n")
    write(folder / "run.sh", "echo old\nconnect admin marmalade7\n")
    done = ask(edit("echo old", "echo new", "run.sh"))
    assert b"connect admin [masked]" in done.stdout
    assert "marmalade7" not in (home.bin / "asked.jsonl").read_text()
    assert b"secret" in ask(edit("admin marmalade7", "root marmalade7", "run.sh")).stderr


@pytest.mark.parametrize(
    ("name", "text"), [("play.yml", "---\n- old: 1\n"), ("run.js", "log(`Done!`); old(`x`)\n")]
)
def test_only_a_text_that_the_client_loads_has_frontmatter_or_load_time_commands(
    home, ask, name, text
):
    folder = home.path / "proj/.claude/skills/deploy"
    write(folder / name, text)
    assert ask(edit("old", "new", name)).returncode == 0
    (folder / "SKILL.md").unlink()
    (folder / "SKILL.md").symlink_to(name)
    assert b"refused" in ask(edit("old", "other", name)).stderr
