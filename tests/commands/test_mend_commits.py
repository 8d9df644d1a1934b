"""An edit goes to the right checkout, and its commit holds nothing else."""

import json
import subprocess

import pytest

from retrofit_watch import UserError
from retrofit_watch.skills import load_time_commands
from retrofit_watch.triage.edits import committing
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import edit_words
from tests.commands.test_mend import MendCommand, hook
from tests.support.home import commit, git, write
from tests.support.stories import MENDED, NOW, STEP, stale

SKILL = ".claude/skills/deploy"
NAME = f"{SKILL}/SKILL.md"


@pytest.fixture
def repo(home):
    home.set_git_author()
    for name in ("app.py", "lib.py", "old.py", "index.txt"):
        write(home.repo() / name, "first\n")
    home.skill(text=STEP)
    return home.repo()


@pytest.fixture
def mend(home, repo):
    home.save(stale(home, "a", 9000))
    return MendCommand(home)


def run_in(home, checkout, session, **fields):
    script = stale(home, session, 5000, folder=checkout / SKILL)
    for record in script.records:
        record.update(cwd=str(checkout), **fields)
    home.save(script)


def edited(mend, *flags):
    return json.loads(mend("--json", *flags)[0])["files"]


def work_in(repo):
    status = git(repo, "status", "--porcelain").replace(f" M {NAME}\n", "")
    return status, git(repo, "diff", "--cached"), git(repo, "diff", "--", "*.py")


def start_work(repo):
    git(repo, "add", write(repo / "lib.py", "staged\n"))
    for name in ("lib.py", "app.py", "new.py"):
        write(repo / name, "unfinished\n")
    (repo / "old.py").unlink()
    (repo / "app.py").chmod(0o755)
    (repo / "link").symlink_to("app.py")
    git(repo, "add", "--intent-to-add", write(repo / "planned.txt", "soon\n"))
    return work_in(repo)


def test_the_checkout_is_the_chosen_one_else_the_current_else_the_users(home, repo, monkeypatch):
    runners = home.repo("actions-runner/_work/proj")
    home.skill(text=STEP, repo=runners, at=NOW - 6000)
    run_in(home, repo, "a", entrypoint="sdk-cli")
    run_in(home, runners, "b", entrypoint="sdk-cli")
    second = home.repo("second")
    home.skill(text=STEP, repo=second, at=NOW - 99 * 86400)
    mend = MendCommand(home)
    assert edited(mend) == [str(repo / NAME)]
    run_in(home, second, "c", entrypoint="cli")
    assert edited(mend) == [str(second / NAME)]
    monkeypatch.chdir(repo / ".claude")
    assert edited(mend) == [str(repo / NAME)]
    for chosen in (runners, second):
        assert edited(mend, "--checkout", chosen) == edited(mend) == [str(chosen / NAME)]
    assert "is not a clone" in mend("--checkout", home.bin, status=1)[1]


def test_a_line_that_is_only_on_a_worktrees_branch_is_edited_there(home, repo):
    write(repo / NAME, "# Deploy\n\nAsk the team.\n")
    git(repo, "commit", "--all", "--amend", "--no-edit", GIT_COMMITTER_DATE=f"{NOW - 86400} +0000")
    tree = home.path / "tree"
    git(repo, "worktree", "add", "-b", "feature", tree)
    home.skill(text=STEP, repo=tree, at=NOW - 9000)
    run_in(home, tree, "a")
    mend = MendCommand(home)
    assert edited(mend) == [str(tree / NAME)]
    assert "on feature" in mend("--apply", "--commit")[1]
    assert mend.pattern["status"] == "mended"


def test_but_not_a_line_that_was_mended_and_that_a_worktree_still_has(home, repo, mend):
    git(repo, "worktree", "add", "-b", "behind", home.path / "tree")
    home.skill(text=MENDED, at=NOW - 100)
    assert "The line has changed" in mend(status=1)[1]


