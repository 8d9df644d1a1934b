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
        ("shipit list --owner me", '{"ok": false}', '{"ok": false}'),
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
        ("./sync.sh all", "[INFO] syncing\n[ERROR] sync.yml not found", True),
        ("./sync.sh all", "syncing\n❌ Missing FORGE_HOME", True),
        ("./sync.sh all", "❌ Missing FORGE_HOME\n✓ git is there", False),
        ("./sync.sh all", "✖ 2 errors, 1 warning", False),
        ("./sync.sh all", "Usage: sync.sh <env> <target>", True),
        ("./sync.sh all", "Usage: 12 GB\nFree: 3 GB", False),
        ("./sync.sh all", "panic: index out of range\n\ngoroutine 1", True),
        ("./sync.sh all", "failed to open the store: locked", True),
        ("./sync.sh all", "3 synced\nfailed to sync: 0", False),
        ("./sync.sh all", '{"a":1}gh: Invalid request. (HTTP 422)', True),
        ("./sync.sh all", "    row['a']\nKeyError: 'a'", True),
        ("./sync.sh all", "go()\n\nTypeError: go is not a function\n\nNode.js v22.1.0", True),
        ("./sync.sh all", "TypeError: 3 times this week\nDone.", False),
        ("bun run test:api", "error: expected 1\n\n 10 pass\n 1 fail", False),
        ("forge pr view --json id,owner", 'Unknown JSON field: "owner"\nAvailable: id', True),
        ("forge pr view --json id,title", 'Unknown JSON field: "owner"\nSeen twice', False),
        ("curl -s localhost/v1/items", '{"detail":"Not Found"}', True),
        ("curl -s localhost/v1/items", "404 page not found", True),
        ("curl -s localhost/v1/items", '[{"title":"Keys not found in cache"}]', False),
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


def test_backticks_that_ran_are_the_steps_fault(hints, loaded):
    script = loaded('Run `shipit note --text "<words>"`.')
    [hint] = hints(script.bash('shipit note --text "see `main`"', "bash: main: command not found"))
    assert hint.blame


def test_an_empty_result_counts_once_a_changed_call_finds_something(hints, loaded):
    def empty():
        return loaded("Run `shipit find --tag <name>`.").bash("shipit find --tag v1", "[]")

    [hint] = hints(empty().bash("shipit find --tag v1.0", '["a"]'))
    assert (hint.cause.value, hint.probable_fix.input) == ("empty_result", "shipit find --tag v1.0")
    assert hints(empty()) == hints(empty().bash("shipit find --tag v2", "[]")) == []


def test_a_search_that_does_not_find_the_skills_file(hints, loaded):
    script = loaded("Read `docs/house/rules.md`.")
    for pattern in ("**/house/rules.md", "**/*.rst", "src/other.md"):
        script.tool("Glob", "No files found", pattern=pattern)
    assert [each.summary for each in hints(script)] == ["no file is at house/rules.md"]


@pytest.mark.parametrize(
    ("skill", "commands", "departs"),
    [
        ("Run `./scripts/ship.sh --env <name>`.", ["./ops/ship.sh --env eu"], True),
        ("Run `npm run build`.", ["pnpm build"], True),
        ("Run `./scripts/ship.sh`.", ["/work/scripts/ship.sh"], False),
        ("Run `./scripts/ship.sh`.", ["./ops/ship.sh", "./scripts/ship.sh"], False),
        ("Run `npm run build`, or pnpm if you have it.", ["pnpm build"], False),
        ("Run `npm run build`.", ["pnpm outdated"], False),
    ],
)
def test_a_departure_from_a_command(hints, loaded, skill, commands, departs):
    script = loaded(skill)
    for command in commands:
        script.bash(command, "ok")
    found = [(each.kind.value, each.blame.text) for each in hints(script)]
    assert found == [("departure", skill)] * departs


@pytest.mark.parametrize(
    ("skill", "path", "departs"),
    [
        ("Read `docs/style.md`.", "/p/guides/style.md", True),
        ("Leia `kit/base/docs/style.md`.", "/p/kit/docs/style.md", True),
        ("Read `docs/style.md`.", "/p/docs/style.md", False),
        ("Read `docs/README.md`.", "/p/lib/README.md", False),
        ("A module looks like `src/cli/run.ts`.", "/p/src/web/run.ts", False),
    ],
)
def test_a_departure_from_a_path(hints, loaded, skill, path, departs):
    assert len(hints(loaded(skill).tool("Read", "text", file_path=path))) == departs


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
