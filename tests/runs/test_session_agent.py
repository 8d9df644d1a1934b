"""An agent that is the whole session, as with `claude -p --agent NAME`."""

import shutil

import pytest

from tests.support.boards import stored_bytes
from tests.support.home import Home, commit, write
from tests.support.kit import pattern, retry, rows
from tests.support.model import Model, finding
from tests.support.stories import MENDED, MISSING, NOW, STEP

USAGE = {"input_tokens": 10, "output_tokens": 1}


@pytest.fixture
def file(home):
    file = write(home.repo() / ".claude/agents/shipper.md", f"---\nname: ship\n---\n{STEP}")
    commit(home.repo(), at=NOW - 90_000)
    return file


def begin(home, session="s1", ago=9000, text=STEP, name="ship", **fields):
    script = home.script(session, NOW - ago, **fields)
    script.usage = USAGE
    return script.agent(name, "Ship the branch that is checked out, and tell me how it went.", text)


def stumble(script):
    script.bash("./scripts/deploy.sh --env qa", MISSING, 127)
    return script.bash("./ops/deploy.sh --env qa", "ok").say("Done.").exit()


def tokens(home):
    return {each["name"]: each["tokens"]["input"] for each in home.json("skills", "--json")}


def test_it_fails_is_found_is_blamed_is_mended_and_holds(home, file):
    home.stop(stumble(begin(home)))
    assert home.queued() == []
    home.run("scan", "--add")
    found = pattern(home, "deploy.sh")
    assert (found["blame"]["path"], found["blame"]["line"]) == (str(file), 6)
    assert found["pending"] == [home.queued()[0]["id"]]
    assert home.json("mend", found["id"], "--apply", "--json")["edits"][0]["file"] == "shipper.md"
    assert (file.read_text().endswith(MENDED), home.outcomes()) == (True, {"s1": "lessons"})
    home.save(begin(home, "s2", -7200, MENDED).bash("./ops/deploy.sh --env qa", "ok"))
    assert pattern(home, "deploy.sh")["status"] == "holding"
    [skill] = home.json("skills", "@ship", "--json")
    assert (skill["kit"], len(skill["versions"]), skill["headless"]) == (None, 2, 2)


def test_a_skill_that_it_loads_has_its_own_run_and_each_request_counts_once(home, file):
    lint = "Run `./tools/lint.sh --strict`.\n"
    script = begin(home).bash("ls").skill(home.skill("lint", lint), lint)
    script.bash("./tools/lint.sh --strict", "bash: ./tools/lint.sh: No such file", 127)
    home.save(script.bash("./scripts/deploy.sh --env qa", MISSING, 127))
    assert [pattern(home, each)["skill"] for each in ("lint.sh", "deploy.sh")] == ["lint", "ship"]
    assert tokens(home) == {"ship": 20, "lint": 20}


def test_a_command_that_both_give_is_the_skills(home, file):
    script = begin(home).skill(home.skill(text=STEP), STEP)
    home.save(script.bash("./scripts/deploy.sh --env qa", MISSING, 127))
    assert pattern(home, "deploy.sh")["skill"] == "deploy"


def test_its_task_lasts_to_the_end_and_it_takes_over_when_a_skills_is_done(home, file):
    script = begin(home).skill(home.skill("lint", "Lint.\n"), "Lint.\n")
    for number in range(30):
        script.bash(f"touch f{number}")
    home.save(script.bash("sync --auto", "unknown flag: --auto", 2))
    found = pattern(home, "--auto")
    assert (found["skill"], found["relevance"]) == ("ship", "near")
    assert tokens(home) == {"lint": 200, "ship": 120}


def test_a_retry_is_a_second_run_and_what_it_copied_counts_once(home, file):
    first = stumble(begin(home))
    home.save(first)
    second = retry(first, "s2", "The gate failed, as there is no pr_url. Fix exactly that.")
    home.save(second.say("There is one now.").exit())
    home.save(retry(second, "s3", "The gate failed once more.").bash("git push").exit())
    assert rows(home) == [("ship", None, True, 3, 1)]
    assert (tokens(home), pattern(home, "deploy.sh")["sessions"]) == ({"ship": 50}, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Explore", "You are an agent."),
        ("Explore", ""),
        ("adhoc", "Given with --agents."),
        ("ship", "Given too."),
    ],
)
def test_one_that_is_built_in_or_given_on_the_command_line_is_left_out(home, file, name, text):
    home.save(stumble(begin(home, name=name, text=text)))
    assert rows(home) == []