@pytest.mark.parametrize(
    ("name", "does", "said"),
    [
        ("pre-commit", "git add -u", "a hook added app.py lib.py old.py to it"),
        ("pre-commit", "git add new.py", "a hook added new.py to it"),
        ("pre-commit", "git add -f ignored.txt", "a hook added ignored.txt to it"),
        ("pre-commit", f"git checkout HEAD -- {NAME}", "a hook took the edit out"),
        ("pre-commit", "git stash --quiet; exit 1", "is put back"),
        ("post-commit", 'rm "$0"; git commit -qa --amend --no-edit', "a hook amended it"),
    ],
)
def test_no_commit_remains_that_has_more_or_less_than_the_edit(home, repo, mend, name, does, said):
    write(repo / ".git/info/exclude", write(repo / "ignored.txt", "").name)
    before, head = start_work(repo), git(repo, "rev-parse", "HEAD")
    hook(home, name, does)
    assert said in mend("--apply", "--commit", status=1)[1]
    assert (work_in(repo), git(repo, "rev-parse", "HEAD")) == (before, head)
    assert (repo / NAME).read_text().endswith(MENDED)


@pytest.mark.parametrize(
    ("name", "does"),
    [
        ("pre-commit", f"echo formatted >> {NAME}; git add {NAME}"),
        ("pre-commit", "echo built >> index.txt; git add index.txt"),
        ("post-commit", "git reset --quiet"),
        ("pre-commit", "git checkout -- app.py lib.py old.py; git clean -qf"),
        ("post-commit", "git add -A"),
    ],
)
def test_the_users_work_is_as_it_was_whatever_a_hook_did(home, repo, mend, name, does):
    before = start_work(repo)
    hook(home, name, does)
    said = mend("--apply", "--commit")[1]
    assert work_in(repo) == before and NAME not in git(repo, "status", "--porcelain")
    assert ("is put back" in said) == ("checkout" in does)
    assert ".py" not in git(repo, "show", "--format=", "--name-only")


def test_what_is_replaced_by_that_is_kept(home, repo, mend):
    start_work(repo)
    hook(home, "pre-commit", "echo saved meanwhile > app.py")
    mend("--apply", "--commit")
    assert [e.read_text() for e in repo.glob(".git/*/replaced/*")] == ["saved meanwhile\n"]


@pytest.mark.parametrize(
    ("does", "why"),
    [
        ("git commit -qam Mine", "another commit has followed"),
        ("git checkout -qfb other HEAD~", "another branch is checked out"),
        ("git checkout -q -- app.py; git add -u; touch .git/index.lock", "index.lock"),
    ],
)
def test_where_putting_it_back_is_not_safe_the_copies_stay(home, repo, mend, does, why):
    start_work(repo)
    hook(home, "post-commit", f'rm "$0"; {does}')
    assert why in mend("--apply", "--commit")[1]
    assert [each.read_text() for each in repo.glob(".git/*/before/app.py")] == ["unfinished\n"]
    assert "Mend deploy" in git(repo, "log", "main")


def test_it_is_put_back_when_the_terminal_closes(home, repo, mend):
    before = start_work(repo)
    hook(home, "pre-commit", "git checkout -- app.py; kill -HUP 0")
    done = home.run("mend", mend.id, "--apply", "--commit", start_new_session=True)
    assert (done.returncode, work_in(repo)) == (1, before)


@pytest.mark.parametrize(
    ("command", "why"), [("checkout --detach", "no branch"), ("bisect start", "a bisect")]
)
def test_no_commit_is_made_off_a_branch(repo, mend, command, why):
    git(repo, *command.split())
    assert why in mend("--apply", "--commit", status=1)[1]
    assert (repo / NAME).read_text().endswith(STEP)
    mend("--apply")


@pytest.mark.parametrize("switch", ["checkout -b other", "checkout --detach"])
def test_nothing_is_written_once_the_checkout_has_left_the_branch_shown(home, repo, triage, switch):
    home.save(stale(home, "a", 9000))
    [pattern_id] = triage.update().patterns
    mender = Mender(triage, pattern_id)
    proposal = mender.proposal()
    assert edit_words.describe_checkout(proposal).endswith("on main")

    git(repo, *switch.split())
    with pytest.raises(UserError, match="its checkout is on another branch now"):
        mender.apply(proposal, with_copies=True)
    assert (repo / NAME).read_text().endswith(STEP)
    assert not triage.refresh().decisions

    git(repo, "checkout", "main")
    mender.apply(proposal, with_copies=True)
    assert (repo / NAME).read_text().endswith(MENDED)


