"""What ties a failure to a skill, each beside a near miss that does not."""

import pytest

from tests.rules.test_explanations import REFUSAL
from tests.support.home import write


def ties(found):
    return [(p.relevance.value, p.blame and p.blame.text) for p in found]


def numbered(text):
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), 1))


def test_a_stale_command_in_a_reference_that_was_read(points, loaded, folder):
    text = "# The tool\n\n```sh\nshipit push --legacy\n```"
    file = write(folder / "references/cli.md", text)
    for was_read in (True, False):
        script = loaded("See references/cli.md.")
        if was_read:
            script.tool("Read", numbered(text), file_path=str(file))
        [point] = points(script.bash("shipit push --legacy", "unknown flag: --legacy", 2))
        place = point.blame and (point.blame.path, point.blame.line)
        assert place == ((str(file), 4) if was_read else None)


def test_a_tool_that_the_skill_names(points, loaded):
    line = "File it with `mcp__tracker__create_issue`."
    script = loaded(f"# Ticket\n{line}")
    for tool in ("mcp__tracker__create_issue", "mcp__tracker__add_label"):
        script.tool(tool, error=f"<tool_use_error>Error: No such tool available: {tool}")
    assert ties(points(script)) == [("tied", line), ("near", None)]


@pytest.mark.parametrize(
    ("asked", "relevance", "is_blamed"),
    [
        ("ops:log-reader", "tied", True),
        ("ops:planner", "tied", False),
        ("dev:planner", "near", False),
    ],
)
def test_an_agent_type_that_it_names_or_of_its_own_plugin(
    home, points, asked, relevance, is_blamed
):
    script = home.script().skill(
        home.cached_skill("ops", "logs"), "Start an `ops:log-reader` agent."
    )
    [point] = points(
        script.tool("Agent", error=f"Agent type '{asked}' not found.", subagent_type=asked)
    )
    assert (point.relevance.value, bool(point.blame)) == (relevance, is_blamed)


