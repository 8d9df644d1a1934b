import json
import random
from dataclasses import replace

import pytest

from retrofit_watch.text.masking import MASK, mask
from retrofit_watch.triage.decisions.lessons import Topic
from retrofit_watch.triage.reports import brief
from tests.support import planting
from tests.support.boards import pattern, stored_bytes
from tests.support.fuzzing import SCALE


def test_any_planted_secret_is_masked():
    for seed in range(3000 * SCALE):
        rng = random.Random(seed)
        value = planting.secret(rng)
        masked = mask(planting.setting(rng, value))
        assert not any(each in masked for each in planting.ends(value)), (seed, masked)
        assert mask(masked) == masked, seed


def test_any_planted_secret_stays_out_of_all_that_is_stored_or_said(home, triage):
    values = []
    for seed in range(25 * SCALE):
        script, own = planting.session(home, random.Random(seed), f"s{seed}")
        home.queue(script)
        values += own
    board = triage.update()
    home.run("export", home.path / "runs.json", "--decisions")
    commands = [
        *(["evidence", each] for each in board.pending),
        *(["evidence", each.transcript, "--json"] for each in board.sessions.values()),
        *(["report", each.id] for each in board.patterns.values() if each.is_tied),
        *(["report"], ["patterns", "--all", "--json"], ["skills", "deploy", "--json"]),
    ]
    topics = [Topic(skill=next(iter(board.runs))), *(Topic(entries=[e]) for e in board.pending)]
    outputs = [
        *(home.run(*each).stdout.decode() for each in commands),
        *(brief.write(triage, each, lambda _: []) for each in topics),
        (home.path / "runs.json").read_text(),
        stored_bytes(home).decode("latin-1"),
    ]
    assert all(MASK in each for each in outputs[:50] + outputs[-28:])
    said = "\n".join(outputs)
    assert [value for value in values if any(e in said for e in planting.ends(value))] == []


def summary_after(home, triage, record, error):
    script = home.script()
    record(script)
    script.user("go").skill(home.skill()).bash("sync", error, 1)
    entry = home.queue(script)
    return triage.update().pending[entry].cards[0].summary


GIVEN_AWAY = {
    "a command": lambda s: s.bash("export DB_PASSWORD=marmalade7"),
    "an argument": lambda s: s.bash("mysql -u app -pmarmalade7"),
    "a tool's field": lambda s: s.tool("mcp__db__connect", password="marmalade7"),
    "a typed line": lambda s: s.user("hi").user("<bash-input>DB_PW=marmalade7 x</bash-input>"),
    "a block": lambda s: s.tool("Read", "  1→password: |\n  2→  marmalade7", file_path="/a"),
    "colours": lambda s: s.bash("env", "\x1b[1mDB_PASSWORD\x1b[0m=marmalade7"),
    "a file": lambda s: s.add(
        "attachment", attachment={"type": "file", "filename": ".env", "content": "PW=marmalade7"}
    ),
}


@pytest.mark.parametrize("where", GIVEN_AWAY)
def test_a_known_secret_is_masked_where_it_recurs_bare(home, triage, where):
    found = summary_after(home, triage, GIVEN_AWAY[where], "unknown option 'marmalade7'")
    assert found == f"unknown option '{MASK}'"


@pytest.mark.parametrize("value", ["postgres", "123456", "API_TOKEN", "claude/skills"])
def test_but_not_a_common_word_or_a_part_of_the_sessions_paths(home, triage, value):
    error = f"error: no role {value}"
    assert summary_after(home, triage, lambda s: s.bash(f"DB_PASSWORD={value} x"), error) == error


def test_nor_in_another_session(home, triage):
    home.queue(home.failing("other").bash("export DB_PASSWORD=marmalade7"))
    assert summary_after(home, triage, bool, "error: marmalade7") == "error: marmalade7"


def test_what_older_rules_stored_is_masked_again_in_both_files(home, start):
    script = home.failing().bash("lint", "error: tabs", 1)
    home.queue(script)
    triage = start()
    first, second = (session := triage.update().sessions["s1"]).cards
    cards = replace(first, input="DB_PW=marmalade7 x"), replace(second, text="bad marmalade7")
    unknown = json.dumps({"kind": "new", "text": "marmalade7"})
    with triage.live.store.writing():
        old = replace(session, rules=1, cards=cards, unknown_cards=(unknown,))
        triage.live.store.sessions.put("s1", old)
    home.transcript(script).unlink()
    assert stored_bytes(home).count(b"marmalade7") == 6
    assert pattern(start().update(), "tabs").example.text == f"bad {MASK}"
    assert b"marmalade7" not in stored_bytes(home)
