"""Tokens and time: each request counts once, for the skill whose task it was."""

import json
import random
import shutil

import pytest

from retrofit_watch.runs import skill_task
from retrofit_watch.text import amounts
from tests.support import stories
from tests.support.home import json_lines, write
from tests.support.stories import MENDED, NOW, STEP

USAGE = {
    "input_tokens": 1,
    "output_tokens": 10,
    "cache_read_input_tokens": 100,
    "cache_creation_input_tokens": 1000,
}


def metered(home, session="s1", ago=9000):
    script = home.script(session, NOW - ago)
    script.usage = USAGE
    return script


def loaded(home, session="s1", ago=9000, text=STEP):
    return metered(home, session, ago).typed("deploy").instructions(folder(home), text)


def folder(home, name="deploy"):
    made = home.path / "proj/.claude/skills" / name
    return made if made.exists() else home.skill(name, STEP)


def skills(home):
    return {each["name"]: each for each in home.json("skills", "--json")}


def requests(home):
    return {name: e["tokens"] and e["tokens"]["input"] for name, e in skills(home).items()}


def test_the_four_counts_and_the_median_of_a_run(home):
    for session, calls in (("a", 1), ("b", 2), ("c", 9)):
        script = loaded(home, session)
        for _ in range(calls):
            script.bash("ls")
        home.save(script)
    found = skills(home)["deploy"]
    assert found["tokens"] == {"input": 12, "output": 120, "cache_read": 1200, "cache_write": 12000}
    assert (found["median_tokens"], found["median_seconds"], found["seconds"]) == (2222, 4, 24)
    assert home.run("skills").stdout.decode().splitlines()[1].split()[4:6] == ["2.2k", "4s"]


def test_a_transcript_with_no_usage_shows_nothing_and_pulls_no_median_down(home):
    home.save(stories.stale(home, "old", 9000, folder=folder(home)))
    assert (skills(home)["deploy"]["tokens"], skills(home)["deploy"]["median_tokens"]) == (
        None,
    ) * 2
    home.save(loaded(home).bash("ls"))
    assert skills(home)["deploy"]["median_tokens"] == 1111


def test_the_records_of_one_request_count_once_by_the_last(home):
    script = loaded(home)
    script.assistant({"type": "thinking", "thinking": ""}, "msg_1")
    script.request("Bash", {"command": "ls"}, "msg_1")
    script.usage = {**USAGE, "output_tokens": 77}
    script.request("Bash", {"command": "pwd"}, "msg_1")
    home.save(script)
    assert list(skills(home)["deploy"]["tokens"].values()) == [1, 77, 100, 1000]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("yes", 2),
        ("Now write the release notes for this version.", 1),
        ("次は今回のバージョンのリリースノートを書いて", 1),
    ],
)
def test_a_run_ends_with_its_task(home, prompt, expected):
    home.save(loaded(home).say("Deployed.").user(prompt).say("Done."))
    assert requests(home) == {"deploy": expected}


def test_it_ends_when_another_skill_loads_and_has_its_subagents(home):
    script = loaded(home).bash("ls")
    script.subagent("a1", "look").bash("ls").say("Found.")
    script.skill(folder(home, "lint"), STEP).say("Clean.")
    home.save(script)
    assert requests(home) == {"deploy": 5, "lint": 1}  # the call that loads `lint` is deploy's


@pytest.mark.parametrize("says_what_it_copied", [True, False])
def test_a_fork_counts_no_request_again(home, says_what_it_copied):
    script = loaded(home).bash("ls").say("Deploy?")
    fork = script.fork("fork", script.now + 500).user("yes").bash("deploy")
    for record in () if says_what_it_copied else fork.records:
        record.pop("requestSessionId", None)
    home.save(script), home.save(fork)
    assert requests(home) == {"deploy": 3}


def test_time_leaves_out_the_waits_for_the_user(home):
    script = loaded(home).wait(30).say("Deploy?").wait(3600).user("yes")
    question = script.request("AskUserQuestion", {})
    script.wait(600).result(question, "qa").wait(8).say("Deployed.")
    home.save(script)
    assert skills(home)["deploy"]["seconds"] == 31 + 1 + 9


def test_subagents_side_by_side_take_their_time_once(home):
    script = loaded(home)
    for name in ("a1", "a2"):
        script.subagent(name, "look").wait(50).say("Found.")
    home.save(script.wait(60).say("Done."))
    assert skills(home)["deploy"]["seconds"] == 65


