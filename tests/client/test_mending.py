"""The whole loop on real runs: a failing line, its retro, its mend, and the proof."""

import json
import re
import shutil
import time

import pytest

from tests.client.conftest import submit
from tests.client.mock_api import call
from tests.support import instructions, stories
from tests.support.home import Home, commit, git, write
from tests.support.stories import MENDED, STEP
from tests.support.terminal import Terminal

OLD, NEW = (call("Bash", command=f"./{each}/deploy.sh --env qa") for each in ("scripts", "ops"))
LOAD = call("Skill", skill="deploy")


def with_a_script(client, home):
    write(
        client.project / "ops/deploy.sh",
        '#!/bin/sh\n[ -e down ] && echo "error: no such option: --env" && exit 2\necho ok\n',
    ).chmod(0o755)
    home.skill(text=STEP)
    client.api.scripts.update(old=[LOAD, OLD, NEW, "Done."], new=[LOAD, NEW, "Done."])


def status(home):
    return home.json("patterns", "--all", "--json")[0]["status"]


def test_four_of_four_then_none_of_three_then_it_comes_back(client, home):
    with_a_script(client, home)
    for _ in range(4):
        client.headless("go [[old]]")
    time.sleep(1)  # a commit's time is in whole seconds
    home.skill(text=MENDED, at=time.time())
    for _ in range(3):
        client.headless("go [[new]]")
    with client.tui() as terminal:
        terminal.send("2")
        terminal.expect("Holding: 0 of 3 runs")
        terminal.expect("4 of 4 runs failed")
        write(client.project / "down", "")
        client.headless("go [[new]]")
        terminal.expect("Came back: 1 of 4 runs")


def install(client, home):
    source = stories.marketplace(home)
    market = home.path / "market"
    offered = json.loads((market / ".claude-plugin/marketplace.json").read_text())
    write(
        market / ".claude-plugin/marketplace.json",
        json.dumps({**offered, "owner": {"name": "test"}}),
    )
    write(market / "ops/.claude-plugin/plugin.json", '{"name": "ops", "version": "1.0.0"}')
    commit(market, at=time.time() - 9000)
    assert client.run("plugin", "marketplace", "add", market).returncode == 0
    assert client.run("plugin", "install", "ops@chewiesoft-marketplace").returncode == 0
    client.api.scripts["old"] = [call("Skill", skill="ops:deploy"), OLD, "Done."]
    return source


def test_a_marketplace_added_from_a_folder_and_then_its_stale_copy(client, home):
    source = install(client, home)
    client.headless("go [[old]]")
    [found] = home.json("patterns", "--json")
    assert (len(found["pending"]), found["blame"]["path"], found["blame"]["line"]) == (
        1,
        str(source),
        3,
    )
    time.sleep(1)
    commit(write(source, MENDED).parent)
    [cached] = (home.cfg / "plugins/cache").glob("*/ops/1.0.0")
    client.run("plugin", "disable", "ops@chewiesoft-marketplace")
    client.headless("go [[old]]", "--plugin-dir", cached)
    assert status(home) == "old_copy"


def test_a_retro_writes_its_result_unasked_and_nothing_else(client, home):
    with_a_script(client, home)
    client.headless("go [[old]]")
    lesson = {"skill": "deploy", "kind": "pitfall", "prevents": "A lost script", "fix": "use ops"}

    def brief(request):
        return re.search(r"Read the brief at (\S+)", json.dumps(request["messages"]))[1]

    client.api.scripts[""] = [
        lambda request: call("Read", file_path=brief(request)),
        lambda request: call(
            "Write",
            file_path=brief(request).replace("brief.md", "result.json"),
            content=json.dumps({"lessons": [lesson]}),
        ),
        call("Write", file_path=str(client.project / "other.txt"), content="x"),
    ]

    def hold_a_retro(terminal):
        terminal.send("r")
        terminal.expect("Do you want to create other.txt")
        terminal.send("\x1b")
        terminal.pump(1)
        submit(terminal, "/exit")
        terminal.expect("How did the retro go?")
        terminal.expect("A lost script")

    with client.tui((120, 40)) as terminal:
        terminal.expect("SKILL.md:7")
        hold_a_retro(terminal)
        terminal.send("l")
        terminal.expect("1 entry done")
    assert not (client.project / "other.txt").exists()
    with client.tui((120, 40)) as terminal:
        terminal.send("3")
        terminal.expect("lesson: A lost script")
        terminal.send("R")
        terminal.expect("Read the brief at")
        terminal.pump(1)
        submit(terminal, "/exit")
        terminal.expect("3 History")
        hold_a_retro(terminal)
    assert "An earlier lesson" in client.api.last_seen()


