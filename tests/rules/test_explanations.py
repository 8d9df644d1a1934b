"""Summary, cause, blame and what passed later."""

import pytest

from retrofit_watch.triage.index import reading
from retrofit_watch.triage.reports import card_words, evidence
from retrofit_watch_tui.demo.sessions import FAILING_TEST, NO_MATCH, TOO_LARGE, UNREAD
from tests.support.home import write

MISSING = "bash: ./scripts/deploy.sh: No such file or directory"
REFUSAL = "The user doesn't want to proceed with this tool use."
TRACEBACK = """Traceback (most recent call last):
  File "a.py", line 1, in <module>
    raise_error("cannot go on")
ModuleNotFoundError: No module named 'yaml'"""


def passed_later(point):
    return None if point.fix and point.fix.is_probable else point.fix


def test_the_irrlicht_session(home, samples):
    [path] = samples.glob("public/irrlicht/2f7a33aa-*.jsonl")
    found = {point["line"]: point for point in home.json("evidence", path, "--json")["points"]}
    assert found[228]["blame"]["text"].endswith("go build -o bin/irrlichd ./cmd/irrlichd")
    assert "pattern ui: no matching files found" in found[228]["summary"]
    assert found[228]["passed_later"]["line"] == 231
    assert "go generate" in found[228]["passed_later"]["input"]
    assert found[245]["blame"]["text"].startswith("sleep 2 && lsof")
    assert [line for line, point in found.items() if point["blame"]] == [228, 245]


def test_the_json(home):
    script = home.failing().bash("./ops/deploy.sh")
    path = str(home.save(script))
    assert home.json("evidence", path, "--json") == {
        "transcript": path,
        "skipped_lines": 0,
        "hints": [],
        "findings": [],
        "retries": [],
        "points": [
            {
                "file": path,
                "line": 6,
                "kind": "tool_error",
                "skill": "deploy",
                "tool": "Bash",
                "input": "./scripts/deploy.sh",
                "text": f"Exit code 127\n{MISSING}",
                "cause": "not_found",
                "noise": False,
                "relevance": "tied",
                "summary": MISSING,
                "passed_later": {"line": 8, "input": "./ops/deploy.sh"},
                "probable_fix": None,
                "blame": {
                    "path": str(home.repo() / ".claude/skills/deploy/SKILL.md"),
                    "line": 5,
                    "text": "Run ./scripts/deploy.sh.",
                },
            }
        ],
    }


@pytest.mark.parametrize(
    ("output", "cause", "summary"),
    [
        (FAILING_TEST, "test_failure", FAILING_TEST.split("\n")[-2]),
        ("=== RUN TestA\n--- FAIL: TestA (0.00s)\nFAIL", "test_failure", "--- FAIL: TestA (0.00s)"),
        (TRACEBACK, "not_found", "ModuleNotFoundError: No module named 'yaml'"),
        (
            "usage: x [-h]\nx: error: unrecognized arguments: -z",
            "usage",
            "x: error: unrecognized arguments: -z",
        ),
        (
            'npm error code 1\nnpm error Missing script: "b"\nnpm error',
            "not_found",
            'npm error Missing script: "b"',
        ),
        (
            "cc a.c\na.c:3:1: error: expected ';'\nmake: *** [a] Error 1",
            "nonzero_exit",
            "a.c:3:1: error: expected ';'",
        ),
        (
            "warning: x not found\nerror[E0308]: mismatched types",
            "nonzero_exit",
            "error[E0308]: mismatched types",
        ),
        ("mkdir: /x: Permission denied", "permission_denied", "mkdir: /x: Permission denied"),
        ("curl: (6) Could not resolve host: a", "network", "curl: (6) Could not resolve host: a"),
        ("\x1b[31mstep 1\rstep 2 went sideways\x1b[0m", "nonzero_exit", "step 2 went sideways"),
        ("", "nonzero_exit", "`run it` exited with 1, with no error message"),
        ("log: File has not been read yet", "nonzero_exit", "log: File has not been read yet"),
    ],
)
def test_a_programs_output(points, loaded, output, cause, summary):
    [point] = points(loaded().bash("run it", output, 1))
    assert (point.cause.value, point.summary, point.noise) == (cause, summary, False)


