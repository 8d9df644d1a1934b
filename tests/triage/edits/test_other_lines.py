"""One cause, every line."""

import time

import pytest

from tests.commands.test_mend import MendCommand
from tests.support.home import commit, git, write
from tests.support.stories import MENDED, NOW, STEP, mended, stale

LONG_AGO = NOW - 80 * 86400
SHIP = "Then run `./scripts/deploy.sh --all`.\n"


@pytest.fixture
def repo(home):
    """`deploy` fails on a script that has moved. `ship`, a command and `CLAUDE.md` name it too."""
    home.set_git_author()
    home.skill(text=STEP)
    home.skill("ship", SHIP)
    repo = home.repo()
    write(repo / "ops/deploy.sh", "")
    write(repo / ".claude/commands/go.md", "Go.\r\n\r\n    scripts/deploy.sh --fast\r\n")
    write(repo / "CLAUDE.md", "Deploy with `scripts/deploy.sh`.\n")
    write(repo / "docs/guide.md", "People run `scripts/deploy.sh`.\n")
    commit(repo, at=LONG_AGO)
    home.save(stale(home, "a", 9000))
    return repo


def still_stale(repo):
    return git(repo, "grep", "-l", "scripts/deploy.sh").split()


def named(pattern):
    return sorted(each["path"].rpartition("proj/")[2] for each in pattern["other_lines"])


def test_every_watched_line_is_in_one_diff_and_one_commit_and_can_be_taken_back(home, repo):
    mend = MendCommand(home)
    assert named(mend.pattern) == [
        ".claude/commands/go.md",
        ".claude/skills/ship/SKILL.md",
        "CLAUDE.md",
    ]
    git(repo, "apply", "--check", write(home.path / "all.diff", mend()[0].encode()))
    mend("--apply")
    mend("--undo")
    assert git(repo, "status", "--porcelain") == ""
    mend("--apply", "--commit")
    assert (still_stale(repo), git(repo, "status", "--porcelain")) == (["docs/guide.md"], "")
    assert (
        repo / ".claude/commands/go.md"
    ).read_bytes() == b"Go.\r\n\r\n    ops/deploy.sh --fast\r\n"
    assert len(git(repo, "show", "--name-only", "--format=").split()) == 4
    assert named(mend.pattern) == []


def test_a_line_that_is_left_out_is_named_while_the_mend_holds(home, repo):
    mend = MendCommand(home)
    assert "it has .claude/" in mend("--leave", "CLAUDE.md:9", status=1)[1]
    mend("--apply", "--leave", "CLAUDE.md:1")
    home.save(mended(home, "b", NOW - time.time() - 5))
    assert (mend.pattern["status"], named(mend.pattern)) == ("holding", ["CLAUDE.md"])
    assert "1 other line (CLAUDE.md:1)" in home.run("report").stdout.decode()


def test_no_copies_leaves_them_all(home, repo):
    assert "It leaves the same words in 3 lines" in MendCommand(home)("--apply", "--no-copies")[1]
    assert len(still_stale(repo)) == 4


def test_a_mend_by_hand_names_them_too(home, repo):
    home.skill(text=MENDED, at=NOW - 8000)
    home.save(mended(home, "b", 7000))
    [found] = home.json("patterns", "--all", "--json")
    assert (found["status"], len(found["other_lines"])) == ("holding", 3)


@pytest.mark.parametrize(("ago", "is_covered"), [(5000, False), (20_000, True)])
def test_a_line_that_a_run_passed_since_the_first_failure_is_left_alone(
    home, repo, ago, is_covered
):
    script = home.script("b", NOW - ago).user("go").skill(home.skill("ship", SHIP), SHIP)
    home.save(script.bash("./scripts/deploy.sh --all", "Deployed."))
    assert ("skills/ship" in MendCommand(home)()[0]) == is_covered


@pytest.mark.parametrize("why", ["it has the script", "it is excluded"])
def test_a_skill_that_has_that_path_or_is_not_watched_is_left_alone(home, repo, why):
    if why == "it is excluded":
        home.configure(exclude=["ship"])
    else:
        write(repo / ".claude/skills/ship/scripts/deploy.sh", "")
    assert "skills/ship" not in MendCommand(home)()[0]


def test_frontmatter_load_time_commands_and_secrets_are_named_and_never_edited(home, repo):
    lines = [
        "---\nallowed-tools: Bash(./scripts/deploy.sh:*)\n---",
        "Status: !`./scripts/deploy.sh --status`",
        "Run `DB_PASSWORD=Tr4il-m1x-88 ./scripts/deploy.sh`.\n",
    ]
    file = write(repo / ".claude/skills/odd/SKILL.md", "\n".join(lines))
    commit(repo, at=LONG_AGO)
    diff, said = MendCommand(home)("--apply")
    assert "Change 3 more lines (odd:2, 4, 5) yourself" in said and "Tr4il" not in diff + said
    assert file.read_text() == "\n".join(lines)


