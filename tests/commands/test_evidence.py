"""Which points `evidence` gives, and whose they are."""

import csv
import json
import os

from retrofit_watch.triage.index import reading
from tests.support.home import record, write


def points(home, target, *fields):
    found = home.json("evidence", target, "--json")["points"]
    return [tuple(point[field] for field in fields) for point in found]


def test_the_samples_give_exactly_the_expected_points(samples):
    with open(samples / "expected.tsv") as table:
        expected = [tuple(row) for row in csv.reader(table, delimiter="\t")][1:]
    # Where the table says only "inherited": what the parent had loaded when it started each.
    inherited = iter(["ir:test-sub-fg", "ir:test-sub-bg", "ir:test-sub-bg"])
    expected = [(*row[:4], next(inherited) if row[4] == "*" else row[4]) for row in expected]
    # The table knows no agent that is the whole session.
    expected = [(*e[:4], "test-agent") if "43f1bf7a" in e[0] else e for e in expected]
    found = []
    for path in sorted(
        [*samples.glob("client/*/projects/*/*.jsonl"), *samples.glob("public/*/*.jsonl")]
    ):
        for point in (e for e in reading.read_file(str(path)).cards if not e.kind.is_hint):
            file = "-" if point.file == str(path) else os.path.basename(point.file)
            name = str(path.relative_to(samples))
            found.append((name, file, str(point.line), point.kind.value, point.source.name or "-"))
    assert found == expected


def test_a_point_has_the_call_that_caused_it(home):
    script = home.failing().tool("Read", error="File does not exist.", file_path="/a/b.txt")
    script.tool("Grep", error="bad", pattern="(", n=[1]).user("no, wait")
    assert points(home, home.save(script), "line", "kind", "skill", "tool", "input") == [
        (6, "tool_error", "deploy", "Bash", "./scripts/deploy.sh"),
        (8, "tool_error", "deploy", "Read", "/a/b.txt"),
        (10, "tool_error", "deploy", "Grep", '{"pattern":"(","n":[1]}'),
        (11, "correction", "deploy", None, None),
    ]


def test_an_id_gives_its_skills_points_in_the_whole_session(home):
    script = home.failing()
    home.stop(script)
    script.bash("sdd run", status=1).skill("/theirs/lint").bash("x", status=1)
    path = home.save(script)
    assert points(home, home.queued()[0]["id"], "skill") == [("deploy",), ("deploy",)]
    assert points(home, path, "skill") == [("deploy",), ("kit sdd",), ("lint",)]


def test_an_id_finds_plugins_kits_and_symlinked_skills(home):
    home.kit()
    link = home.path / "shortcut"
    link.symlink_to(home.skill())
    script = home.script().skill(link).bash("a", status=1).bash("sdd run", status=1)
    script.skill(home.cached_skill("review", "deep"), name="review:deep").bash("b", status=1)
    home.stop(script.typed("review:ship").bash("c", status=1))
    found = points(home, home.queued()[0]["id"], "skill")
    assert found == [("shortcut",), ("kit sdd",), ("deep",), ("review:ship",)]


def test_a_subagent_inherits_until_it_loads_its_own(home):
    script = home.script().skill("/skills/first")
    outer = script.subagent("z", "try again").bash("a", status=1)
    outer.skill("/skills/own").bash("b", status=1)
    script.subagents["b"] = outer.subagent("b", "nested").bash("c", status=1)
    script.skill("/skills/second").bash("d", status=1)
    script.subagents["untied"] = home.script("u", started=script.now + 5).bash("e", status=1)
    assert points(home, home.save(script), "input", "skill") == [
        ("d", "second"),
        ("c", "own"),
        ("e", "second"),
        ("a", "first"),
        ("b", "own"),
    ]


def test_bad_lines_are_counted_and_line_numbers_go_by_lf(home):
    path = home.save(home.script().user("a\u2028b\x85c\rd").bash("x", status=1))
    path.write_bytes(b'{"cut\n\n[1]\n' + path.read_bytes())
    found = home.json("evidence", path, "--json")
    assert (found["skipped_lines"], found["points"][0]["line"]) == (2, 6)
    assert b"Skipped 2 unreadable lines" in home.run("evidence", path).stdout


def test_a_long_error_is_clipped_in_the_middle(home):
    path = home.save(home.script().bash("x", "start\n" + "filler line\n" * 9000 + "end", 1))
    [(text,)] = points(home, path, "text")
    assert text.startswith("Exit code 1\nstart")
    assert text.endswith("end")
    assert len(text) <= 4000


def test_unreadable_is_never_no_friction(home):
    write(home.data / "queue.jsonl", json.dumps(record("a:1")))
    for target, cause in [
        ("a:1", b"the transcript is gone"),
        ("b:2", b"nor an entry's id"),
        ("missing.jsonl", b"No such file"),
        (home.path, b"not a regular file"),
    ]:
        done = home.run("evidence", target)
        assert (done.returncode, done.stdout) == (1, b"")
        assert cause in done.stderr


def test_an_unreadable_subagent_is_named(home):
    path = home.save(home.failing())
    (path.with_suffix("") / "subagents/agent-a.jsonl").mkdir(parents=True)
    assert b"agent-a.jsonl: not a regular file" in home.run("evidence", path).stdout