def by_hand(files):
    """The last usage of each message, counted with no code of ours."""
    last = {}
    lines = (each for file in files for each in file.read_bytes().split(b"\n"))
    for record in (json.loads(each) for each in lines if each.endswith(b"}")):
        if record.get("type") == "assistant" and "usage" in record["message"]:
            last[record["message"]["id"]] = record["message"]["usage"]
    return [sum(each.get(name) or 0 for each in last.values()) for name in USAGE]


def counted(home):
    found = [each["tokens"].values() for each in home.json("skills", "--json") if each["tokens"]]
    return [sum(each) for each in zip([0] * 4, *found)]


@pytest.mark.parametrize("seed", range(5))
def test_any_sessions_sums_never_exceed_their_own(home, seed):
    chance, scripts = random.Random(seed), [loaded(home)]
    names = [folder(home, each) for each in ("deploy", "lint")]
    for n in range(60):
        script = chance.choice(scripts)
        chance.choice(
            [
                lambda s=script: s.bash("ls"),
                lambda s=script: s.say("Done.").user("go on"),
                lambda s=script: s.skill(chance.choice(names), chance.choice([STEP, MENDED])),
                lambda s=script, n=n: s.subagent(f"a{n}", "look").skill(names[1], STEP).say("Ok."),
                lambda s=script, n=n: scripts.append(s.fork(f"f{n}", s.now + 9)),
            ]
        )()
    for script in scripts:
        for record in script.records if seed % 2 else ():
            record.pop("requestSessionId", None)
        home.save(script)
    total = by_hand((home.cfg / "projects").rglob("*.jsonl"))
    assert 0 < counted(home)[0] <= total[0]


def test_a_real_session_that_is_all_one_run(home, samples):
    [real] = (samples / "public/irrlicht").glob("2f7a33aa*.jsonl")
    script = home.script(real.stem, 1).typed("deploy").instructions(folder(home), STEP)
    script.records += [each for each in json_lines(real) if each.get("type") == "assistant"]
    script.records = [each for each in script.records if '"name": "Skill"' not in json.dumps(each)]
    home.save(script)
    assert counted(home) == by_hand([home.transcript(script)])
    assert (sum(by_hand([real])), by_hand([real])[1]) == (5_782_467, 37_272)


def test_no_public_samples_sums_exceed_its_own(home, samples):
    shutil.copytree(samples / "public", home.cfg / "projects")
    files = (home.cfg / "projects").rglob("*.jsonl")
    assert all(0 < ours <= own for ours, own in zip(counted(home), by_hand(files)))


def test_what_a_pattern_lost_and_what_its_mend_saved(home):
    for n in range(2):
        script = loaded(home, f"old{n}").bash("./scripts/deploy.sh --env qa", stories.MISSING, 127)
        home.save(script.bash("ls ops").wait(56).bash("./ops/deploy.sh --env qa", "Deployed."))
    assert home.json("patterns", "--json")[0]["lost"] == {"calls": 4, "seconds": 120}
    home.skill(text=MENDED, at=NOW - 5000)
    home.save(loaded(home, "new", 100, MENDED).bash("./ops/deploy.sh --env qa", "Deployed."))
    [found] = home.json("patterns", "--all", "--json")
    assert found["run_before_mend"] == {"tokens": 3333, "seconds": 62, "runs": 2}
    assert found["run_since_mend"] == {"tokens": 1111, "seconds": 2, "runs": 1}
    [detail] = home.json("skills", "deploy", "--json")
    assert [each["median_tokens"] for each in detail["versions"]] == [3333, 1111]
    assert "cost 4 calls, 2m00s" in home.run("report", found["id"]).stdout.decode()


def test_the_costlier_of_two_equal_patterns_comes_first(home):
    for name, detours, ago in (("dear", 3, 9000), ("cheap", 0, 100)):
        script = metered(home, name, ago).skill(folder(home, name), STEP)
        script.bash("./scripts/deploy.sh --env qa", stories.MISSING, 127)
        for _ in range(detours):
            script.bash("ls")
        home.save(script.bash("./ops/deploy.sh --env qa", "Deployed."))
    assert [each["skill"] for each in home.json("patterns", "--json")] == ["dear", "cheap"]
    orders = ("tokens", "last")
    firsts = [home.json("skills", "--order", each, "--json")[0]["name"] for each in orders]
    assert firsts == ["dear", "cheap"]


def test_an_export_carries_the_figures(home, tmp_path):
    home.save(loaded(home).bash("ls"))
    before = skills(home)["deploy"]
    assert home.run("export", tmp_path / "runs.json").returncode == 0
    shutil.rmtree(home.cfg)
    assert home.run("import", tmp_path / "runs.json").returncode == 0
    assert [skills(home)["deploy"][e] for e in ("tokens", "seconds")] == [before["tokens"], 2]


