"""What the hook cannot count, each beside a near miss."""

import pytest

STEP = "Run `shipit list --owner <name> | head -5`."


@pytest.mark.parametrize(
    ("command", "output", "summary"),
    [
        (
            "shipit list --owner me | head -5",
            "shipit: unknown flag: --owner",
            "shipit: unknown flag: --owner",
        ),
        ("shipit list --owner me || true", "a\nError: token expired\nb", "Error: token expired"),
        (
            "shipit list --owner me",
            "Traceback (most recent call last):\n  x\nKeyError: 1",
            "KeyError: 1",
        ),
        ("shipit list --owner me", "#4 fix the error page\n0 errors", None),
        ("shipit list --owner me", "warning: config not found", None),
        ("shipit list --owner me | head", "unknown flag: --owner", "unknown flag: --owner"),
        ("shipit list --owner me", "#4\nunknown flag in the parser", None),
        ("cat build.log", "Error: token expired", None),
        ("grep -r Error .", "Error: token expired", None),
    ],
)
def test_a_hidden_failure(hints, loaded, command, output, summary):
    found = hints(loaded(STEP).bash(command, output))
    expected = [("hidden_failure", summary, STEP)] if summary else []
    assert [(each.kind.value, each.summary, each.blame.text) for each in found] == expected


@pytest.mark.parametrize(
    ("command", "output", "is_a_failure"),
    [
        ("make proto", "make: *** No rule to make target 'proto'.  Stop.", True),
        ("make proto", "make: Nothing to be done for 'proto'.", False),
        ("pnpm verify", " ERR_PNPM_NO_SCRIPT  Missing script: verify", True),
        ("yarn verify", "Usage Error: Couldn't find a script named verify.", True),
        ("forge query tasks", 'ERROR:  column "owner" does not exist', True),
        ("forge sync -full", "flag provided but not defined: -full", True),
        ("forge sync --full", "Usage: forge\n╭─ Error ─╮\n│ No such option: --full │", True),
        ("forge sync --full", "Notes\n│ No such option: --full │", False),
        ("forge logs api", "\nAn error occurred (NoSuchGroup) when calling Tail", True),
        ("forge logs api", "started\nAn error occurred (Retry) in the worker", False),
        ("./sync.sh all", "panic: index out of range\n\ngoroutine 1", True),
        ("./sync.sh all", "failed to open the store: locked", True),
        ("./sync.sh all", "3 synced\nfailed to sync: 0", False),
        ("./sync.sh all", '{"a":1}gh: Invalid request. (HTTP 422)', True),
        ("./sync.sh all", "go()\n\nTypeError: go is not a function\n\nNode.js v22.1.0", True),
        ("bun run test:api", "error: expected 1\n\n 10 pass\n 1 fail", False),
    ],
)
def test_the_ways_that_programs_announce_an_error(hints, loaded, command, output, is_a_failure):
    found = hints(loaded(f"Run `{command}`.").bash(f"{command} 2>&1 | tail", output))
    assert [bool(each.blame) for each in found] == [True] * is_a_failure


def test_with_no_tie_only_a_wrong_command_is_a_hint(hints, loaded):
    script = loaded().bash("forge --wat | tail", "forge: unknown option --wat")
    script.bash("forge | tail", "building\nError: one target is stale")
    assert [(each.relevance.value, each.cause.value) for each in hints(script)] == [
        ("near", "usage")
    ]


def test_a_search_that_does_not_find_the_skills_file(hints, loaded):
    script = loaded("Read `docs/house/rules.md`.")
    for pattern in ("**/house/rules.md", "**/*.rst", "src/other.md"):
        script.tool("Glob", "No files found", pattern=pattern)
    assert [each.summary for each in hints(script)] == ["no file is at house/rules.md"]


@pytest.mark.parametrize(
    ("words", "reply", "relevance"),
    [
        ("why did you skip the canary?", "", "near"),
        ("você esqueceu o canário", "", "near"),
        ("the canary is still on the old build", "You're right. I will redo it.", "near"),
        ("o canário ficou na versão antiga", "Tem razão.", "near"),
        ("don't touch release branches", "", "tied"),
        ("add this to the skill", "", "tied"),
        ("atualize a skill com isso", "", "tied"),
        ("the canary is still on the old build", "It takes a minute.", None),
        ("why is the sky blue?", "", None),
        ("now list the release branches", "", None),
        ("Don't stop until it is done. " + "And more. " * 100, "", None),
    ],
)
def test_an_objection(hints, loaded, words, reply, relevance):
    script = loaded("Always rebase release branches.").bash("ls").user(words).say(reply)
    found = [(each.kind.value, each.relevance.value) for each in hints(script)]
    assert found == ([("objection", relevance)] if relevance else [])


def test_hints_are_in_the_json_and_are_no_points(home, loaded):
    path = home.save(loaded(STEP).bash("shipit list --owner me | head -5", "Error: no"))
    found = home.json("evidence", path, "--json")
    assert (found["points"], found["hints"][0]["relevance"]) == ([], "tied")
    assert b"exit 0, but error" in home.run("evidence", path).stdout


def test_an_objection_takes_up_a_rule_that_has_accents(hints, loaded):
    rule = "Sempre rode os testes unitários."
    [hint] = hints(loaded(rule).say("Feito.").user("você esqueceu os testes unitários"))
    assert hint.blame.text == rule