def test_with_no_recorded_text_it_is_a_run_with_no_steps(home, file):
    home.save(stumble(begin(home, text="")))
    [skill] = home.json("skills", "ship", "--json")
    assert (skill["runs"], skill["versions"], pattern(home, "deploy.sh")["blame"]) == (1, [], None)


def test_the_notes_in_its_memory_are_not_its_text(home, file):
    for number in range(2):
        text = f"{STEP.strip()}\n\n# Persistent Agent Memory\n\nA private note, {number}."
        home.save(stumble(begin(home, f"s{number}", text=text)))
    assert len(home.json("skills", "ship", "--json")[0]["versions"]) == 1
    assert b"private note" not in stored_bytes(home)


def test_a_new_text_in_a_resumed_session_is_a_new_version(home, file):
    script = stumble(begin(home)).user("Once more.")
    script.add("attachment", attachment={"type": "prompt_snapshot", "systemPrompt": [MENDED]})
    home.save(script.bash("./ops/deploy.sh --env qa", "ok"))
    [skill] = home.json("skills", "ship", "--json")
    assert (skill["runs"], [each["failing"] for each in skill["versions"]]) == (1, [1, 0])


def test_a_review_is_sent_its_text_and_can_blame_a_line(home, file):
    model, line = Model(home), "Run `./scripts/deploy.sh --env <name>`."
    home.save(begin(home).bash("./scripts/deploy.sh --env qa", "Deployed to prod").exit())
    model.answers(finding(skill="ship", event="5", quote="to prod", blame=line))
    assert home.json("review", "--yes", "--json")["dropped"] == 0
    assert f"## shipper.md, as loaded\n| # Deploy\n| {line}" in model.asked[0]["text"]
    assert home.json("patterns", "--json")[0]["blame"]["path"] == str(file)


@pytest.mark.parametrize("as_transcript", [False, True])
def test_a_runners_phase_is_mended_in_another_home(
    home, file, tmp_path, monkeypatch, as_transcript
):
    transcript = shutil.copy(home.save(stumble(begin(home))), tmp_path)
    home.run("export", tmp_path / "runs.json")
    laptop = Home(tmp_path / "laptop")
    shutil.move(home.repo(), laptop.path / "proj")
    monkeypatch.setenv("HOME", str(laptop.path))
    monkeypatch.chdir(laptop.path / "proj")
    laptop.run("import", transcript if as_transcript else tmp_path / "runs.json")
    assert (rows(laptop), len(laptop.json("queue"))) == ([("ship", None, True, 1, 1)], 1)
    assert laptop.run("mend", pattern(laptop, "deploy.sh")["id"], "--apply").returncode == 0
    assert (laptop.path / "proj/.claude/agents/shipper.md").read_text().endswith(MENDED)


def test_the_public_sessions_are_runs_of_their_agents(home, samples):
    shutil.copytree(samples / "public/fullsend", home.cfg / "projects/-workspace")
    agents = {e["name"]: e["runs"] for e in home.json("skills", "--json") if e["kind"] == "agent"}
    assert agents == {"test-agent": 2, "triage": 1}


def test_the_clients_own_record_of_a_phase_is_blamed_with_no_file_at_hand(home, samples):
    [point] = home.json("evidence", samples / "hosts/phases/agent-only.jsonl", "--json")["points"]
    assert (point["skill"], point["relevance"]) == ("sdd-publisher", "tied")
    assert point["blame"]["text"] == "Run `./scripts/check-gates.sh --all` before you push."


def test_what_follows_the_gates_prompt_is_the_same_task(home, samples):
    found = home.json("evidence", samples / "hosts/phases/retry.jsonl", "--json")
    assert [(e["line"], e["relevance"]) for e in found["points"]] == [(16, "tied"), (32, "near")]
    assert [(e["line"], e["text"][:18]) for e in found["retries"]] == [(25, "The gate for phase")]
