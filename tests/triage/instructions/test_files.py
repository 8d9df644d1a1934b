"""Which instruction files are read, and which are private."""

import pytest

from tests.support.boards import stored_bytes
from tests.support.home import commit, git, write
from tests.support.instructions import misled, save_three, session, shop


def replay(home, sample):
    """Save a sample as a session of the repo at `proj`."""
    text = sample.read_text().replace("/home/dev/shop", str(home.repo()))
    write(home.cfg / "projects/-proj/sample.jsonl", text)


def test_the_real_records_give_every_tracked_file_and_no_private_one(home, samples, triage):
    public = ["CLAUDE.md", "AGENTS.md", "api/CLAUDE.md"]
    public += [".claude/rules/style.md", ".claude/rules/py.md"]
    for name in [*public, "CLAUDE.local.md"]:
        write(home.repo() / name, "Text.\n")
    commit(home.repo())
    replay(home, samples / "hosts/instructions/every-kind.jsonl")
    triage.update()
    assert {version.file for version in triage.store.versions.values()} == set(public)
    assert b"8001" not in stored_bytes(home) and b"briefly" not in stored_bytes(home)


def test_a_file_that_changed_before_a_resume_is_a_new_version(home, samples, triage):
    shop(home)
    replay(home, samples / "hosts/instructions/changed-on-resume.jsonl")
    [runs] = triage.update().runs.values()
    assert [triage.store.versions[run.version].wording.text for run in runs] == ["One.", "Two."]


@pytest.mark.parametrize("name", ["notes.md", "../elsewhere.md", "linked.md"])
def test_an_import_that_the_repo_does_not_track_is_never_stored(home, triage, name):
    repo = home.repo()
    (repo / "linked.md").symlink_to(write(home.path / "elsewhere.md", "My diary."))
    shop(home)
    write(repo / "notes.md", "My diary.")
    home.save(session(home, "a").project_files({name: "My diary."}).bash("ls"))
    triage.update()
    assert b"handlers" in stored_bytes(home) and b"diary" not in stored_bytes(home)


def test_a_file_that_was_once_tracked_and_is_now_ignored_is_private(home, triage):
    write(home.repo() / "notes.md", "A template.")
    repo = shop(home)
    git(repo, "rm", "notes.md")
    write(repo / ".gitignore", "notes.md\n")
    commit(repo)
    home.save(session(home, "a").project_files({"notes.md": "My diary."}).bash("ls"))
    triage.update()
    assert b"diary" not in stored_bytes(home)


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "~/.claude/CLAUDE.md"])
def test_private_instructions_that_a_command_printed_are_neither_stored_nor_sent(home, name):
    shop(home)
    save_three(home, lambda id_: misled(home, id_).bash(f"cat {name}; lint", "error: My diary.", 1))
    request = home.run("review", "CLAUDE.md", "--dry-run").stdout
    assert b"lint" in request and b"diary" not in request + stored_bytes(home)
