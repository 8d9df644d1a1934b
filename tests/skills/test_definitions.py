"""Commands and agents are skills to triage, though no transcript has their path."""

import pytest

from tests.support.home import commit, write
from tests.support.model import Model, finding
from tests.support.stories import MENDED, MISSING, NOW, STEP


def define(home, kind, root=None, name="ship", text=STEP):
    root = root or home.repo() / ".claude"
    file = write(root / f"{kind}s/{name}.md", f"---\nname: {name}\ndescription: Ship\n---\n{text}")
    commit(home.repo(), at=NOW - 90_000)
    return file


def run(home, kind, session="s1", name="ship", text=STEP, ago=9000):
    """Returns the session, and the script in which the command or the agent works."""
    script = home.script(session, NOW - ago)
    if kind == "command":
        return script, script.command(name, text)
    return script, script.user("go").subagent("a1", "ship it", name, text)


def fail(home, kind, session="s1", **options):
    script, own = run(home, kind, session, **options)
    own.bash("./scripts/deploy.sh --env qa", MISSING, 127).bash("./ops/deploy.sh --env qa", "ok")
    home.save(script)


def listed(home):
    return [(e["kind"], e["name"], e["runs"], e["failing"]) for e in home.json("skills", "--json")]


@pytest.fixture(params=["command", "agent"])
def kind(request):
    return request.param


def test_it_fails_is_blamed_is_queued_is_mended_and_holds(home, kind):
    file = define(home, kind)
    fail(home, kind)
    assert listed(home) == [(kind, "ship", 1, 1)]
    home.data.mkdir(parents=True)
    assert home.run("scan", "--add").returncode == 0
    [found] = home.json("patterns", "--json")
    assert (found["blame"]["path"], found["blame"]["line"]) == (str(file), 7)
    assert len(found["pending"]) == 1
    assert home.run("mend", found["id"], "--apply").returncode == 0
    assert file.read_text().endswith(MENDED)
    for n in range(3):
        script, own = run(home, kind, f"new{n}", text=MENDED, ago=-7200)
        own.bash("./ops/deploy.sh --env qa", "ok")
        home.save(script)
    assert home.json("patterns", "--all", "--json")[0]["status"] == "holding"
    assert len(home.json("skills", "ship", "--json")[0]["versions"]) == 2


def test_the_users_own_is_listed_and_can_be_watched(home, kind):
    define(home, kind, home.cfg)
    fail(home, kind)
    assert [each["watched"] for each in home.json("skills", "--json")] == [False]
    assert home.run("watch", "ship").returncode == 0
    assert [each["relevance"] for each in home.json("patterns", "--json")] == ["tied"]


def test_a_plugins(home, kind):
    define(home, kind, home.cached_skill("ops", "other").parents[1])
    fail(home, kind, name="ops:ship")
    [found] = home.json("skills", "--json")
    assert (found["kind"], found["watched"], found["failing"]) == (kind, True, 1)


def test_the_clients_own_is_left_out_even_beside_a_namesake(home, kind):
    define(home, kind, name="review")
    fail(home, kind, name="review", text="You are an expert reviewer. Read the pull request.")
    fail(home, kind, "s2", name="init", text="Analyse this codebase.")
    assert listed(home) == []


def test_an_old_text_is_known_by_the_files_history(home, kind):
    define(home, kind)
    define(home, kind, text="Something else entirely, word for word.\n")
    fail(home, kind)
    assert listed(home) == [(kind, "ship", 1, 1)]


def test_it_follows_its_own_text_and_not_the_skill_before_it(home):
    define(home, "command")
    script = home.script().user("go").skill(home.skill("lint", "Run `ruff`.\n"), "Run `ruff`.\n")
    script.say("Clean.").command("ship", STEP).bash("./scripts/deploy.sh --env qa", MISSING, 127)
    home.save(script)
    assert sorted(listed(home)) == [("command", "ship", 1, 1), ("skill", "lint", 1, 0)]


def test_the_hook_queues_neither(home, kind):
    define(home, kind)
    script, own = run(home, kind)
    own.bash("./scripts/deploy.sh --env qa", MISSING, 127)
    home.stop(script)
    assert home.queued() == []


def test_a_review_reads_a_commands_text_and_blames_its_line(home):
    file, model = define(home, "command"), Model(home)
    home.save(run(home, "command")[0].bash("./scripts/deploy.sh --env qa", "Deployed to prod"))
    line = "Run `./scripts/deploy.sh --env <name>`."
    model.answers(finding(skill="ship", event="4", quote="to prod", blame=line))
    assert home.json("review", "--yes", "--json")["dropped"] == 0
    assert home.json("patterns", "--json")[0]["blame"]["path"] == str(file)