def test_amounts():
    sizes = (None, 0, 999, 1000, 9949, 9950, 999_499, 999_500, 2.5e9)
    assert " ".join(map(amounts.tokens, sizes)) == " 0 999 1.0k 9.9k 10k 999k 1.0M 2.5G"
    assert " ".join(map(amounts.duration, (None, 0, 59.6, 3599, 3660))) == " 0s 1m00s 59m59s 1h01m"


def test_subagents_that_each_load_the_skill_take_their_time_once(home):
    script = loaded(home)
    for name in ("a1", "a2"):
        script.subagent(name, "look").skill(folder(home), STEP).wait(45).say("Found.")
    home.save(script.wait(60).say("Done."))
    assert skills(home)["deploy"]["seconds"] == 65


def test_a_subagent_works_for_the_version_that_started_it(home):
    script = loaded(home)
    script.subagent("a1", "look").bash("./scripts/deploy.sh --env qa", stories.MISSING, 127)
    home.save(script.wait(9).typed("deploy").instructions(folder(home), MENDED).say("Done."))
    [skill] = home.json("skills", "deploy", "--json")
    assert [(e["failing"], e["tokens"]["input"]) for e in skill["versions"]] == [(1, 2), (0, 1)]


def test_the_time_that_a_session_lay_closed_is_a_wait(home):
    script = loaded(home).bash("ls").wait(3600)
    filler = {"model": "<synthetic>", "content": [{"type": "text", "text": "No response."}]}
    home.save(script.add("assistant", message=filler))
    assert skills(home)["deploy"]["seconds"] < 10


def test_the_time_before_a_refusal_is_a_wait(home):
    script = loaded(home)
    call = script.request("Bash", {"command": "deploy"})
    home.save(script.wait(3600).result(call, "The user doesn't want to proceed with this", True))
    assert skills(home)["deploy"]["seconds"] < 10


def test_it_ends_when_one_of_the_clients_own_skills_loads(home):
    script = loaded(home)
    call = script.request("Skill", {"skill": "simplify"})
    script.result(call, "Launching skill: simplify")
    home.save(script.user("Simplify the code.", isMeta=True, sourceToolUseID=call).bash("ls"))
    assert requests(home) == {"deploy": 1}


def test_and_with_a_built_in_command_that_starts_a_turn(home):
    script = loaded(home).say("Deployed.").command("init", "Analyse this codebase.")
    home.save(script.say("Shall I write it?").user("yes").bash("ls"))
    assert requests(home) == {"deploy": 1}


def test_a_long_task_after_a_short_request_is_not_all_the_skills(home):
    script = loaded(home).say("Deployed.").user("now write the changelog")
    for n in range(60):
        script.bash(f"echo {n}")
    home.save(script)
    assert requests(home)["deploy"] <= 1 + skill_task.MAX_CALLS


@pytest.mark.parametrize(("kind", "output"), [("advisor_message", 17), ("message", 10)])
def test_an_advisors_tokens_count_too(home, kind, output):
    script = loaded(home)
    script.usage = {**USAGE, "iterations": [{"type": kind, "output_tokens": 7}, None]}
    home.save(script.say("Done."))
    assert skills(home)["deploy"]["tokens"]["output"] == output


@pytest.mark.parametrize(
    ("tool", "seconds", "is_work"),
    [("Edit", 131 * 3600, False), ("Edit", 300, False), ("Bash", 7200, False), ("Bash", 500, True)],
)
def test_a_wait_for_permission_is_left_out(home, tool, seconds, is_work):
    script = loaded(home, ago=200 * 3600)
    call = script.request(tool, {"command": "make"} if tool == "Bash" else {"file_path": "/a"})
    home.save(script.wait(seconds).result(call).say("Done."))
    assert (skills(home)["deploy"]["seconds"] >= seconds) == is_work


def test_records_that_a_subagents_file_repeats_count_once(home):
    script = stories.stale(home, "s1", 9000, folder=folder(home), fix="")
    repeated = home.save(script).read_text()
    own = home.script("other").bash("make", "make: no rule", 2).records
    own = "".join(json.dumps({**each, "uuid": f"own{n}"}) + "\n" for n, each in enumerate(own))
    write(home.transcript(script).with_suffix("") / "subagents/agent-a1.jsonl", repeated + own)
    points = home.json("evidence", home.transcript(script), "--json")["points"]
    assert [each["summary"] for each in points] == [stories.MISSING, "make: no rule"]
