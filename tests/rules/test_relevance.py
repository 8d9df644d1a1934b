"""Tied, near or far."""

import pytest

from retrofit_watch_tui.demo.sessions import FAILING_TEST


@pytest.mark.parametrize(
    ("skill", "error", "reason"),
    [
        ("Run `shipit sync --all`.", "boom", "step"),
        ("Run `shipit sync --all`.\nIf it fails, sync by hand.", "boom", "expected"),
        ("Run `shipit sync --all`.\nSe falhar, avise o usuário.", "boom", "expected"),
        ("Run `shipit sync --all || true`.", "boom", "expected"),
        ("Run `shipit sync --all || true`.", "unknown flag: --all", "step"),
        ("Run `shipit sync --all || true`.", "bash: shipit: command not found", "step"),
        (
            "If shipit is installed, run `shipit sync --all`.",
            "shipit: command not found",
            "expected",
        ),
        (
            "Run `shipit sync --all`.\n\n# FAQ\nThe lock is held: wait.",
            "x: the lock is held",
            "expected",
        ),
        ("Run `shipit sync --all`.", "could not resolve host: a", "own_task"),
        ("Run `shipit sync --all`.", "CONFLICT (content): in a.txt", "own_task"),
        ("Run `shipit sync --all`.", FAILING_TEST, "red_green"),
        ("Run `shipit sync --all`.", "Found 3 problems in 2 files", "red_green"),
        ("Run `shipit sync --all`.", "a.c:3:1: error: expected ';'", "red_green"),
        ("Ship it.", "boom", "own_task"),
    ],
)
def test_a_failed_command(points, loaded, skill, error, reason):
    [point] = points(loaded(skill).bash("shipit sync --all", error, 1))
    assert (point.reason.value, bool(point.blame)) == (reason, reason == "step")


@pytest.mark.parametrize("probe", ["shipit whoami", "which shipit", "test -f shipit.toml"])
def test_a_probe_fails_by_design(points, loaded, probe):
    [point] = points(loaded(f"Run `{probe}`.").bash(probe, "no", 1))
    assert point.relevance.value == "far"


def test_attribution_outlasts_the_task(points, loaded):
    script = loaded("Run `./deploy.sh`.").bash("a", status=1).user("yes, go on").bash("b", status=1)
    script.user("now rewrite the docs for the new release").bash("mkdocs", status=1)
    script.bash("./deploy.sh", status=1).bash("mkdocs", status=1)
    found = [point.relevance.value for point in points(script)]
    assert found == ["near", "near", "far", "tied", "near"]


@pytest.mark.parametrize(
    ("between", "command", "error", "relevance"),
    [
        (20, "forge", "boom", "far"),
        (19, "forge", "boom", "near"),
        (5, "ls src/old", "ls: src/old: No such file or directory", "far"),
        (1, "ls src/old", "ls: src/old: No such file or directory", "near"),
        (5, "git push", "error: failed to push some refs", "far"),
    ],
)
def test_distance_from_the_skill(points, loaded, between, command, error, relevance):
    script = loaded("Keep the Forgefile tidy.")
    for _ in range(between):
        script.bash("pwd")
    assert points(script.bash(command, error, 1))[0].relevance.value == relevance


@pytest.mark.parametrize(
    ("prose", "relevance"),
    [
        ("docs/rules.md does not exist here.", "near"),
        ("I changed docs/rules.md to say tabs instead of spaces.", "far"),
        ("That function does not exist yet.", "far"),
    ],
)
def test_narration(points, loaded, prose, relevance):
    assert points(loaded("Read docs/rules.md.").say(prose))[0].relevance.value == relevance


def test_an_interrupt_that_was_only_a_pause(points, loaded):
    for words, relevance in (("please continue", "far"), ("use the other branch", "near")):
        [point] = points(loaded().bash("ls").user("[Request interrupted by user]").user(words))
        assert point.relevance.value == relevance


def test_a_failure_of_a_kits_own_program_is_tied(points, home):
    script = home.script().typed("sdd-review").bash("sdd review --all", "error: unknown flag", 2)
    script.bash("deliver --all", "error: unknown flag", 2)
    assert [each.relevance.value for each in points(script)] == ["tied", "near"]


@pytest.mark.parametrize(
    ("command", "output", "relevance"),
    [
        ("mix test --stale", "1) it adds\n12 tests, 1 failure", "far"),
        ("mvn verify -Pfast", "[ERROR] Tests run: 3, Failures: 1, Errors: 0", "far"),
        ("mvn verify -Pfast", "Tests run: 3, Failures: 0\n[ERROR] no profile fast", "tied"),
        ("forge fmt --check", "[warn] src/a.ts\n[warn] Code style issues found", "far"),
        ("gh pr checks --watch", "build\tpending\nlint\tpass", "far"),
        ("npm audit --omit=dev", "lodash <4\n3 vulnerabilities (1 high)", "far"),
        ("npm audit --omit=dev", "npm error This command requires an existing lockfile.", "tied"),
    ],
)
def test_a_status_that_sums_up_a_report_is_an_answer(points, loaded, command, output, relevance):
    [point] = points(loaded(f"Run `{command}`.").bash(command, output, 1))
    assert point.relevance.value == relevance


@pytest.mark.parametrize(
    ("error", "relevance"),
    [
        ("dial tcp: lookup api: no such host", "near"),
        ("HTTP 502: Bad Gateway", "near"),
        ("error: No space left on device", "near"),
        ("error: ticket A-9 not found", "near"),
        ("error: board sprint not found", "tied"),
    ],
)
def test_a_step_can_fail_through_no_fault_of_its_own(points, loaded, error, relevance):
    script = loaded("Run `forge show sprint <ticket>`.")
    [point] = points(script.bash("forge show sprint A-9", error, 1))
    assert point.relevance.value == relevance
