"""Blame where a likely line is the wrong one, each beside a near miss."""

import pytest

from retrofit_watch.runs.card import Reason

NO_RULE = "make: *** No rule to make target 'dist'.  Stop."
TWICE = "In api/:\n```bash\nmake dist\n```\n\nIn web/:\n```bash\nmake dist\n```\n"


def blamed(card):
    return card.blame and card.blame.index


@pytest.mark.parametrize(
    ("command", "cwd", "error", "index"),
    [
        ("cd web && make dist", "", NO_RULE, 7),
        ("cd api && make dist", "", NO_RULE, 2),
        ("make dist", "/web", NO_RULE, 7),
        ("make dist", "", NO_RULE, None),
    ],
)
def test_of_two_equal_lines_the_one_for_that_folder_or_neither(
    points, loaded, command, cwd, error, index
):
    script = loaded(TWICE)
    script.cwd += cwd
    [card] = points(script.bash(command, error, 2))
    assert (card.is_tied, blamed(card)) == (True, index)


def test_a_folder_that_is_only_mentioned_tells_nothing(points, loaded):
    script = loaded(TWICE.replace("In api/", "Before touching web/").replace("In web/", "Then"))
    assert points(script.bash("cd web && make dist", NO_RULE, 2))[0].blame is None


BLOCK = "\n\n```bash\nforge push --raw all\n```"


@pytest.mark.parametrize(
    ("text", "is_a_step"),
    [
        ("Never do this:" + BLOCK, False),
        ("It is slow. **Do not run it like this:**" + BLOCK, False),
        ("### ❌ Wrong" + BLOCK, False),
        ("## Don't\n\n- `rm -rf /`\n- `forge push --raw all`", False),
        ("Never do this: `forge push --raw all`", False),
        ("Avoid:\n\n    forge push --raw all", False),
        ("```bash\n# Bad\nforge push --raw all\n\n# Good\nforge pull\n```", False),
        ("```bash\nforge push --raw all  # WRONG\nforge pull\n```", False),
        ("### Forbidden commands\n\n- `forge push --raw all`", False),
        ("| Don't | Do |\n|---|---|\n| `forge push --raw all` | `forge pull` |", False),
        ("| Don't | Do |\n|---|---|\n| `forge pull` | `forge push --raw all` |", True),
        ("Do not skip this:" + BLOCK, True),
        ("If it is not there, run:" + BLOCK, True),
        ("Never push by hand. Instead:" + BLOCK, True),
        ("Never do this:\n```\nrm -rf /\n```\nDo this:" + BLOCK, True),
        ("- Never run twice\n- `forge push --raw all`", True),
        ("```bash\n# Bad\nforge pull\n\n# Good\nforge push --raw all\n```", True),
    ],
)
def test_a_bad_example_is_no_step(points, loaded, text, is_a_step):
    [card] = points(loaded(text).bash("forge push --raw all", "error: denied", 1))
    assert (card.blame is not None) == is_a_step


SCRIPT = "result=$(forge watch --json)\n{}\nforge report --state $status"


@pytest.mark.parametrize("line", ["status=$(echo $result | jq -r .state)", 'status="waiting"'])
@pytest.mark.parametrize(
    "error",
    [
        "(eval):2: read-only variable: status",
        "(eval):2: bad substitution",
        "bash: line 2: status: readonly variable",
    ],
)
def test_the_line_that_the_shell_names(points, loaded, line, error):
    script = SCRIPT.format(line)
    [card] = points(loaded(f"```bash\n{script}\n```").bash(script, error, 1))
    assert card.blame.text == line


def test_none_if_the_agent_wrote_that_line(points, loaded):
    script = loaded(f"```bash\n{SCRIPT.format('')}\n```")
    [card] = points(
        script.bash(SCRIPT.format("status=1"), "(eval):2: read-only variable: status", 1)
    )
    assert card.blame is None


def test_a_number_that_is_the_clients_wrappers_is_passed_over(points, loaded):
    script = "cd /tmp\nforge report --all"
    error = "/bin/bash: line 1: forge: command not found"
    [card] = points(loaded(f"```bash\n{script}\n```").bash(script, error, 127))
    assert card.blame.text == "forge report --all"


AWK = "ps aux | awk '{{print {}}}'"


def after_arguments(home, folder, arguments, shown):
    script = home.script().typed("deploy", arguments)
    return script.instructions(folder, f"# List\n\nRun `{AWK.format(shown)}`.")


@pytest.mark.parametrize(("output", "status"), [("", 0), ("awk: syntax error at line 1", 2)])
def test_an_argument_in_the_place_of_awks_field(home, read, folder, output, status):
    script = after_arguments(home, folder, "web qa", "qa").bash(AWK.format("qa"), output, status)
    [card] = read(script.bash(AWK.format("$1"), "root")).cards
    assert (card.reason, blamed(card), card.fix.input) == (Reason.ARGUMENT, 2, AWK.format("$1"))


def test_but_not_a_field_that_the_agent_changed(home, read, folder):
    script = after_arguments(home, folder, "web qa", "NR").bash(AWK.format("NR"), "1")
    assert read(script.bash(AWK.format("$1"), "root")).cards == ()


@pytest.mark.parametrize(
    ("error", "index"),
    [
        ("unknown parameter repo_name", 2),
        ("1 validation error\nrepo_name\n  Unexpected keyword argument", 2),
        ("InputValidationError: An unexpected parameter `repo_name` was provided", 2),
        ("unknown parameter limit", None),  # the agent added it
        ("Invalid arguments: branch is required", 0),
    ],
)
def test_a_tools_parameter(points, loaded, error, index):
    script = loaded("Call `mcp__perf__list_runs`.\n\nPass `repo_name` as owner/name.")
    [card] = points(script.tool("mcp__perf__list_runs", error=error, repo_name="a/b", limit=5))
    assert blamed(card) == index


@pytest.mark.parametrize(
    ("step", "is_blamed"), [("| `git <cmd>` | See its help |", False), ("`git reset --hard`", True)]
)
def test_a_bare_program_is_not_why_a_hook_blocked_a_call(points, loaded, step, is_blamed):
    error = "PreToolUse:Bash hook error: [guard.sh]: git reset --hard would lose work"
    call = {"command": "git stash && git reset --hard origin/main", "error": error}
    [card] = points(loaded(step).tool("Bash", **call))
    assert (card.blame is not None) == is_blamed


def test_a_hook_that_quotes_the_command_is_no_error_that_the_skill_expects(points, loaded):
    command = "git reset --hard origin/main"
    error = f"PreToolUse:Bash hook error: [guard.sh]: Blocked: {command}"
    [card] = points(loaded(f"Run `{command}`.").tool("Bash", command=command, error=error))
    assert card.is_tied


def test_a_variable_that_did_not_outlive_its_call_is_one_card(read, loaded):
    first, second = "TOKEN=$(cat ~/.forge/token)", 'forge sites --token "$TOKEN"'
    script = loaded(f"```bash\n{first}\n```\nThen:\n```bash\n{second}\n```").bash(first)
    script.bash(second, "error: 401 Unauthorized", 1).bash(f"{first} && {second}", "3 sites")
    [card] = read(script).cards
    assert (card.blame.text, card.was_reworded) == (second, True)
