"""A status says no more than the runs show."""

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.reports import status_words
from tests.support.boards import decide, pattern, status
from tests.support.stories import MENDED, NOW, STEP, loading, stale

BARE = MENDED.partition("If it fails")[0]
MENDED_CALL = "./ops/deploy.sh --env qa"


@pytest.fixture
def after_a_mend(home):
    home.skill(text=STEP)
    home.save(stale(home, "a", 9000))
    home.skill(text=BARE, at=NOW - 5000)
    return loading(home, "b", 3000, BARE)


def notice(call, ending, summary):
    tags = {"task-id": "b1", "tool-use-id": call, "status": ending, "summary": summary}
    inside = "".join(f"<{name}>{value}</{name}>\n" for name, value in tags.items())
    return f"<task-notification>\n{inside}</task-notification>"


@pytest.mark.parametrize("was_asked_for", [True, False])
@pytest.mark.parametrize("is_mid_turn", [True, False])
@pytest.mark.parametrize(
    ("ending", "summary", "expected"),
    [
        ("failed", "Deploy failed with exit code 1", "came_back"),
        ("completed", "Deploy completed (exit code 0)", "holding"),
        ("killed", "Deploy was stopped", "mended"),
        ("failed", "Deploy failed with exit code 143", "mended"),
        (None, "", "mended"),
    ],
)
def test_a_step_in_the_background(
    home, triage, after_a_mend, ending, summary, expected, is_mid_turn, was_asked_for
):
    script = after_a_mend
    call = script.request("Bash", {"command": MENDED_CALL, "run_in_background": was_asked_for})
    script.result(call, "Command running in background with ID: b1. Output is in /tmp/b1.output")
    text = notice(call, ending, summary)
    if ending and is_mid_turn:
        queued = {"type": "queued_command", "commandMode": "task-notification", "prompt": text}
        script.add("attachment", attachment=queued)
    elif ending:
        script.user(text)
    home.save(script)
    assert status(triage, "deploy.sh") == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [("error: no such cluster", "came_back"), ("FAILED t.py::test_a - assert 0", "mended")],
)
def test_its_output_says_why_if_the_agent_reads_it(home, triage, after_a_mend, output, expected):
    call = after_a_mend.request("Bash", {"command": MENDED_CALL, "run_in_background": True})
    after_a_mend.result(call, "Command running in background with ID: b1.")
    after_a_mend.user(notice(call, "failed", "Deploy failed with exit code 1"))
    home.save(after_a_mend.tool("Read", f"     1\t{output}", file_path="/tmp/b1.output"))
    [found] = triage.update().patterns.values()
    assert found.status.value == expected
    assert [each.summary for each in found.returns] == [output] * (expected == "came_back")


@pytest.mark.parametrize(
    ("error", "expected"),
    [("curl: could not resolve host", "mended"), ("FAILED t.py::test_a - assert 0", "holding")],
)
def test_a_step_that_something_else_stopped_has_not_passed(
    home, triage, after_a_mend, error, expected
):
    home.save(after_a_mend.bash(MENDED_CALL, error, 1))
    assert status(triage) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [("nohup {} >log &", "mended"), ("{} & wait", "holding"), ("serve & {}", "holding")],
)
def test_a_step_that_the_shell_did_not_wait_for(home, triage, after_a_mend, command, expected):
    home.save(after_a_mend.bash(command.format(MENDED_CALL)))
    assert status(triage) == expected


def test_a_failure_that_the_skill_provides_for_is_no_pass(home, triage):
    home.skill(text=STEP)
    home.save(stale(home, "a", 9000))
    home.skill(text=MENDED, at=NOW - 5000)
    home.save(loading(home, "b", 3000, MENDED).bash(MENDED_CALL, "error: no cluster", 2))
    assert status(triage) == "mended"


LINE = "Run `forge check --strict --env qa` first."
FLAG, SILENT = "error: unknown flag: --strict", "error: it went wrong"
MISSING = "bash: ./go.sh: No such file or directory"