@pytest.mark.parametrize("tool", ["Bash", "PowerShell"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_command_of_several_lines_is_blamed_on_the_one_at_fault(points, loaded, tool, end):
    text = end.join(["```bash", "shipit push \\", "  --region <name> \\", "  --fast", "```"])
    script = loaded(text)
    script.tool(
        tool, error="Exit code 2\nunknown flag: --fast", command="shipit push --region eu --fast"
    )
    [point] = points(script.tool(tool, command="shipit push --region eu"))
    assert (point.input, point.blame.text) == ("shipit push --region eu --fast", "--fast")
    assert point.fix.input == "shipit push --region eu"


def test_a_windows_path(points, loaded):
    command, error = (
        r".\scripts\ship.ps1 -Env test",
        r"'.\scripts\ship.ps1' is not recognized as a cmdlet",
    )
    script = loaded(r"Run `.\scripts\ship.ps1 -Env <name>`.")
    [point] = points(script.tool("PowerShell", error=f"Exit code 1\n{error}", command=command))
    assert point.blame


def test_a_failure_inside_a_bundled_script(points, loaded, folder):
    line = "Run `python3 scripts/check.py <file>`."
    script = loaded(line).bash(f"python3 {folder}/scripts/check.py a b c", "KeyError: 'name'", 1)
    script.bash(f"python3 {folder}/scripts/check.py --wat", "unrecognized arguments: --wat", 2)
    script.bash("python3 tools/check.py a", "KeyError: 'name'", 1)
    assert ties(points(script)) == [("tied", line), ("near", None), ("near", None)]


def test_skills_loaded_together_each_own_their_steps(home, points):
    script = home.script().user("go").skill(home.path / "a/build", "Run `forge all --release`.")
    script.skill(home.path / "a/notes", "Write the notes.").bash("forge all --release", "boom", 1)
    [point] = points(script)
    assert (point.source.name, point.owner.name) == ("notes", "build")
    assert point.blame.path == str(home.path / "a/build/SKILL.md")


def test_a_subagent_runs_its_parents_step(points, loaded):
    script = loaded("Run `forge all --release`.")
    script.subagent("a1", "build it").bash("forge all --release", "boom", 1)
    assert points(script)[0].blame


def test_a_refusal_of_what_the_skill_prescribes(points, loaded):
    script = loaded("Run `shipit publish --all`, after `shipit status --long`.")
    for command in ("shipit publish --all", "shipit status --long", "rm -r build"):
        script.tool("Bash", error=f"{REFUSAL} the user said:\nnot yet", command=command)
    assert [bool(point.blame) for point in points(script)] == [True, False, False]


def test_an_error_that_asks_for_a_rival_program(points, loaded):
    script = loaded("Run `npm test`.").bash("npm test", "error: please use yarn here", 1)
    assert [bool(each.blame) for each in points(script.bash("npm test", "boom", 1))] == [
        True,
        False,
    ]


def test_a_hook_of_the_skills_own_plugin(home, points):
    skill = home.cached_skill("ops", "ship")
    write(skill.parents[1] / "hooks/guard.sh", "")
    script = home.script().user("go").skill(skill, "Go.")
    for hook in ("${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh", "${CLAUDE_PLUGIN_ROOT}/x.sh", "mine.sh"):
        script.tool("Write", error=f"PreToolUse:Write hook error: [{hook}]: no", file_path="/a")
    assert [point.relevance.value for point in points(script)] == ["tied", "near", "near"]


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_load_time_command_that_fails(home, read, is_typed):
    home.skill("notes", "# Notes\nRecent: !`cat recent.txt`\n")
    script = home.script().user("go").skill(home.skill(), "Go.")
    error = 'Shell command failed for pattern "!`cat recent.txt`": [stderr]\n'
    error += "cat: recent.txt: No such file"
    if is_typed:
        content = f"<local-command-stderr>{error}</local-command-stderr>"
        script.typed("notes").add("system", subtype="local_command", content=content)
    else:
        script.tool("Skill", error=error, skill="notes")
    [card] = read(script).cards
    assert (card.owner.name, card.blame.line, card.cause.value) == ("notes", 6, "not_found")
    assert (card.summary, card.kind.is_hint) == ("cat: recent.txt: No such file", is_typed)


@pytest.mark.parametrize(("written", "is_blamed"), [("python", True), ("python3", False)])
def test_a_missing_interpreter_whatever_the_example_files(points, loaded, written, is_blamed):
    script = loaded(f"Run `{written} tools/fill.py input.pdf output.pdf`.")
    [point] = points(script.bash("python tools/fill.py a.pdf b.pdf", "python: not found", 127))
    assert bool(point.blame) == is_blamed


def test_a_path_that_is_included_with_an_at_sign(points, loaded):
    script = loaded("Follow @docs/house/review.md closely.")
    for name in ("review", "release"):
        script.tool("Read", error="File does not exist.", file_path=f"/w/docs/house/{name}.md")
    assert [bool(each.blame) for each in points(script)] == [True, False]


@pytest.mark.parametrize(
    ("error", "is_blamed"),
    [("MCP error -32602: Invalid arguments for tool", True), ("The issue is locked", False)],
)
def test_a_named_tool_that_turns_its_arguments_down(points, loaded, error, is_blamed):
    script = loaded("Call `mcp__tracker__get_issue` with `issueId`.")
    [point] = points(script.tool("mcp__tracker__get_issue", error=error, issueId="A-1"))
    assert bool(point.blame) == is_blamed


@pytest.mark.parametrize(
    ("command", "is_blamed"), [("git push --force origin", True), ("git push origin", False)]
)
def test_an_everyday_step_that_is_refused_for_its_flag(points, loaded, command, is_blamed):
    script = loaded("Run `git push --force origin`.")
    [point] = points(script.tool("Bash", error=REFUSAL, command=command))
    assert bool(point.blame) == is_blamed


def test_npx_with_its_prompt_answered(points, loaded):
    script = loaded("Run `npx forge sync --all`.")
    [point] = points(script.bash("npx -y forge sync --all", "unknown option '--all'", 1))
    assert point.blame
