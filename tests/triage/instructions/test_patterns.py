"""The two kinds of pattern that a repo's instructions have."""

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.patterns.pattern import Status
from tests.support import boards
from tests.support.home import write
from tests.support.instructions import NO_FORCE, guessing, misled, save_three, session, shop
from tests.support.model import Model


def rows(home, *flags):
    found = home.json("patterns", "--json", *flags)
    return [(each["skill"], each["relevance"], each["sessions"]) for each in found]


def test_a_stale_path_is_listed_at_three_sessions_with_its_line_in_todays_file(home):
    repo = shop(home)
    for name in "ab":
        home.save(misled(home, name))
    assert rows(home, "--all") == []
    home.save(misled(home, "c"))
    [found] = home.json("patterns", "--json")
    assert rows(home) == [("CLAUDE.md", "tied", 3)]
    assert (found["blame"]["path"], found["blame"]["line"]) == (str(repo / "CLAUDE.md"), 5)
    [skill] = home.json("skills", "--json")
    assert (skill["name"], skill["kind"], skill["runs"]) == ("CLAUDE.md", "instructions", 3)


def test_a_file_that_the_agent_guessed_in_a_folder_that_exists_blames_no_line(home):
    text = "The handlers are in `api/routes/`.\n"
    repo = shop(home, text)
    guess = {"error": "File does not exist.", "file_path": f"{repo}/api/routes/basket.py"}
    save_three(home, lambda name: session(home, name, text=text).tool("Read", **guess))
    assert rows(home, "--all") == []


def test_a_command_that_the_file_gave_is_blamed_though_it_exited_0(home):
    text = "Run `make fixit` before each commit.\n"
    shop(home, text)
    call = "make fixit 2>&1 | tail", "make: *** No rule to make target 'fixit'.  Stop."
    save_three(home, lambda name: session(home, name, text=text).bash(*call))
    [found] = home.json("patterns", "--json")
    assert (found["relevance"], found["blame"]["line"]) == ("tied", 1)


@pytest.mark.parametrize(("fixed", "expected"), [("a", []), ("ab", [("CLAUDE.md", "near", 4)])])
def test_a_missing_line_needs_a_way_round_in_half_of_the_sessions(home, fixed, expected):
    shop(home)
    for name in "abcd":
        home.save(guessing(session(home, name), name in fixed))
    assert rows(home, "--all") == expected


def test_failing_tests_and_the_agents_slips_are_never_kept(home, triage):
    shop(home)

    def stumble(name):
        script = session(home, name).bash("pytest", "FAILED tests/test_cart.py::test_sum", 1)
        script.bash("pytest -x", "1 passed")
        return script.tool("Edit", error="File has not been read yet.", file_path="/a")

    save_three(home, stumble)
    assert [each.cards for each in triage.update().sessions.values()] == [(), (), ()]


def test_a_forks_copy_is_no_third_session(home):
    shop(home)
    first = misled(home, "a")
    for script in (first, misled(home, "b"), first.fork("c", first.now + 60).say("Go on.")):
        home.save(script)
    assert rows(home, "--all") == []


def test_a_repo_with_no_instructions_has_a_row_only_once_it_has_a_pattern(home):
    shop(home, None)
    for name in "ab":
        home.save(guessing(session(home, name, text="")))
    assert home.json("skills", "--json") == []
    home.save(guessing(session(home, "c", text="")))
    assert [each["name"] for each in home.json("skills", "--json")] == ["CLAUDE.md"]


def blocked(home, name, skill):
    script = session(home, name).skill(home.skill(skill, "Ship it.\n"), "Ship it.\n")
    return script.tool("Bash", error=NO_FORCE, command="git push --force")


def test_one_cause_under_several_skills_is_one_row_that_keeps_their_decisions(home, triage):
    shop(home)
    home.queue(blocked(home, "a", "qa"))
    boards.decide(triage, "Force", Outcome.NONE, "we know")
    home.save(blocked(home, "b", "merger"))
    home.save(blocked(home, "c", "merger"))
    [found] = triage.update().patterns.values()
    assert (found.skill.name, len(found.sessions)) == ("CLAUDE.md", 3)
    assert ([each.note for each in found.verdicts], found.status) == (["we know"], Status.DECIDED)


def test_they_add_nothing_to_the_queue_or_to_a_default_review(home):
    shop(home)
    model = Model(home)
    save_three(home, lambda name: misled(home, name))
    home.save(session(home, "quiet").bash("ls"))
    home.stop(misled(home, "d"))
    home.run("scan", "--add")
    home.run("review", "--yes")
    assert (home.queued(), model.asked) == ([], [])
    home.run("review", "CLAUDE.md", "--yes")
    assert len(model.asked) == 4  # not the quiet session


@pytest.mark.parametrize("why", ["excluded", "another owner"])
def test_unwatched_instructions_have_no_patterns_and_no_stored_text(home, why):
    if why == "excluded":
        home.configure(exclude=["CLAUDE.md"])
    else:
        home.repo(origin="git@git.example:someone/proj.git")
    shop(home)
    save_three(home, lambda name: misled(home, name))
    assert rows(home, "--all") == []
    assert b"handlers" not in boards.stored_bytes(home)


@pytest.mark.parametrize("text", ["# Shop\n", None])
def test_patterns_travel_in_an_export(home, tmp_path, text):
    shop(home, text)
    save_three(home, lambda name: guessing(session(home, name, text=text)))
    assert home.run("export", tmp_path / "runs.json").returncode == 0
    for path in [*home.store.parent.glob("*.db*"), *home.cfg.glob("projects/*/*")]:
        path.unlink()
    assert home.run("import", tmp_path / "runs.json").returncode == 0
    assert rows(home) == [("CLAUDE.md", "near", 3)]


@pytest.mark.parametrize(("folder", "listed"), [("proj/api/routes", 1), ("elsewhere", 0)])
def test_a_way_round_that_leaves_the_repo_is_no_line_for_it(home, folder, listed):
    repo = shop(home)

    def wander(name):
        script = session(home, name)
        script.tool("Read", error="File does not exist.", file_path=f"{repo}/lib/web/{name}.py")
        return script.tool("Read", "", file_path=f"{home.path}/{folder}/{name}.py")

    save_three(home, wander)
    assert len(rows(home)) == listed


def test_a_line_that_is_true_of_another_folder_is_not_blamed(home):
    text = "In `web/`, the entry is `src/main.ts`.\n"
    write(home.repo() / "web/src/main.ts", "")
    repo = shop(home, text)
    guess = {"error": "File does not exist.", "file_path": f"{repo}/admin/src/main.ts"}
    save_three(home, lambda name: session(home, name, text=text).tool("Read", **guess))
    assert rows(home, "--all") == []