def test_a_runners_failure_is_mended_in_another_home(client, home, tmp_path):
    with_a_script(client, home)
    client.headless("go [[old]]", "--max-turns", "3")
    assert home.run("export", tmp_path / "runs.json").returncode == 0
    shutil.rmtree(home.path)

    laptop = Home(tmp_path / "laptop")
    clone = laptop.repo("code/shop")
    file = laptop.skill(text=STEP, repo=clone) / "SKILL.md"
    environment = {**client.env, "HOME": str(laptop.path), "TMPDIR": str(tmp_path)}
    assert laptop.run("import", tmp_path / "runs.json", env=environment).returncode == 0
    with Terminal(["retrofit-watch-tui"], environment, cwd=clone) as terminal:
        terminal.expect("SKILL.md:7")
        terminal.send("p")
        terminal.expect("+ Run")
        terminal.send("\r")
        terminal.expect("Mended SKILL.md:7")
    assert file.read_text().endswith(MENDED)


@pytest.mark.parametrize("kind", ["command", "agent"])
def test_a_command_or_an_agent_fails_is_blamed_is_mended_and_holds(client, home, kind):
    with_a_script(client, home)
    head = "---\nname: ship\ndescription: Ships it\n---\n"
    file = write(client.project / f".claude/{kind}s/ship.md", head + STEP)
    commit(client.project, at=time.time() - 9000)
    client.api.scripts.update(old=[OLD, NEW, "Done."], new=[NEW, "Done."])

    def run(script):
        start = call("Agent", subagent_type="ship", description="Ship", prompt=f"[[{script}]]")
        client.api.scripts["spawn"] = [start, "Done."]
        client.headless(f"/ship [[{script}]]" if kind == "command" else "go [[spawn]]")

    run("old")
    [found] = home.json("patterns", "--json")
    assert (found["blame"]["path"], found["blame"]["line"]) == (str(file), 7)
    assert home.run("mend", found["id"], "--apply").returncode == 0
    time.sleep(1)
    for _ in range(3):
        run("new")
    assert status(home) == "holding"
    [skill] = home.json("skills", "--json")
    assert (skill["kind"], skill["tokens"]["input"]) == (kind, 100 * (3 + 3 * 2))
    assert [each["name"] for each in home.json("skills", "--unused", "--json")] == ["deploy"]


def test_a_stale_line_of_claude_md_fails_three_times_is_committed_and_holds(client, home):
    repo = instructions.shop(home)
    gone, there = (
        call("Read", file_path=f"{repo}/api/{folder}/cart.py") for folder in ("handlers", "routes")
    )
    client.api.scripts.update(old=[gone, there, "Done."], new=[there, "Done."])
    for _ in range(3):
        client.headless("go [[old]]")
    [found] = home.json("patterns", "--json")
    assert (found["skill"], found["blame"]["line"], found["pending"]) == ("CLAUDE.md", 5, [])
    assert home.run("mend", found["id"], "--apply", "--commit").returncode == 0
    assert "api/routes/" in git(repo, "show", "HEAD:CLAUDE.md")
    time.sleep(1)
    client.headless("go [[new]]")
    assert (status(home), home.queued()) == ("holding", [])
