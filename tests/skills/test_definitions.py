"""Commands and agents are skills to triage, though no transcript has their path."""

import os
import shutil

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


@pytest.mark.parametrize(
    ("written", "loaded"),
    [
        ("Review $ARGUMENTS carefully.", "Review src/a.py carefully."),
        ("Compare $0 with $1", "Compare a with b"),
        ("请审查$ARGUMENTS的代码", "请审查main的代码"),
        ("Explain $ARGUMENTS", "Explain " + " ".join(f"w{n}" for n in range(250))),
        ("Status: !`git status -s`\nCommit.", "Status: M a.py\nCommit."),
        ("Ship.", "Ship.\n\nARGUMENTS: now"),
    ],
    ids=range(6),
)
def test_a_command_of_a_few_words_is_known(home, written, loaded):
    define(home, "command", text=f"{written}\n")
    home.save(run(home, "command", text=loaded)[0].bash("ls"))
    assert listed(home) == [("command", "ship", 1, 0)]


def test_a_deleted_one_is_known_by_the_files_history(home, kind):
    define(home, kind).unlink()
    define(home, kind, name="other")
    fail(home, kind)
    assert listed(home) == [(kind, "ship", 1, 1)]


def test_a_projects_agent_goes_before_the_users(home):
    file = define(home, "agent")
    define(home, "agent", home.cfg)
    fail(home, "agent")
    assert home.json("patterns", "--json")[0]["blame"]["path"] == str(file)


@pytest.mark.parametrize(
    ("recorded", "edit"), [(STEP, ("name: ship", "name: send")), (None, ("scripts/", "ops/"))]
)
def test_an_agents_run_outlasts_an_edit_of_its_file(home, recorded, edit):
    file = define(home, "agent")
    os.utime(file, (NOW - 90_000,) * 2)
    script, own = run(home, "agent", text=recorded)
    own.bash("./scripts/deploy.sh --env qa", MISSING, 127)
    home.save(script)
    assert listed(home) == [("agent", "ship", 1, 1)]
    write(file, file.read_text().replace(*edit))
    home.save(script.user("more").say("Done."))
    assert [each[2:] for each in listed(home)] == [(1, 1)]
    assert [each["relevance"] for each in home.json("patterns", "--all", "--json")] == ["tied"]


def test_a_mark_tells_a_command_from_an_agent(home):
    for kind in ("command", "agent"):
        define(home, kind)
        fail(home, kind, kind)
    kinds = [
        [e["kind"] for e in home.json("skills", name, "--json")] for name in ("/ship", "@ship")
    ]
    assert kinds == [["command"], ["agent"]]


def test_an_imported_run_gives_way_to_its_transcript(home, kind, start, tmp_path):
    file = define(home, kind)
    fail(home, kind)
    home.run("export", tmp_path / "runs.json")
    shutil.rmtree(home.cfg)
    assert home.run("import", tmp_path / "runs.json").returncode == 0
    fail(home, kind)
    [found] = home.json("patterns", "--json")
    assert (listed(home), found["blame"]["path"]) == ([(kind, "ship", 1, 1)], str(file))
    assert [run.source.path for run in start().update().sessions["s1"].runs] == [str(file)]


def test_a_kept_agents_card_moves_with_its_transcript(home, start):
    file = define(home, "agent")
    fail(home, "agent")
    start().update()
    write(file, file.read_text().replace("name: ship", "name: send"))
    folder = home.cfg / "projects/-proj"
    shutil.move(folder, folder.with_name("-worktree"))
    [card] = start().update().sessions["s1"].cards
    assert os.path.isfile(card.file)
