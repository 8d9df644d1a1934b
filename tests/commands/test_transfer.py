"""`export` and `import`."""

import json
import random
import shutil

import pytest

from retrofit_watch import UserError
from retrofit_watch.system import config
from retrofit_watch.triage.transfer import import_files, importing
from retrofit_watch.triage.views import skill_list
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
from tests.support.boards import stored_bytes
from tests.support.fuzzing import SCALE, damaged, mutated
from tests.support.home import Home, write
from tests.support.stories import MENDED, STEP, loading, stale


@pytest.fixture
def runner(home, tmp_path):
    """Another machine, with no config and no hook. One run was cut off a moment ago."""
    other = Home(tmp_path / "runner")
    other.skill(text=STEP)
    other.save(
        stale(other, "cut-off", 30)
        .say("PROSE that does not exist")
        .bash("API_TOKEN=abc123xyz ls", "boom", 1)
    )
    other.save(loading(other, "clean", 9000).bash("./scripts/deploy.sh --env qa"))
    return other


@pytest.fixture
def exported(runner, tmp_path):
    path = tmp_path / "out/runs.json"
    environment = {"HOME": str(runner.path), "GITHUB_RUN_ID": "77", "GITHUB_REPOSITORY": "a/b"}
    assert runner.run("export", path, env=environment).returncode == 0
    return path


def state(home):
    return [
        home.json(*verb.split()) for verb in ("skills --json", "patterns --all --json", "queue")
    ]


@pytest.mark.parametrize("what", ["export", "folder of exports", ".claude", "transcripts"])
def test_runs_join_the_local_skill_once_and_mend_its_clone(
    home, runner, exported, triage, tmp_path, what
):
    file = home.skill(text=STEP, repo=home.repo("elsewhere/clone")) / "SKILL.md"
    copy = shutil.copytree(runner.cfg, tmp_path / "copy/.claude")
    shutil.rmtree(runner.path)
    home.save(TranscriptBuilder("here", str(home.path / "elsewhere/clone"), 1).user("hello"))
    given = {
        "export": [exported],
        "folder of exports": [exported.parent],
        ".claude": [copy],
        "transcripts": sorted(copy.glob("projects/*/*.jsonl")),
    }[what]
    assert b"2 new runs; queued 1 entry" in home.run("import", *given).stderr
    skills, patterns, [entry] = once = state(home)
    assert [(e["source"], e["watched"], e["runs"], e["failing"]) for e in skills] == [
        ("repo:git.example/j0ruge/proj/.claude/skills/deploy", True, 2, 1)
    ]
    assert (patterns[0]["blame"]["path"], patterns[0]["imported_from"]) == (
        str(file),
        [entry["imported_from"]],
    )
    assert (home.cfg / "plugins/data/retrofit-watch-local/queue.jsonl").exists()
    assert b"No such file" in home.run("evidence", entry["id"]).stdout
    assert b"0 new runs; queued 0" in home.run("import", *given, exported).stderr
    assert state(home) == once
    assert home.run("mend", patterns[0]["id"], "--apply").returncode == 0
    assert file.read_text().endswith(MENDED)


def test_an_export_has_no_secret_reply_or_prompt_and_says_where_it_is_from(exported):
    text = exported.read_text()
    assert not any(each in text for each in ("abc123xyz", "PROSE", "deploy it"))
    assert json.loads(text)["sessions"][0]["origin"] == "a/b run 77"


def test_another_repos_namesake_is_not_joined(home, runner):
    other = "Run `make ship --now`."
    folder = home.skill(text=other, repo=home.repo("other", "git@git.example:j0ruge/other"))
    home.save(loading(home, "here", 9000, other, folder))
    home.run("import", runner.cfg)
    assert sorted(each["runs"] for each in home.json("skills", "--json")) == [1, 2]


def test_a_session_of_this_machine_is_not_imported_over_itself(home, tmp_path):
    home.skill(text=STEP)
    home.queue(stale(home, "a", 9000))
    before = state(home)
    home.run("export", tmp_path / "own.json")
    assert b"0 new runs; queued 0" in home.run("import", tmp_path / "own.json", home.cfg).stderr
    assert state(home) == before


def test_an_import_is_masked_again_and_its_paths_lead_nowhere(home, exported):
    private = write(home.path / "private/SKILL.md", STEP + "Run `cat PRIVATE/words.txt`.")
    document = json.loads(exported.read_text())
    text = json.dumps(document).replace(
        "repo:git.example/j0ruge/proj/.claude/skills/deploy", f"path:{private.parent}"
    )
    text = text.replace("No such file", "DB_PASSWORD=hunter2 \\u001b[2J").replace(
        '"SKILL.md"', f'"{private}"'
    )
    write(
        exported,
        text.replace(
            str(exported.parents[1] / "runner/proj/.claude/skills/deploy"), str(private.parent)
        ),
    )
    assert home.run("import", exported).returncode == 0
    [found] = home.json("skills", "deploy", "--json")
    assert "PRIVATE" not in json.dumps(found)
    assert found["patterns"][0]["blame"]["line"] is None
    assert b"DB_PASSWORD=[masked]" in stored_bytes(home)
    assert b"hunter2" not in stored_bytes(home)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"version": 3,', '"version": 4,', 1), "upgrade"),
        (lambda text: text.replace('"reached"', '"other"'), "damaged"),
        (lambda text: "hello", "holds no export"),
        (None, "limit of 100 MiB"),
    ],
)
def test_a_bad_file_refuses_the_whole_import(home, runner, exported, change, cause):
    if change:
        write(exported, change(exported.read_text()))
    else:
        with exported.open("ab") as file:
            file.truncate(101 << 20)
    done = home.run("import", runner.cfg, exported)
    assert (done.returncode, cause in done.stderr.decode()) == (1, True)
    assert home.json("skills", "--json") == []


