import pytest

from tests.support.home import git
from tests.support.stories import MENDED, MISSING, NOW, STEP, loading, stale


def rows(home):
    return [(e["name"], e["watched"], e["runs"]) for e in home.json("skills", "--json")]


def in_a_removed_worktree(home, name, text=STEP):
    folder = home.path / f"trees/{name}/.claude/skills/deploy"
    script = stale(home, name, 9000, text=text, folder=folder)
    script.cwd = str(home.path / "trees" / name)
    return home.save(script)


@pytest.fixture
def known_repo(home):
    """Some session ran in it, with no skill."""
    home.skill(text=STEP)
    home.save(home.script("plain").user("hello"))
    return home.repo()


@pytest.mark.parametrize("since", ["nothing", "an edit", "a removal"])
def test_a_removed_worktree_is_the_repo_that_has_or_had_its_text(home, known_repo, since):
    if since == "an edit":
        home.skill(text=MENDED, at=NOW - 5000)
    elif since == "a removal":
        git(known_repo, "rm", "-r", ".claude")
        git(known_repo, "commit", "-m", "Remove it")
    for name in "ab":
        in_a_removed_worktree(home, name)
    assert rows(home) == [("deploy", True, 2)]
    [found] = home.json("patterns", "--all", "--json")
    assert (found["sessions"], found["source"][:5]) == (2, "repo:")


def test_also_once_its_transcript_is_gone_and_the_repo_turns_up(home):
    transcript = in_a_removed_worktree(home, "a")
    assert rows(home) == [("deploy", False, 1)]
    transcript.unlink()
    home.skill(text=STEP)
    home.save(stale(home, "b", 8000))
    assert rows(home) == [("deploy", True, 2)]
    [skill] = home.json("skills", "deploy", "--json")
    assert [each["runs"] for each in skill["versions"]] == [2]


def test_also_if_only_its_own_branch_has_that_text(home, known_repo):
    git(known_repo, "checkout", "-b", "side")
    home.skill(text=STEP + "More.\n")
    git(known_repo, "checkout", "main")
    in_a_removed_worktree(home, "a", STEP + "More.\n")
    assert rows(home) == [("deploy", True, 1)]


def test_not_with_another_text(home, known_repo):
    in_a_removed_worktree(home, "a", "Somebody else's `./scripts/deploy.sh`.")
    assert rows(home) == [("deploy", False, 1)]


def test_nor_if_two_repos_have_it(home, known_repo):
    other = home.repo("other", "git@git.example:j0ruge/other.git")
    home.skill(text=STEP, repo=other)
    script = home.script("there")
    script.cwd = str(other)
    home.save(script.user("hello"))
    in_a_removed_worktree(home, "a")
    assert rows(home) == [("deploy", False, 1)]


@pytest.mark.parametrize("whose", ["a stranger's plugin", "our plugin", "another repo"])
def test_a_namesakes_friction_is_its_own(home, whose):
    if whose == "another repo":
        other = home.skill(repo=home.repo("other", "git@git.example:stranger/other.git"))
    else:
        market = "chewiesoft-marketplace" if whose == "our plugin" else "strangers"
        other = home.cached_skill("ops", "deploy", market)
    script = home.failing().skill(other, "Go.", "ops:deploy")
    entry = home.queue(script.tool("TodoWrite", error="error: theirs"))
    assert [e["summary"] for e in home.json("evidence", entry, "--json")["points"]] == [MISSING]


def reading_it(home, tool):
    folder = home.skill(text=STEP)
    path, script = folder / "SKILL.md", home.script("s1").user("ship it")
    if tool != "Read":
        return script.bash(f"{tool} .claude/skills/deploy/SKILL.md", path.read_text())
    numbered = (f"{n:6}\t{line}" for n, line in enumerate(path.read_text().split("\n"), 1))
    return script.tool("Read", "\n".join(numbered), file_path=str(path))


@pytest.mark.parametrize("tool", ["Read", "cat", "sed -n 1,80p"])
def test_reading_a_skill_and_following_it_is_a_run(home, tool):
    home.stop(reading_it(home, tool).bash("./scripts/deploy.sh --env qa", MISSING, 127))
    home.save(loading(home, "loaded", 100))
    [skill] = home.json("skills", "deploy", "--json")
    assert (skill["runs"], skill["failing"], len(skill["versions"])) == (2, 1, 1)
    assert [each["blame"]["line"] for each in skill["patterns"]] == [7]
    assert home.queued() == []  # the hook counts only what is loaded


@pytest.mark.parametrize("then", ["nothing", "an edit"])
def test_reading_it_to_look_or_to_edit_is_none(home, then):
    script = reading_it(home, "Read").bash("git status")
    if then == "an edit":
        script.tool("Edit", "Done.", file_path=str(home.skill(text=STEP) / "SKILL.md"))
        script.bash("./scripts/deploy.sh --env qa", MISSING, 127)
    home.save(script)
    assert rows(home) == []
