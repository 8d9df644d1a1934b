import re

from tests.support.home import write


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

    lines = re.findall("to watch it: (.*)", before)
    write(home.cfg / "retrofit-watch.json", "{" + ",".join(lines) + "}")
    after = doctor(home)
    for line in (
        "deploy: watched (lean), in ~/proj",
        "notes: watched",
        "review (deep): watched (full)",
    ):
        assert line in after


def test_a_suggestion_keeps_what_the_user_has_set(home):
    home.skill(repo=home.repo(origin="git@git.example:newcomer/proj"))
    home.configure(owners=["mine"])
    assert 'to watch it: "owners": ["mine", "newcomer"]' in doctor(home)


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
