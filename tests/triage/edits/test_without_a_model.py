import time

import pytest

from retrofit_watch import UserError
from retrofit_watch.skills import renames
from retrofit_watch.triage import running_sessions
from retrofit_watch.triage.mending import Mender
from retrofit_watch.triage.reports import edit_words
from tests.support.home import commit, git, write
from tests.support.saving import FORMS
from tests.support.stories import STEP, stale


@pytest.fixture
def file(home):
    return home.skill(text=STEP) / "SKILL.md"


def mending_of(triage):
    [id_] = triage.update().patterns
    return Mender(triage, id_)


def propose(triage):
    return mending_of(triage).proposal()


@pytest.mark.parametrize("form", [*FORMS.values(), lambda text: (text + "ação").encode("cp1252")])
def test_only_those_bytes_change_and_they_can_be_taken_back(home, triage, file, form):
    before = form(file.read_text())
    write(file, before).chmod(0o664)
    for session, fix in (
        ("a", "./ops/deploy.sh --env qa"),
        ("b", "./ops/deploy.sh --env qa | tail"),
        ("c", ""),
    ):
        home.save(stale(home, session, 9000, fix))
    head, proposal = git(home.repo(), "rev-parse", "HEAD"), propose(triage)
    assert "sh` instead of `./scripts/deploy.sh`. That passed in 2 of 3" in proposal.edit.why
    mending_of(triage).apply(proposal, with_copies=True)
    assert file.read_bytes() == before.replace(b"./scripts/", b"./ops/")
    assert (file.stat().st_mode & 0o777, git(home.repo(), "rev-parse", "HEAD")) == (0o664, head)
    mending_of(triage).undo()
    assert file.read_bytes() == before


def test_fixes_that_disagree(home, triage, file):
    home.save(stale(home, "a", 9000))
    home.save(stale(home, "b", 8000, "./bin/deploy.sh --env qa"))
    with pytest.raises(UserError, match="disagree"):
        propose(triage)


def test_a_line_that_has_changed(home, triage, file):
    home.save(stale(home, "a", 9000))
    write(file, STEP.replace("--env", "--to"))
    with pytest.raises(UserError, match="line has changed"):
        propose(triage)


def test_no_link_leads_the_patch_out_of_the_skill(home, triage, file):
    home.save(stale(home, "a", 9000))
    triage.update()
    outside = write(home.path / "outside.md", file.read_text())
    file.unlink()
    file.symlink_to(outside)
    with pytest.raises(UserError):
        propose(triage)


def test_a_session_is_running_in_a_checkout_until_it_exits_or_goes_quiet(home):
    repo, now = str(home.repo()), time.time()
    script = home.script(started=now - 60).user("go")
    home.save(script)
    assert running_sessions.is_running_in(repo, now)
    assert not running_sessions.is_running_in(repo, now + 900)
    assert not running_sessions.is_running_in(str(home.repo("proj2")), now)
    home.save(script.add("cost-state"))
    assert not running_sessions.is_running_in(repo, now)


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("# Deploy", "# De\u2028\x85ploy")])
def test_other_line_breaks_shift_no_edit(home, triage, file, old, new):
    before = file.read_text().replace(old, new)
    write(file, before)
    home.save(stale(home, "a", 9000))
    mending_of(triage).apply(propose(triage), with_copies=True)
    assert file.read_bytes().decode() == before.replace("./scripts/", "./ops/")


def test_most_runs_decide(home, triage, file):
    for session, folder in (("a", "ops"), ("b", "bin"), ("c", "ops")):
        home.save(stale(home, session, 9000, f"./{folder}/deploy.sh --env qa"))
    assert "`./ops/deploy.sh` instead" in propose(triage).edit.why


@pytest.mark.parametrize(
    "moves",
    [
        [("scripts/deploy.sh", "ops/ship.sh")],
        [("scripts", "tools"), ("tools/deploy.sh", "ops/ship.sh")],
    ],
)
def test_gits_record_of_a_rename_needs_no_run_that_found_it(home, triage, file, moves):
    repo = home.repo()
    write(repo / "scripts/deploy.sh", "echo deploying\n")
    (repo / "ops").mkdir()
    commit(repo, at=1_600_000_000)
    for old, new in moves:
        git(repo, "mv", old, new)
        commit(repo, at=1_600_000_000)
    home.save(stale(home, "a", 9000, fix=""))
    proposal = propose(triage)
    assert "Run `./ops/ship.sh --env <name>`" in proposal.revisions[0].after
    assert "renamed it" in proposal.edit.why