@pytest.mark.parametrize(
    ("error", "cause", "summary"),
    [
        (
            "File does not exist. Note: your current folder",
            "not_found",
            "File does not exist: a.txt",
        ),
        (
            "PreToolUse:Read hook error: [guard.sh]: not on Fridays",
            "blocked_by_hook",
            "not on Fridays",
        ),
        (
            "This command requires approval",
            "permission_denied",
            "This command requires approval: a.txt",
        ),
        (
            f"{REFUSAL} To tell you how to proceed, the user said:\nuse b",
            "refused",
            "refused: use b",
        ),
        (
            UNREAD,
            "tool_mechanics",
            "File has not been read yet. Read it first before writing to it.",
        ),
        (NO_MATCH, "tool_mechanics", "String to replace not found in file."),
        (TOO_LARGE, "tool_mechanics", TOO_LARGE.partition(". ")[0]),
        ("Sibling tool call errored", "tool_mechanics", "Sibling tool call errored"),
        ("The server is busy", "other", "The server is busy"),
    ],
)
def test_the_clients_own_errors(points, loaded, error, cause, summary):
    script = loaded()
    [point] = points(script.tool("Read", error=error, file_path=f"{script.cwd}/a.txt"))
    assert (point.cause.value, point.summary, point.noise) == (
        cause,
        summary,
        cause == "tool_mechanics",
    )


def test_a_bare_refusal_takes_the_next_prompt_as_its_words(points, loaded):
    script = loaded().tool("Bash", error=REFUSAL, command="rm -r x")
    [point] = points(script.user("[Request interrupted by user for tool use]").user("keep x"))
    assert point.summary == "refused `rm -r x`, then said: keep x"


@pytest.mark.parametrize(
    ("prose", "noise"),
    [
        ("I used a map instead of a list.", True),
        ("I ran deploy.sh. Then I used a map instead of a list.", True),
        ("I will run ops/ship.sh instead of deploy.sh.", False),
        ("Using pnpm instead of npm.", False),
        ("The folder does not exist, so I made one instead of failing.", False),
    ],
)
def test_only_a_bare_instead_of_is_noise(points, loaded, prose, noise):
    [point] = points(loaded("Run `npm ci`, then ./scripts/deploy.sh, and list it.").say(prose))
    assert point.noise == noise


@pytest.mark.parametrize(
    ("skill", "command", "error"),
    [
        (
            "Run `./deploy.sh --env <name>`.",
            "cd /x && ./deploy.sh --env prod 2>&1 | tail -5",
            "boom",
        ),
        ("Run `./deploy.sh --env $ENV`.", "bash /work/deploy.sh --env prod --verbose", "boom"),
        ("```sh\n$ tool sync --out=<dir>/a.json\n```", "sleep 1; tool sync --out=b/a.json", "boom"),
        ("```\nhelm upgrade \\\n  --atomic {release}\n```", "helm upgrade --atomic web", "boom"),
        ("Run `npm run build`.", "npm run build", 'npm error Missing script: "build"'),
        (
            "The rules are in docs/rules.md.",
            "cat docs/rules.md",
            "cat: docs/rules.md: No such file",
        ),
        (
            "Run `cd web/app && vite dev`.",
            "cd web/app && vite dev",
            "bash: cd: web/app: No such file",
        ),
        ("Run `lint-all`.", "pytest -q && lint-all", "bash: lint-all: command not found"),
        ("Don't guess: run `tool sync`.", "tool sync", "boom"),
    ],
)
def test_blamed(points, loaded, skill, command, error):
    [point] = points(loaded(f"# Title\n{skill}").bash(command, error, 1))
    assert point.blame.text == next(line for line in skill.split("\n") if "```" not in line)


@pytest.mark.parametrize(
    ("skill", "command", "error"),
    [
        ("Run `git status`.", "git status", "fatal: not a git repository"),
        ("Run `npm test`.", "npm test", "boom"),
        ("Run `git push origin main`.", "git push origin main", "error: failed to push"),
        ("Run `cat <file>`.", "cat x.txt", "cat: x.txt: No such file or directory"),
        ("Run `./scripts/deploy.sh`.", "./ops/deploy.sh", "bash: ./ops/deploy.sh: No such file"),
        ("Run `./deploy.sh --env <name>`.", "./deploy.sh --env a --fast", "unknown flag: --fast"),
        ("Run `tool sync --all`.", "tool sync", "boom"),
        ("Use `tool` for this.", "tool frobnicate", "boom"),
        ("Never run `./deploy.sh --force`.", "./deploy.sh --force", "boom"),
        ("Run `./deploy.sh`.", "cargo build && ./deploy.sh", "boom"),
        ("Run `./deploy.sh`.", "lint-all && ./deploy.sh", "bash: lint-all: command not found"),
        ("Run `./deploy.sh`.", "cd /typo && ./deploy.sh", "bash: cd: /typo: No such file"),
        ("Run `pytest tests/test_refunds.py`.", "pytest tests/test_refunds.py", FAILING_TEST),
        ("Read README.md.", "cat lib/README.md", "cat: lib/README.md: No such file"),
        ("Do it.\n\nARGUMENTS: ./mine.sh", "./mine.sh", "bash: ./mine.sh: No such file"),
    ],
)
def test_not_blamed(points, loaded, skill, command, error):
    [point] = points(loaded(skill).bash(command, error, 1))
    assert point.blame is None