@pytest.mark.parametrize("name", ["stream-json.jsonl", "action-execution.json"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_is_read_and_says_what_it_cannot_show(home, samples, name, encoding):
    content = (samples / "hosts" / name).read_text(encoding="utf-8").encode(encoding)
    cut = write(home.path / f"cut-{name}", content[: len(content) // 4 * 2])
    assert b"cut short" in home.run("import", cut).stderr
    log = write(home.path / name, content)
    assert home.json("evidence", log, "--json")["points"][0]["relevance"] == "tied"
    assert b"typed as /name" in home.run("import", log).stderr
    assert [(each["runs"], each["failing"]) for each in home.json("skills", "--json")] == [(1, 1)]


@pytest.mark.parametrize("kind", ["export", "log"])
def test_no_mutation_of_an_import_crashes_it_or_changes_the_store_in_part(
    home, start, exported, request, kind
):
    home.configure(include=["deploy"])
    whole = json.loads(exported.read_text())
    if kind == "log":
        whole = json.loads(
            (request.getfixturevalue("samples") / "hosts/action-execution.json").read_bytes()
        )
    outcomes = set()
    for seed in range(80 * SCALE):
        rng = random.Random(seed)
        content = (
            damaged(rng, whole) if kind == "log" and seed % 2 else json.dumps(mutated(rng, whole))
        )
        path = str(write(home.path / "given.json", content))
        try:
            exports = import_files.read([path], config.load()).exports
        except UserError:  # which is before the store is opened
            outcomes.add("refused")
            continue
        shutil.rmtree(home.store.parent, ignore_errors=True)
        shutil.rmtree(home.cfg / "plugins", ignore_errors=True)
        importing.import_exports(exports, start())
        triage = start()
        board = triage.update()
        assert set(board.sessions) == {e.id for e in exports[0].sessions if e.runs or e.cards}, seed
        assert (triage.store_fault, triage.notices) == ("", []), seed
        assert importing.import_exports(exports, triage) == importing.ImportCounts(), seed
        for each in skill_list.summarise_skills(board):
            assert triage.detail(each.skill).summary.count.runs, seed
        outcomes.add("taken")
    assert "taken" in outcomes and (kind == "log" or "refused" in outcomes)


def test_an_export_that_a_tool_has_sorted_and_indented(home, exported):
    document = {"a note": "x" * 1000, **json.loads(exported.read_text())}
    write(exported, json.dumps(document, sort_keys=True, indent=2))
    assert b"2 new runs" in home.run("import", exported).stderr


def export_of(runner, path, *flags):
    assert runner.run("export", path, *flags, env={"HOME": str(runner.path)}).returncode == 0
    return path


def afresh(home, *exports):
    """What these imports leave, in this order, in an empty home. Labels name the file."""
    shutil.rmtree(home.cfg, ignore_errors=True)
    for each in exports:
        assert home.run("import", shutil.copy(each, home.path / "runs.json")).returncode == 0
    return [*state(home), home.json("history", "--json")]


def test_the_richer_export_of_a_session_wins_in_either_order(home, tmp_path):
    runner = Home(tmp_path / "runner")
    runner.skill(text=STEP)
    script = stale(runner, "a", 9000, fix="")
    runner.save(script)
    early = export_of(runner, tmp_path / "early.json")
    runner.save(script.bash("./ops/deploy.sh --env qa", "Deployed."))
    late = export_of(runner, tmp_path / "late.json")
    assert afresh(home, early, late) == afresh(home, late, early) == afresh(home, late)
    for order in ((early, late), (late, early)):
        [entry] = afresh(home, *order)[2]
        [point] = home.json("evidence", entry["id"], "--json")["points"]
        assert point["passed_later"]["input"] == "./ops/deploy.sh --env qa"


def test_decisions_move_to_a_new_machine_in_any_order_and_only_when_asked(home, tmp_path):
    def on_the_old(*arguments):
        return json.loads(old.run(*arguments, env={"HOME": str(old.path)}).stdout or "0")

    old = Home(tmp_path / "old")
    old.skill(text=STEP)
    old.stop(stale(old, "taught", 9000))
    old.stop(
        loading(old, "open", 8000).bash("lint", "error: tabs", 1).bash("fmt", "error: wide", 1)
    )
    before = export_of(old, tmp_path / "before.json", "--decisions")
    ids = {each["summary"][-4:]: each["id"] for each in on_the_old("patterns", "--json")}
    on_the_old("patterns", "--done", ids["tory"], "--outcome", "lessons", "--note", "it moved")
    on_the_old("patterns", "--mute", ids["tabs"])
    assert "it moved" not in export_of(old, tmp_path / "plain.json").read_text()
    after = export_of(old, tmp_path / "after.json", "--decisions", "--since", "1m")

    _, patterns, [pending], [done] = whole = afresh(home, before, after)
    assert whole == afresh(home, after, before) == afresh(home, after, after, before, after)
    assert [(each["status"], [e["note"] for e in each["lessons"]]) for each in patterns] == [
        ("new", []),
        ("decided", ["it moved"]),
        ("muted", []),
    ]
    assert (pending["session"], done["session"], done["outcome"]) == ("open", "taught", "lessons")
    assert done["lessons"][0]["note"] == "it moved"
    home.run("patterns", "--undo", patterns[1]["id"])
    assert len(home.json("queue")) == 2
