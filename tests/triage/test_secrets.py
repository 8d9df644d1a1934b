import json
import random
from dataclasses import replace

import pytest

from retrofit_watch.runs import conversation
from retrofit_watch.text import masking
from retrofit_watch.text.masking import MASK, mask
from retrofit_watch.text.secrets import by_call
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import brief
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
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
    topics = [
        RetroTopic(skill=next(iter(board.runs))),
        *(RetroTopic(entries=[e]) for e in board.pending),
    ]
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
    session = triage.update().sessions["s1"]
    first, second = (card for card in session.cards if card.skill.name == "deploy")
    cards = replace(first, input="DB_PW=marmalade7 x"), replace(second, text="bad marmalade7")
    unknown = json.dumps({"kind": "new", "text": "marmalade7"})
    with triage.store.writing():
        old = replace(session, rules=1, cards=cards, unknown_cards=(unknown,))
        triage.store.sessions.put("s1", old)
    home.transcript(script).unlink()
    assert stored_bytes(home).count(b"marmalade7") == 6
    assert pattern(start().update(), "tabs").example.text == f"bad {MASK}"
    assert b"marmalade7" not in stored_bytes(home)


HEX = "9f86d081" + "884c7d65" * 3


def leaking(home):
    script = home.script("9ad3d8b9-a4ee-4145-81d4-b7c1d2e3f4a5").user("go").skill(home.skill())
    script.bash("printenv DD_API_KEY && ./scripts/deploy.sh", "sunshine\ndeploy: no quota", 1)
    script.tool("Read", "     1→moonbeam", file_path="/app/config/master.key")
    script.tool("Write", "Done", file_path="/app/.env", content="DB=starlight")
    script.tool("mcp__shell__run", "moonbeam", cmd="cat config/master.key")
    call = script.request("Bash", {"command": "op read op://a/b/c", "run_in_background": True})
    script.result(call, "Command running in background with ID: b1x2")
    script.tool("BashOutput", "moonbeam", bash_id="b1x2")
    return script.bash(f"curl a.example?appid={HEX}", f"curl: bad {HEX}", 22).say("No.").exit()


def test_what_only_its_call_gives_away_is_withheld_and_a_long_id_is_shortened(home):
    script = leaking(home)
    entry = home.queue(script)
    home.run("export", home.path / "runs.json")
    evidence, digest = home.json("evidence", entry, "--json"), home.run("review", "--dry-run")
    around = conversation.read_around(str(home.transcript(script)), 1)
    for said in (
        *(json.dumps(evidence), digest.stdout.decode(), repr(around)),
        *((home.path / "runs.json").read_text(), stored_bytes(home).decode("latin-1")),
    ):
        assert not any(each in said for each in ("sunshine", "moonbeam", "starlight", HEX[:9]))
        assert "deploy: no quota" in said and "appid=9f86d081" in said
    assert home.json("review", "--dry-run", "--json")[0]["session"] == script.session


def test_a_projects_name_withholds_nothing(home):
    script = TranscriptBuilder("s1", "/work/vault", 1).tool(
        "Read", "sunshine", file_path="/work/vault/a.txt"
    )
    assert conversation.read_around(str(home.save(script)), 1)[-1].text == "sunshine"


def test_what_older_rules_stored_is_withheld_too(home, start, upgrade, monkeypatch):
    script = leaking(home)
    home.queue(script)
    with monkeypatch.context() as older:
        older.setattr(by_call, "deals_in_secrets", lambda *_: False)
        older.setattr(masking, "shorten_ids", str)
        start().update()
    assert b"sunshine" in stored_bytes(home) and HEX.encode() in stored_bytes(home)
    home.transcript(script).unlink()
    upgrade()
    start().update()
    assert b"sunshine" not in stored_bytes(home) and HEX.encode() not in stored_bytes(home)
    assert b"deploy: no quota" in stored_bytes(home)


@pytest.mark.parametrize("padding", range(380, 400, 3))
def test_a_known_secret_that_a_summary_cuts_in_two_is_hidden(home, triage, padding):
    script = home.script().skill(home.skill())
    script.bash("sync", f"error: {'x' * (padding - 8)} marmalade7 refused", 1)
    script.bash(f"sync {'x' * (padding - 360)} marmalade7 {'y ' * 40}", "", 1)
    entry = home.queue(script.bash("export DB_PASSWORD=marmalade7"))
    cards = triage.update().pending[entry].cards
    assert len(cards) == 2 and "marm" not in repr(cards)


def test_a_secret_given_away_later_is_hidden_in_a_skills_text_its_arguments_and_a_fix(home, triage):
    script = home.script().user("use marmalade7")
    script.skill(home.skill(), "Run `./login.sh marmalade7`.")
    script.bash("./login.sh marmalade7", "./login.sh: No such file or directory", 127)
    script.bash("./ops/login.sh marmalade7").say("It does not exist, marmalade7.")
    entry = home.queue(script.bash("export DB_PASSWORD=marmalade7"))
    cards = triage.update().pending[entry].cards
    assert cards[0].blame and cards[0].fix and "marmalade7" not in repr(cards)
    assert b"marmalade7" not in stored_bytes(home)
