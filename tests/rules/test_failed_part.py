"""In a call with several commands, only the part that failed is blamed."""

import pytest

from tests.rules.test_explanations import REFUSAL


def by_a_hook(reason):
    return f"PreToolUse:Bash hook error: [.claude/hooks/guard.sh]: {reason}"


def fenced(*lines):
    return "\n".join(["```bash", *lines, "```"])


def blamed(card):
    return card.blame and card.blame.text


WRITE = "Write to `docs/admin/[name].md`."
STATUS = fenced("git status -sb | head -1")
PUSH = "Run `git push --force-with-lease origin HEAD`."


@pytest.mark.parametrize(
    ("text", "command", "error", "line", "part"),
    [
        (
            WRITE,
            "git add docs/admin/cart.md && git commit -m 'merge: main'",
            by_a_hook("Commit must follow the format"),
            None,
            "git commit",
        ),
        (
            WRITE,
            "touch docs/admin/cart.md && git status",
            by_a_hook("docs/admin/cart.md is frozen"),
            WRITE,
            "touch",
        ),
        (
            STATUS,
            "git status -sb | head -1; git reset --hard origin/main",
            by_a_hook("git reset --hard would lose work"),
            None,
            "git reset",
        ),
        (
            PUSH,
            "git status && git add -A && git push --force-with-lease origin HEAD",
            by_a_hook("Force push"),
            PUSH,
            "git push origin",
        ),
        (PUSH, "rm -r build && git push --force-with-lease origin HEAD", by_a_hook("No"), None, ""),
        (PUSH, "cd a; git push --force-with-lease origin HEAD", by_a_hook("No"), PUSH, "git push"),
        (WRITE, "ls docs/admin/ | grep cart", REFUSAL, None, "ls"),
        (WRITE, "mkdir -p docs/admin", REFUSAL, WRITE, "mkdir"),
        (WRITE, "git add docs/admin/cart.md && git commit", REFUSAL, None, ""),
    ],
)
def test_a_call_that_was_turned_down(points, loaded, text, command, error, line, part):
    [card] = points(loaded(text).tool("Bash", error=error, command=command))
    assert (blamed(card), card.failed_part.split()[:2]) == (line, part.split()[:2])


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("npm install && {}", by_a_hook("This repo uses forge, not npm")),
        ("git reset --hard && {}", by_a_hook("Too risky. Use forge build instead.")),
        ("cat .env && {}", by_a_hook("Access to .env files is not allowed")),
        ("{} | grep error", by_a_hook("Use rg instead of grep")),
        ("{} && rm -rf /a", by_a_hook("'forge build --release && rm -rf /a' matches 'rm -rf'")),
        ("sleep 60 && {}", "<tool_use_error>Blocked: sleep 60 followed by: forge build --release."),
    ],
)
def test_a_reason_that_quotes_or_advises_the_skills_part_blames_no_line(
    points, loaded, call, error
):
    step = "forge build --release"
    script = loaded(fenced(step)).tool("Bash", error=error, command=call.format(step))
    assert [blamed(card) for card in points(script)] == [None]


def test_a_word_that_an_exception_quotes_does_not_name_the_program(points, loaded):
    step = "forge build --release"
    error = "Traceback (most recent call last):\n  File \"gen.py\", line 1\nKeyError: 'forge'"
    script = loaded(fenced(step)).bash(f"python3 gen.py && {step}", error, 1)
    assert [blamed(card) for card in points(script)] == [None]


def test_a_script_that_signs_its_complaint_is_not_a_stale_variable(points, loaded):
    lines = "CAL=./ops/cal.sh", "$CAL events --config conf/a.yml"
    error = "./ops/cal.sh: line 4: conf/a.yml: No such file or directory"
    assert blamed(points(loaded(fenced(*lines)).bash("\n".join(lines), error, 1))[0]) == lines[1]


def test_a_refused_read_blames_no_line(points, loaded):
    script = loaded(WRITE).tool("Read", error=REFUSAL, file_path="/repo/docs/admin/cart.md")
    assert [blamed(card) for card in points(script)] == [None]


def test_where_nothing_tells_which_of_its_lines_failed_the_skill_is_tied_with_no_line(
    points, loaded
):
    text = fenced("forge build --release && \\", "forge-harness configure --all")
    command = "forge build --release && forge-harness configure --all"
    [card] = points(loaded(text).bash(command, "fatal: pathspec matched nothing", 128))
    assert (card.is_tied, card.blame) == (True, None)


@pytest.mark.parametrize(
    ("guard", "is_blamed"),
    [
        ("if command -v shellcheck &>/dev/null; then", False),
        ("which shellcheck >/dev/null || exit 0", False),
        ('if [ -x "$(command -v "shellcheck")" ]; then', False),
        ("if command -v jq &>/dev/null; then", True),
    ],
)
def test_a_missing_program_that_the_skill_looks_for_first(points, loaded, guard, is_blamed):
    text = fenced(guard, *["echo checking"] * 6, 'shellcheck --severity=error "$script"')
    script = loaded(text).bash(
        "shellcheck --severity=error a.sh", "bash: shellcheck: command not found", 127
    )
    assert [bool(card.blame) for card in points(script)] == [is_blamed]


@pytest.mark.parametrize(
    "command",
    [
        "CAL=~/skills/old/scripts/cal.js\n$CAL events --today",
        "~/skills/old/scripts/cal.js events --today",
    ],
)
def test_a_stale_path_in_a_variable_is_blamed_on_the_line_that_sets_it(points, loaded, command):
    sets = "CAL=~/skills/old/scripts/cal.js"
    text = "\n\n".join([fenced(sets), "List the events:", fenced("$CAL events --today")])
    error = "bash: line 2: /home/dev/skills/old/scripts/cal.js: No such file or directory"
    assert [blamed(card) for card in points(loaded(text).bash(command, error, 127))] == [sets]


def test_a_failed_substitution_is_blamed_and_not_the_line_that_then_lacks_its_value(points, loaded):
    lines = "LOG=$(mktemp /tmp/review-XXXXXX.log)", 'reviewer run --all 2>"$LOG"'
    first = "mktemp: mkstemp failed on /tmp/review-XXXXXX.log: File exists"
    output = f"{first}\nbash: line 2: : No such file or directory"
    [card] = points(loaded(fenced(*lines)).bash("\n".join(lines), output, 1))
    assert (card.summary, blamed(card)) == (first, lines[0])


@pytest.mark.parametrize(
    ("between", "remedy"),
    [
        (["cat .sdd/lock", "rm .sdd/lock"], "rm .sdd/lock"),
        (["rm .sdd/lock", "git fetch"], "rm .sdd/lock"),
        (["sdd unlock"], "sdd unlock"),
        (["sdd unlock", "git fetch"], ""),
        (["ls .sdd", "sleep 5"], ""),
    ],
)
def test_the_command_that_made_a_retry_pass_is_its_fix(home, points, loaded, between, remedy):
    script = loaded("Run `sdd publish --all`.").bash(
        "sdd publish --all", "error: .sdd/lock is held", 1
    )
    for command in between:
        script.bash(command)
    [card] = points(script.bash("sdd publish --all"))
    assert (card.fix.input, card.fix.remedy) == ("sdd publish --all", remedy)
    [point] = home.json("evidence", home.save(script), "--json")["points"]
    assert point["passed_later"].get("after", "") == remedy