def test_a_folder_that_has_moved_takes_along_the_files_that_are_there(home, repo):
    write(repo / "ops/undo.sh", "")
    text = "Undo with `scripts/undo.sh`.\nCreate `scripts/new.sh`.\nPut tools in `scripts/`.\n"
    file = write(repo / "CLAUDE.md", text)
    commit(repo, at=LONG_AGO)
    MendCommand(home)("--apply")
    assert file.read_text() == text.replace("scripts/undo", "ops/undo")


def test_a_nested_folder_takes_every_path_along_and_says_which_are_missing(home):
    text = "Run `./scripts/dev/new.sh --all`.\n"
    write(home.repo() / "scripts/new.sh", "")
    file = write(home.repo() / "CLAUDE.md", "See `scripts/dev/gone.sh`.\n")
    script = home.script().user("go").skill(home.skill(text=text), text)
    script.bash("./scripts/dev/new.sh --all", "bash: ./scripts/dev/new.sh: No such file", 127)
    home.save(script.bash("./scripts/new.sh --all"))
    assert "CLAUDE.md:1: scripts/gone.sh does not exist either" in MendCommand(home)("--apply")[1]
    assert file.read_text() == "See `scripts/gone.sh`.\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CLAUDE.md", "Never run `scripts/deploy.sh`.\n"),
        ("CLAUDE.md", "`scripts/deploy.sh` is now `ops/deploy.sh`.\n"),
        ("CLAUDE.md", "```bash\ncd api\n./scripts/deploy.sh\n```\n"),
        ("api/.claude/commands/release.md", "Run `./scripts/deploy.sh`.\n"),
        ("api/CLAUDE.md", "Deploy with `scripts/deploy.sh`.\n"),  # a copy of the root's file
        (".claude/skills/ship/CHANGELOG.md", "- Added `scripts/deploy.sh`.\n"),
        (".claude/skills/ship/scaffold.py", "make('scripts/deploy.sh')\n"),
    ],
)
def test_a_line_that_means_something_else_is_left_alone(home, repo, name, text):
    write(repo / "api/scripts/deploy.sh", "")
    file = write(repo / name, text)
    commit(repo, at=LONG_AGO)
    MendCommand(home)("--apply")
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("failed", "passed", "same", "others"),
    [
        ("acme deploy", "acme deploy --env qa", "`acme deploy`", "`acme deploy --env prod`"),
        ("acme run check", "acme run verify", "`acme run check -v`", "`acme run check:types`"),
        ("acme push --force", "acme push", "`acme push --force`", "Do not use `acme push --force`"),
    ],
)
def test_only_the_same_command_is_changed(home, failed, passed, same, others):
    text = f"Run `{failed}`.\n"
    file = write(home.repo() / "CLAUDE.md", f"{same}\n{others}\n")
    script = home.script().user("go").skill(home.skill(text=text), text)
    home.save(script.bash(failed, f"error: unknown option in '{failed}'", 2).bash(passed))
    mend = MendCommand(home)
    mend.ask(("SKILL.md", failed, passed))
    mend("--apply")
    assert file.read_text() == f"{same.replace(failed, passed)}\n{others}\n"


def test_nothing_is_written_that_the_printed_diff_left_out(home, repo):
    write(repo / "CLAUDE.md", "Use `scripts/deploy.sh`.\nOr `scripts/deploy.sh -v`.\n")
    mend = MendCommand(home)
    mend("--leave", "CLAUDE.md:2")
    assert "CLAUDE.md:2 has changed since the diff" in mend("--apply", status=1)[1]


def test_identical_lines_of_the_same_file_and_a_models_edit_of_a_command(home):
    text = "Run `tool sync --auto <id>`.\nNext:\nRun `tool sync --auto <id>`.\n`tool sync --autos`"
    file = home.skill(text=text) / "SKILL.md"
    other = home.skill("ship", "Or `tool sync --auto $1`.\n") / "SKILL.md"
    script = home.script().user("go").skill(file.parent, text)
    home.save(script.bash("tool sync --auto 7", "unknown flag: --auto", 2))
    mend = MendCommand(home)
    mend.ask(
        ("SKILL.md", "Run `tool sync --auto <id>`.\nNext", "Run `tool sync --yes <id>`.\nNext")
    )
    mend("--apply")
    assert file.read_text().endswith(text.replace("--auto ", "--yes "))
    assert other.read_text().endswith("Or `tool sync --yes $1`.\n")