def test_a_missing_file_is_blamed_and_tool_mechanics_on_it_are_not(points, loaded):
    script = loaded("Read `docs/STYLE.md`.")
    for error in ("File does not exist.", UNREAD):
        script.tool("Edit", error=error, file_path=f"{script.cwd}/docs/STYLE.md")
    assert [bool(point.blame) for point in points(script)] == [True, False]


def test_the_blamed_line_is_found_in_todays_file(home, points, loaded):
    script = loaded("Run `tool sync prod`.").bash("tool sync prod", "boom", 1)
    file = home.path / "skills/deploy/SKILL.md"
    for today, line in [
        ("---\r\nname: deploy\r\n---\r\nNew.\r\n  Run `tool sync prod`.\r\n", 5),
        ("# Title\nRun `tool sync $ARGUMENTS`.\n$ARGUMENTS", 2),
        ("Run `tool push prod`.\n$ARGUMENTS", None),
    ]:
        write(file, today)
        assert points(script)[0].blame.line == line


@pytest.mark.parametrize(
    ("failed", "later", "how"),
    [
        ("./scripts/a.sh -x", "cd ops && ./a.sh -x", "changed"),
        ("go build ./cmd/a", "go generate && go build ./cmd/a", "changed"),
        ("tool sync", "MODE=1 tool sync", "changed"),
        ("tool sync 2>&1", "tool sync | tail -3", "on_retry"),
        ("tool sync --strict", "tool sync", None),
        ("make", "make clean", None),
        ("pytest a.py", "cat a.py", None),
        ("a && b", "a", None),
        ("cat > x <<E\nE", "cat y", None),
    ],
)
def test_passed_later(points, loaded, failed, later, how):
    [point] = points(loaded().bash(failed, "boom", 1).bash("ls").bash(later))
    assert (passed_later(point) and passed_later(point).how.value) == how


def test_the_same_command_passing_after_edits_is_not_the_skills_fault(points, loaded):
    script = loaded("Run `tool check`.").bash("tool check", "boom", 1)
    [point] = points(script.tool("Edit", file_path="a.py").bash("tool check"))
    assert (passed_later(point).how.value, point.blame) == ("after_edits", None)


@pytest.mark.parametrize(("between", "paired"), [(9, True), (10, False)])
def test_a_pass_counts_within_ten_calls(points, loaded, between, paired):
    script = loaded().bash("tool sync", "boom", 1)
    for _ in range(between):
        script.bash("ls")
    assert bool(passed_later(points(script.bash("tool sync"))[0])) == paired


def test_what_is_not_a_pass(points, loaded):
    def failed():
        return loaded().bash("tool sync", "error: boom", 1)

    parallel = loaded()
    first, second = (parallel.request("Bash", {"command": "tool sync"}) for _ in range(2))
    for script in (
        failed().user("next").bash("tool sync"),
        failed().bash("tool sync | cat", "error: boom"),
        failed().tool("Bash", command="tool sync", run_in_background=True),
        parallel.result(first, "boom", failed=True).result(second),
    ):
        assert passed_later(points(script)[0]) is None


def test_a_failed_edit_passes_at_the_next_edit_not_at_the_read(points, loaded):
    script = loaded().tool("Edit", error=UNREAD, file_path="/a").tool("Read", file_path="/a")
    script.tool("Edit", file_path="/b").tool("Edit", file_path="/a")
    assert passed_later(points(script)[0]).line == len(script.records)


def test_a_forks_copies_are_labelled(home, points):
    original = home.failing().user("try again").bash("b", status=1)
    fork = original.fork("s2", original.now).user("go on").bash("c", status=1)
    assert [point.is_copy for point in points(fork)] == [True, True, True, False]
    assert [p.record for p in points(fork)[:3]] == [p.record for p in points(original)]


def test_markdown_collapses_repeats_and_folds_noise(home):
    script = home.failing().bash("./scripts/deploy.sh", MISSING, 127).tool("Edit", error=UNREAD)
    session = reading.read_file(str(home.save(script)))
    text = evidence.to_markdown(session)
    assert [times for _, times in card_words.collapse(session.cards)] == [2, 1]
    for part in (
        "1. not found ×2",
        "SKILL.md`, line 5",
        "No verified fix",
        "Noise and other tasks: edit before read",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ("npm error This operation requires a one-time password.", "nonzero_exit"),
        ("npm error The request timed out.", "timeout"),
    ],
)
def test_the_line_that_opens_a_complaint_and_not_its_advice(points, loaded, first, cause):
    advice = "npm error If you gave one, you mistyped\nnpm error it, or it timed out."
    [card] = points(loaded().bash("npm publish", f"npm error code EOTP\n{first}\n{advice}", 1))
    assert (card.summary, card.cause.value) == (first, cause)