@pytest.mark.parametrize(
    ("before", "error", "after", "is_a_mend"),
    [
        (LINE, FLAG, "Always begin with `forge check --strict --env qa`.", False),
        (LINE, FLAG, "Run `forge check --strict --env prod -v` first.", False),
        (LINE, FLAG, "Run `uv run forge check --strict --env qa` first.", False),
        (LINE, FLAG, "```\nforge check --env qa \\\n  --strict\n```", False),
        (LINE, FLAG, "Run `forge check --env qa` first.", True),
        (LINE, FLAG, "Run `forge lint --strict --env qa` first.", True),
        (
            LINE,
            "error: --strict needs --rules",
            "Run `forge check --strict --rules a` first.",
            True,
        ),
        (LINE, "error: bad value for --env", "Run `forge check --strict --env dev` first.", True),
        (LINE, SILENT, "Run `forge check --strict --env qa` first; see `docs/a.md`.", False),
        (LINE, SILENT, "Run `forge check --strict --env qa -c a.ini` first.", True),
        ("Run `./go.sh qa`.", MISSING, "Run `./go.sh prod`.", False),
        ("Run `./go.sh qa`.", MISSING, "Run `cd ops && ./go.sh qa`.", True),
        ("Run ./go.sh now.", MISSING, "Then run ./go.sh and wait.", False),
        ("Run ./go.sh now.", MISSING, "Run ./ops/go.sh now.", True),
        ("```\nforge check --all\n```", SILENT, "```\nforge check --all # slow\n```", False),
        ("```\nforge check --all\n```", SILENT, "```\nforge check --new\n```", True),
    ],
)
def test_a_mend_changes_the_words_that_failed(home, triage, before, error, after, is_a_mend):
    old, new = (f"# Check\n\n{each}\n\nThat is all.\n" for each in (before, after))
    command = before.split("`" if "```" not in before else "\n")[1:2] or ["./go.sh"]
    home.skill(text=old)
    home.save(loading(home, "a", 9000, old).bash(command[0], error, 1))
    home.skill(text=new, at=NOW - 5000)
    [found] = triage.update().patterns.values()
    assert found.status.value == ("mended" if is_a_mend else "new")
    assert ("the line has changed" in status_words.describe_status(found)) != is_a_mend


def test_after_lessons_any_change_is_one(home, triage):
    home.skill(text=STEP)
    home.save(stale(home, "a", 9000))
    home.skill(text=STEP.replace("Run", "Now run"), at=NOW - 5000)
    assert status(triage) == "new"
    decide(triage, "deploy.sh", Outcome.LESSONS)
    assert status(triage) == "mended"


def test_rewording_a_mended_line_keeps_the_runs_that_bore_it_out(home, triage, after_a_mend):
    home.save(after_a_mend.bash(MENDED_CALL, "Deployed."))
    home.skill(text=BARE.replace("Run", "Now run"), at=NOW - 1000)
    found = pattern(triage.update(), "deploy.sh")
    assert (found.status.value, found.mend.at) == ("holding", NOW - 5000)


@pytest.mark.parametrize("passes", [1, 3])
def test_a_step_that_had_stopped_failing_before_its_edit(home, triage, after_a_mend, passes):
    for number in range(passes):
        script = loading(home, f"quiet{number}", 8000 - 100 * number)
        home.save(script.bash("./scripts/deploy.sh --env qa", "Deployed."))
    home.save(after_a_mend.bash(MENDED_CALL, "Deployed."))
    words = status_words.describe_status(pattern(triage.update(), "deploy.sh"))
    stopped = "; it had stopped 3 runs before" * (passes == 3)
    assert words == f"Holding: 0 of 1 run failed since the mend{stopped}"


@pytest.mark.parametrize(("sessions", "listed"), [(2, 0), (3, 1)])
def test_what_recurs_in_a_skills_task_is_listed_though_not_tied(home, sessions, listed):
    home.skill(text=STEP)
    for number in range(sessions):
        script = loading(home, f"s{number}", 9000 - number)
        home.save(script.bash("lint .", "error: no config", 1).bash("lint . -c a.toml"))
    assert [each["relevance"] for each in home.json("patterns", "--json")] == ["near"] * listed


RULE = "# Deploy\n\nNever mark internal changes as breaking.\n"


def objecting(home, session, ago, text=RULE):
    script = loading(home, session, ago, text).bash("git commit -m 'feat!: x'", "ok").say("Done.")
    return script.user("no, internal changes are never breaking").say("You are right.")


def test_a_rule_that_no_call_takes_is_judged_by_every_run(home, triage):
    home.skill(text=RULE)
    home.save(objecting(home, "a", 9000))
    home.save(loading(home, "b", 8000, RULE).bash("git commit -m 'fix: y'", "ok"))
    found = pattern(triage.update(), "internal changes")
    assert found.example.blame and status_words.describe_status(found) == "New: 1 of 2 runs failed"
    better = RULE.replace("Never mark internal changes as", "Never call a refactoring")
    home.skill(text=better, at=NOW - 5000)
    decide(triage, "internal changes", Outcome.LESSONS)
    [proof] = status_words.describe_awaited_proof(
        pattern(triage.update(), "internal changes"), triage.board
    )
    assert proof.startswith("The skill's next run")
    home.save(loading(home, "c", -60, better).bash("git commit -m 'fix: z'", "ok"))
    assert status(triage, "internal changes") == "holding"


def test_a_forks_unmarked_copy_is_no_second_failing_run(home, triage):
    home.skill(text=RULE)
    script = objecting(home, "a", 9000)
    twin = home.script("b")
    twin.records = [{**each, "sessionId": "b"} for each in script.records]
    home.save(script)
    home.save(twin)
    found = pattern(triage.update(), "internal changes")
    assert status_words.describe_status(found) == "New: 1 of 1 run failed"
