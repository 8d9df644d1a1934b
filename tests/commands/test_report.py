from tests.support.home import write
from tests.support.stories import MENDED, MISSING, NOW, STEP, loading, mended, stale

SESSION = "0f8fad5b-d9cb-469f-a165-70867728950e"


def report(home, *flags):
    done = home.run("report", *flags)
    return done.returncode, done.stdout.decode()


def test_the_digest_follows_a_mend_and_check_fails_only_on_news(home):
    home.skill(text=STEP)
    home.save(stale(home, "a", 9000))
    status, text = report(home, "--check")
    assert (status, report(home)) == (1, (0, text))
    assert "## New\n\n- `deploy` at `SKILL.md:7`" in text
    assert report(home, "--check", "--since", "1h")[0] == 0
    home.skill(text=MENDED, at=NOW - 8000)
    home.save(mended(home, "b", 1000))
    status, text = report(home, "--check", "--since", "1h")
    assert (status, "Holding: 0 of 1 run failed" in text) == (0, True)
    home.save(mended(home, "c", 900, "error: unknown flag: --env"))
    status, text = report(home, "--check", "--since", "1h")
    assert (status, "## Came back" in text) == (1, True)


def test_the_digest_stays_short_and_names_what_it_leaves_out(home):
    text = "".join(f"Run `tool{n} sync --fast`.\n" for n in range(30))
    script = loading(home, "a", 9000, text, home.skill(text=text))
    for n in range(30):
        script.bash(f"tool{n} sync --fast", "error: unknown flag: --fast", 2)
    home.save(script)
    home.save(stale(home, "b", 9000, folder=home.path / "theirs"))
    digest = report(home)[1]
    assert digest.count("\n") < 25
    assert "And 25 more" in digest
    assert "not watched and so left out: `theirs`" in digest


def test_an_issue_has_the_facts_and_nothing_of_the_reporter(home):
    known = '{"other": {"source": {"url": "https://kim:hunter2@git.example/them/market.git"}}}'
    write(home.cfg / "plugins/known_marketplaces.json", known)
    script = loading(home, SESSION, 9000, folder=home.cached_skill("ops", "deploy", "other", STEP))
    noise = f"{home.path}/proj/x /Users/kim/y {SESSION} kim@corp.example API_TOKEN=abc123xyz"
    script.bash("./scripts/deploy.sh --env qa", f"{MISSING}\n{noise}", 127)
    home.save(script.bash("./ops/deploy.sh --env qa"))
    status, text = report(home, home.json("skills", "deploy", "--json")[0]["patterns"][0]["id"])
    assert status == 0
    for fact in (
        "git.example/them/market",
        "1.0.0",
        "`SKILL.md`, line 3",
        MISSING,
        "./ops/deploy.sh --env qa",
        "1 of 1 run",
    ):
        assert fact in text
    for private in (str(home.path), "kim", SESSION[:8], "abc123xyz", "hunter2"):
        assert private not in text
