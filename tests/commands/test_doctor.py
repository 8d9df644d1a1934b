import json
import re
import resource
import shlex

import pytest

from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
from tests.support.home import commit, write
from tests.support.limits import as_a_plain_user, capped


def doctor(home, status=0, **options):
    done = home.run("doctor", cwd=home.repo(), **options)
    assert done.returncode == status, done.stderr
    return done.stdout.decode()


def test_each_suggested_line_watches_its_skill(home):
    repo = home.repo(origin="git@git.example:newcomer/proj")
    home.skill(repo=repo)
    write(home.cfg / "skills/notes/SKILL.md", "x")
    home.cached_skill("review", "deep", "mine")
    before = doctor(home)
    assert 'deploy: ignored, because its repo belongs to "newcomer"' in before
    assert "notes: ignored, because it is outside git" in before
    assert "kit sdd: ignored, because there is no `sdd` on PATH" in before
    assert "no data directory; looked for" in before

    for command in re.findall("to watch it: (.*)", before):
        words = shlex.split(command)
        assert home.run(*words[words.index("watch") :]).returncode == 0
    after = doctor(home)
    for line in (
        "deploy: watched (lean), in ~/proj",
        "notes: watched",
        "review (deep): watched (full)",
    ):
        assert line in after


def test_skills_of_two_owners_nested_above_and_in_other_projects(home):
    repo, other = home.repo(origin="git@h.example:one/a"), home.repo("other", "git@h.example:two/b")
    home.skill("far", repo=other)
    home.skill("above", repo=repo)
    write(repo / "apps/web/.claude/skills/nested/SKILL.md", "x")
    commit(repo)
    home.save(TranscriptBuilder("s1", str(other), 1).user("go"))

    def listed():
        found = home.json("doctor", "--json", cwd=repo / "apps")["skills"]
        return {each["name"]: each for each in found if each["name"] != "kit sdd"}

    assert {name: each["watched"] for name, each in listed().items()} == dict.fromkeys(
        ("above", "nested", "far"), False
    )
    for each in listed().values():
        home.run("watch", *shlex.split(each["command"])[-2:])
    assert all(each["watched"] for each in listed().values())


@pytest.mark.parametrize(
    ("file", "settings", "status"),
    [
        (".claude/settings.json", {"disableAllHooks": True}, 1),
        ("proj/.claude/settings.json", {"disableAllHooks": True}, 1),
        ("proj/.claude/settings.local.json", {"disableAllHooks": True}, 1),
        (".claude/settings.json", {"enabledPlugins": {"retrofit-watch@retrofit-watch": False}}, 1),
        (".claude/settings.json", {"disableAllHooks": False, "enabledPlugins": {"a@b": False}}, 0),
    ],
)
def test_a_setting_that_turns_the_hook_off_is_named(home, file, settings, status):
    write(home.path / file, json.dumps(settings))
    assert (f"~/{file}, so the hook does not run" in doctor(home, status)) == bool(status)


def test_a_setting_that_a_nearer_file_overrides_is_no_problem(home):
    write(home.cfg / "settings.json", '{"disableAllHooks": true}')
    write(home.repo() / ".claude/settings.local.json", '{"disableAllHooks": false}')
    assert "disableAllHooks" not in doctor(home)


def test_config_mistakes_come_with_their_lines(home):
    write(home.cfg / "retrofit-watch.json", '{\n"owner": [],\n"kits": 3\n}')
    report = doctor(home, 1)
    assert ':2: "owner" is an unknown key' in report
    assert ':3: "kits" must be a list of strings' in report


def test_the_store_stub_and_a_missing_git(home):
    home.program("python3", "raise SystemExit(49)")
    report = doctor(home, 1, env={"PATH": str(home.bin)})
    assert "exits 49: it is the Windows Store stub" in report
    assert "git is not on PATH" in report


def test_each_data_directory(home):
    home.stop(home.failing())
    home.run("stop", stdin=b"{", env={"CLAUDE_PLUGIN_DATA": str(home.data)})
    report = doctor(home)
    assert re.search(r"1 pending; last hook run: \d{4}-", report)
    assert "stop: the payload on stdin is not a JSON object" in report


def test_a_disk_that_is_full_or_read_only_is_a_problem(home):
    home.queue(home.failing())
    assert "cannot be written" not in doctor(home)
    full = capped(resource.RLIMIT_FSIZE, 0)
    assert "cannot be written: File too large" in doctor(home, 1, preexec_fn=full)
    home.data.chmod(0o500)
    assert "cannot be written: Permission denied" in doctor(home, 1, preexec_fn=as_a_plain_user)