def test_a_commit_that_takes_too_long_leaves_no_lock(home, repo, mend, monkeypatch):
    hook(home, "pre-commit", "exec sleep 20")
    monkeypatch.setattr(committing, "TIME_LIMIT_SECONDS", 0.5)
    assert "git took over" in mend("--apply", "--commit", status=1)[1]
    assert list(repo.glob(".git/*.lock")) == []
    mend("--undo")


def test_its_message_is_shown_first_quotes_no_output_and_can_be_replaced(repo, mend):
    mend.ask(
        ("SKILL.md", "./scripts/", "./ops/"),
        why='It said: No such file or directory, "db7 is down"',
    )
    said = mend()[1]
    assert "--commit would say: Mend deploy: it said: …" in said
    assert "No such file" not in json.loads(mend("--json")[0])["message"]
    mend("--apply", "--commit", "--message", "In my words")
    assert git(repo, "log", "-1", "--format=%B").strip() == "In my words"


@pytest.mark.parametrize("name", ["facts.sh", "helper.py", "other.sh"])
def test_a_script_that_runs_when_the_skill_loads_is_never_edited(home, repo, name):
    text = f"{STEP}\n!`sh ${{CLAUDE_SKILL_DIR}}/facts.sh`\n\nThen run `other.sh`.\n"
    folder = home.skill(text=text)
    write(folder / "facts.sh", "python -c 'import helper' # old\n")
    for each in ("helper.py", "other.sh"):
        write(folder / each, "# old\n")
    commit(repo, at=NOW - 86400)
    home.save(stale(home, "a", 9000))
    said = MendCommand(home).ask((name, "old", "new"), status=int(name != "other.sh"))[1]
    assert ("whenever the skill loads" in said) == (name != "other.sh")


@pytest.mark.parametrize(
    ("command", "run"),
    [
        ("for f in $D/checks/*.sh; do sh $f; done", {"checks/a.sh"}),
        ("node $D/facts; sh $D/checks/a.sh", {"facts.js", "checks/a.sh"}),
        ("python $D/tool", {"tool/__main__.py", "lib/__init__.py"}),
        ("make -C $D", {"checks/a.sh", "facts.js", "tool/__main__.py", "lib/__init__.py"}),
        ("git status", set()),
    ],
)
def test_what_a_load_time_command_can_run(command, run):
    texts = {"checks/a.sh": "", "facts.js": "", "tool/__main__.py": "import lib"}
    texts.update({"lib/__init__.py": "", "checks/notes.md": ""})
    commands = [command.replace("$D", '"${CLAUDE_SKILL_DIR}"')]
    assert load_time_commands.files_run_by(commands, list(texts), texts.get) == run


def test_a_shortened_id_is_never_written_into_a_skill(mend):
    said = mend.ask(("SKILL.md", "--env", "--ref 9f86d081… --env"), status=1)[1]
    assert "a shortened id" in said


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("", "\r\n"), ("\ufeff", "\r\n")])
def test_the_printed_diff_applies(home, repo, mend, start, end):
    (repo / NAME).write_bytes((start + STEP.replace("\n", end)).encode())
    commit(repo, at=NOW - 86400)
    diff = home.run("mend", mend.id, env={"A": "1"}).stdout
    subprocess.run(["git", "apply"], cwd=repo, input=diff, check=True, capture_output=True)
    assert (repo / NAME).read_bytes() == (start + MENDED.replace("\n", end)).encode()


def test_a_skill_that_ran_in_another_project_has_its_own_repo_among_its_checkouts(home, triage):
    folder = home.skill(text=STEP, repo=home.repo("skills", "git@git.example:j0ruge/skills"))
    home.save(stale(home, "a", 9000, folder=folder))
    [skill] = triage.update().runs
    assert [each.path for each in triage.checkouts(skill)] == [str(folder)]


def test_work_in_a_repo_within_the_repo_is_put_back_too(home, repo, mend):
    inner = home.repo("proj/sub", origin="")
    commit(write(inner / "x", "first\n").parent)
    commit(repo, at=NOW - 86400)
    write(inner / "x", "unfinished\n")
    hook(home, "post-commit", "unset GIT_INDEX_FILE; git -C sub checkout -q -- x")
    assert "sub/x changed during the commit" in mend("--apply", "--commit")[1]
    assert (inner / "x").read_text() == "unfinished\n"