def test_a_look_at_the_folder_is_not_the_missing_file(home, triage):
    text = "Read `scripts/dev/new.sh` first.\n"
    write(home.repo() / "scripts/other.sh", "")
    script = home.script().user("go").skill(home.skill(text=text), text)
    script.bash("ls scripts/dev/new.sh", "ls: scripts/dev/new.sh: No such file or directory", 1)
    home.save(script.bash("ls scripts/", "other.sh"))
    with pytest.raises(UserError):
        propose(triage)


def test_a_path_that_needs_another_program_is_not_swapped_alone(home, triage):
    text = "Run `node scripts/build.js --all`.\n"
    write(home.repo() / "scripts/build.ts", "")
    script = home.script().user("go").skill(home.skill(text=text), text)
    script.bash("node scripts/build.js --all", "Error: Cannot find module 'scripts/build.js'", 1)
    home.save(script.bash("npx tsx scripts/build.ts --all"))
    assert "Run `npx tsx scripts/build.ts --all`." in propose(triage).revisions[0].after


def test_a_template_does_not_take_the_place_of_a_file_that_git_ignores(home, triage):
    text = "Read `config/local.yml` first.\n"
    write(home.repo() / ".gitignore", "local.yml\n")
    template = write(home.repo() / "config/local.example.yml", "")
    script = home.script().user("go").skill(home.skill(text=text), text)
    script.tool("Read", error="File does not exist.", file_path=f"{script.cwd}/config/local.yml")
    home.save(script.tool("Read", "", file_path=str(template)))
    with pytest.raises(UserError, match="each checkout must make it"):
        propose(triage)


def test_a_flag_goes_to_each_line_that_gives_the_command_though_none_is_blamed(home, triage):
    text = "Start `./new.sh <issue>`.\n\nOr later:\n\n    ./new.sh <issue> &\n"
    script = home.script().user("go").skill(home.skill(text=text), text)
    script.bash("./new.sh 434", "error: the tree has uncommitted changes", 1)
    home.save(script.bash("./new.sh 434 --stash"))
    assert propose(triage).revisions[0].after.endswith(text.replace("<issue>", "<issue> --stash"))
    assert not any(each.trail for each in triage.board.patterns.values())


def test_a_path_that_git_ignores_is_not_taken_to_be_gone_without_a_word(home, triage, file):
    write(home.repo() / ".gitignore", "scripts/\n")
    home.save(stale(home, "a", 9000))
    assert "Git ignores that path" in edit_words.list_cautions(propose(triage))[0]


@pytest.mark.parametrize(
    ("new", "content"),
    [("old/deploy.sh.bak", "echo\n"), ("my tools/deploy.sh", "echo\n"), ("other.sh", "")],
)
def test_a_rename_that_cannot_take_the_paths_place_gives_no_edit(home, triage, file, new, content):
    old = write(home.repo() / "scripts/deploy.sh", content)
    commit(home.repo(), at=1_600_000_000)
    old.replace(write(home.repo() / new, ""))
    commit(home.repo(), at=1_600_000_000)
    home.save(stale(home, "a", 9000, fix=""))
    with pytest.raises(UserError):
        propose(triage)


def test_a_folder_whose_files_were_mostly_deleted_was_not_renamed(home):
    repo = home.repo()
    for name in ("a.md", "b.md", "logo.svg"):
        write(repo / "docs/specs" / name, f"{name}\n")
    commit(repo)
    (repo / "docs/specs/logo.svg").replace(write(repo / "assets/logo.svg", ""))
    git(repo, "rm", "-r", "docs/specs")
    commit(repo)
    assert renames.follow(str(repo), "docs/specs") is None
    assert renames.follow(str(repo), "docs/specs/logo.svg").name == "assets/logo.svg"
