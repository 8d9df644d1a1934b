"""Skills, commands and agents are found wherever the client finds them."""

import json

import pytest

from retrofit_watch.skills import files
from tests.support.home import commit, write

BODY = "# Work\n\nRun `./scripts/check.sh --all` before anything else.\n"
MANIFEST = {"name": "ops", "commands": ["./cmds/ship.md"], "agents": "./team", "skills": "./know"}


def define(path, name):
    return write(path, f"---\nname: {name} # as it is called\n---\n{BODY}")


def fails(script):
    return script.bash("./scripts/check.sh --all", "bash: ./scripts/check.sh: not found", 127)


@pytest.mark.parametrize("is_installed", [True, False], ids=["named paths", "among the skills"])
def test_a_plugins_files_are_blamed_and_its_idle_skills_listed(home, is_installed):
    if is_installed:
        root, folders = home.cached_skill("ops", "other").parents[1], ("cmds", "team", "know")
    else:
        root, folders = home.repo() / ".claude/skills/tools", ("commands", "agents", "skills")
    write(root / ".claude-plugin/plugin.json", json.dumps(MANIFEST))
    command = define(root / folders[0] / "ship.md", "ship")
    agent = define(root / folders[1] / "a.md", "scout")
    define(root / folders[2] / "idle/SKILL.md", "idle")
    commit(write(home.repo() / "README", "").parent)
    script = home.script("a").offer(**{"ops:idle": "Does nothing"})
    home.save(fails(script.command("ops:ship", BODY)))
    home.save(fails(home.script("b").agent("ops:scout", "go", BODY)))
    blamed = {e["skill"]: e["blame"]["path"] for e in home.json("patterns", "--json")}
    assert blamed == {"ops:ship": str(command), "ops:scout": str(agent)}
    assert [each["name"] for each in home.json("skills", "--unused", "--json")] == ["idle"]


def test_a_skill_at_a_plugins_root_counts_once(home):
    root = define(home.cached_skill("solo", "other").parents[1] / "SKILL.md", "lonely").parent
    home.save(fails(home.script().typed("solo:lonely").instructions(root, BODY)))
    assert [(e["name"], e["runs"]) for e in home.json("skills", "--json")] == [("solo", 1)]


@pytest.mark.parametrize(
    ("given", "name"),
    [("x # why", "x"), ('"x # y" # why', "x # y"), ("c#-tools\r", "c#-tools"), ("# none", "file")],
)
def test_a_comment_is_no_part_of_a_name(tmp_path, given, name):
    assert (
        files.read_declared_name(str(write(tmp_path / "file.md", f"---\nname: {given}\n---\n")))
        == name
    )
