import json
import os
import re
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from tests.support.home import LAUNCHER, write
from tests.support.model import ADVICE, CHECK, SUMMARY, Model, finding, misled
from tests.support.terminal import Terminal

REVIEW = [sys.executable, str(LAUNCHER), "review"]
NOTHING = {"reviewed": 0, "failed": 0, "left": 0, "dropped": 0, "cost_usd": 0, "findings": []}


@pytest.fixture
def model(home):
    return Model(home)


def review(home, *arguments, status=0):
    done = home.run("review", "--yes", "--json", *arguments)
    assert done.returncode == status, done.stderr
    result = json.loads(done.stdout)
    return result["reviewed"], result["failed"], result["left"], done.stderr.decode()


def sent(model):
    return [re.search(r"open it, (\w+)", each["text"])[1] for each in model.asked]


def waiting(home, *arguments):
    return [each["session"] for each in home.json("review", "--dry-run", "--json", *arguments)]


def save(home, *sessions, apart=False):
    """The first is the newest. Those that are `apart` share no skill."""
    for n, each in enumerate(sessions):
        home.save(misled(home, each, 3600 + n * 60, name=each if apart else "pr"))


def test_a_finding_becomes_a_pattern_and_its_run_is_not_sent_again(home, model):
    save(home, "a")
    model.answers(finding(), finding(quote="invented"))
    result = home.json("review", "--yes", "--json")
    [card] = result["findings"]
    assert result == {**NOTHING, "reviewed": 1, "dropped": 1, "cost_usd": 0.1, "findings": [card]}
    assert (card["kind"], card["relevance"], card["line"], card["also"]) == (
        "review",
        "tied",
        6,
        [],
    )
    assert (card["blame"]["line"], card["blame"]["text"], card["quote"]) == (7, CHECK, '"MERGED"')
    [pattern] = home.json("patterns", "--json")
    assert [pattern[e] for e in ("summary", "advice", "found_by")] == [SUMMARY, ADVICE, ["review"]]
    assert home.json("skills", "--json")[0]["failing"] == 1
    assert ADVICE in home.run("report").stdout.decode()
    assert ADVICE in home.run("report", pattern["id"]).stdout.decode()
    assert home.json("review", "--json") == NOTHING
    assert (waiting(home), waiting(home, "--again")) == ([], ["a"])


def test_with_no_terminal_and_no_yes_it_says_what_it_would_send_and_sends_nothing(home, model):
    save(home, "a", "b")
    done = home.run("review")
    assert (done.returncode, model.asked) == (1, [])
    assert re.search(rb"2 sessions of proj to Anthropic.*about [\d,]+ tokens", done.stderr)


@pytest.mark.parametrize(("keys", "status"), [("y\r", 0), ("\r", 1), ("\x04", 1)])
def test_on_a_terminal_it_asks_and_shows_its_progress(home, model, keys, status):
    save(home, "a")
    model.answers(finding())
    with Terminal(REVIEW, size=(120, 24)) as terminal:
        terminal.expect("Send it? [y/N]")
        terminal.send(keys)
        assert (terminal.exit_status(), len(model.asked)) == (status, 1 - status)
        assert (b"reviewed 1 of 1" in terminal.raw and SUMMARY in terminal.text) != bool(status)


def test_a_dry_run_shows_exactly_what_is_sent(home, model):
    save(home, "a")
    [shown] = home.json("review", "--dry-run", "--json")
    assert shown["digest"] in home.run("review", "--dry-run").stdout.decode() and not model.asked
    review(home)
    [seen] = model.asked
    assert shown["digest"] == seen["text"]
    assert shown["prompt"] == seen["prompt"] and json.dumps(shown["schema"]) in seen["argv"]


def test_pending_entries_go_first_then_the_newest_and_only_watched_skills(home):
    save(home, "new", "old")
    home.queue(misled(home, "queued", 9 * 86400).bash("x", "boom", 1))
    home.save(home.script("theirs").user("go").skill("/elsewhere/pdf", "Private.").bash("ls"))
    assert waiting(home) == ["queued", "new", "old"]
    assert waiting(home, "--since", "7d") == ["new", "old"]
    assert (waiting(home, "pdf"), waiting(home, "queued")) == (["theirs"], ["queued"])
    assert b"is not a skill that has run" in home.run("review", "nope").stderr


def test_one_request_has_all_the_watched_skills_of_its_session_and_no_other(home):
    script = misled(home).skill("/elsewhere/pdf", "Private.").skill(home.skill(), "Deploy it.")
    home.save(script.bash("ls"))
    [shown] = home.json("review", "pr", "--dry-run", "--json")
    assert re.findall("# Skill: (.*)", shown["digest"]) == ["pr", "deploy"]


@pytest.mark.parametrize("why", ["still running", "another model provider"])
def test_some_sessions_are_sent_only_when_they_are_named(home, why):
    script = misled(home, ago=30 if why == "still running" else 3600)
    entry = home.queue(script.bash("x", "boom", 1))
    if "provider" in why:
        write(home.path / "proj/.claude/settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}')
    assert waiting(home) == waiting(home, "pr") == []
    assert why in home.run("review").stderr.decode()
    assert waiting(home, entry) == waiting(home, home.transcript(script)) == ["s1"]


def test_a_path_reviews_every_skill_and_stores_nothing(home, model):
    home.configure(owners=[])
    model.answers(finding())
    path = home.save(misled(home))
    assert [e["summary"] for e in home.json("review", path, "--yes", "--json")["findings"]] == [
        SUMMARY
    ]
    assert not home.store.parent.exists()


def test_a_file_with_no_skill_or_none_at_all_is_an_error(home, model):
    plain = home.save(home.script().user("hello").bash("ls"))
    assert "no run of a skill" in review(home, plain, status=1)[3]
    assert b"No such file" in home.run("review", home.path / "gone.jsonl").stderr
    assert not model.asked


@pytest.mark.parametrize(("cost", "reviewed", "why"), [(0.6, 2, "budget"), (0, 1, "no cost")])
def test_no_request_starts_once_the_budget_is_spent_or_cannot_be_kept(
    home, model, cost, reviewed, why
):
    save(home, "a", "b", "c")
    model.answers(cost=cost)
    *counts, said = review(home, "--budget", "1")
    assert counts == [reviewed, 0, 3 - reviewed] and why in said.rpartition("Stopped")[2]
    assert waiting(home) == ["a", "b", "c"][reviewed:]


@pytest.mark.parametrize("budget", ["0", "-1", "nan", "inf", "five"])
def test_a_budget_is_an_amount(home, budget):
    assert home.run("review", f"--budget={budget}").returncode == 2


def test_a_failed_request_is_never_no_lessons_and_the_others_go_on(home, model):
    save(home, "a", "b", "c")
    model.prints('{"result": "All fine.", "total_cost_usd": 0.2}', when="open it, b")
    *counts, said = review(home, status=1)
    assert counts == [2, 1, 0] and "b: the model answered in prose" in said and "$0.40" in said
    assert waiting(home) == ["b"]


@pytest.mark.parametrize("name", ["not-logged-in", "usage-limit", "credit"])
def test_a_hopeless_reply_stops_the_batch_with_the_clients_words(home, model, samples, name):
    save(home, "a", "b", "c")
    output = (samples / f"hosts/headless/{name}.json").read_text()
    model.prints(output, when="open it, b", status=1)
    *counts, said = review(home, status=1)
    assert (counts, sent(model)) == ([1, 1, 1], ["a", "b"])
    assert json.loads(output)["result"] in said


def test_so_do_five_failures_in_a_row(home, model):
    save(home, *"abcdefg")
    model.prints("", status=1)
    assert review(home, status=1)[:3] == (0, 5, 2)


def test_sessions_of_one_skill_go_in_order_and_each_sees_the_earlier_findings(home, model):
    save(home, "a", "b")
    model.answers(finding(), when="open it, a")
    review(home)
    [pattern] = home.json("patterns", "--json")
    assert [f"- {pattern['id']}: {SUMMARY}" in each["text"] for each in model.asked] == [
        False,
        True,
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_four_run_at_once_and_a_signal_ends_them_and_keeps_what_was_answered(home, model, number):
    save(home, *"awxybcdef", apart=True)
    model.answers(until="never")
    for each in "wxy":
        model.answers(when=f"open it, {each}")
    model.answers(finding(skill="a"), when="open it, a")
    heed = partial(signal.signal, number, signal.SIG_DFL)  # a job in the background ignores SIGINT
    process = subprocess.Popen(
        [*REVIEW, "--yes", "--json"], stdout=subprocess.PIPE, preexec_fn=heed
    )
    try:
        model.wait_for(8)
        time.sleep(0.3)
    finally:
        process.send_signal(number)
    result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["reviewed"], result["left"]) == (128 + number, 4, 5)
    assert sorted(sent(model)) == list("abcdewxy")
    for each in model.asked:
        with pytest.raises(ProcessLookupError):
            os.kill(each["pid"], 0)
    assert (waiting(home), len(home.json("patterns", "--json"))) == (list("bcdef"), 1)


def test_nothing_is_sent_while_the_answer_could_not_be_kept(home, model):
    save(home, "a")
    home.store.mkdir(parents=True)
    assert (home.run("review", "--yes").returncode, model.asked) == (1, [])


def test_the_plugins_skill_is_granted_no_verb_that_sends_changes_or_moves_anything():
    granted = re.findall(
        r'Bash\(python3 ".*" (.*)\)', (LAUNCHER.parents[1] / "SKILL.md").read_text()
    )
    assert granted and all(re.fullmatch(r"[a-z]+ \*", each) for each in granted)
    assert not {"review *", "mend *", "export *", "import *", "watch *"} & set(granted)


def test_a_run_that_was_cut_off_at_its_load_needs_no_request(home, model):
    home.save(home.script().typed("deploy").instructions(home.skill()))
    assert waiting(home) == []
    assert review(home)[:3] == (1, 0, 0) and review(home)[:3] == (0, 0, 0) and not model.asked


def test_a_name_is_a_skills_even_beside_a_file_of_that_name(home, monkeypatch):
    save(home, "a")
    monkeypatch.chdir(write(home.path / "here/pr", "#!/bin/sh\n").parent)
    assert waiting(home, "pr") == ["a"]


def test_a_file_under_two_names_is_sent_once(home, monkeypatch):
    path = home.save(misled(home))
    monkeypatch.chdir(path.parent)
    assert waiting(home, path, path.name) == ["s1"]


def test_a_second_review_sends_nothing_while_one_runs(home, model):
    save(home, "a", "b")
    model.answers(until=str(home.path / "go"))
    with subprocess.Popen([*REVIEW, "--yes"]):
        try:
            model.wait_for(1)
            model.answers()
            *counts, said = review(home)
        finally:
            write(home.path / "go", "")
    assert counts == [0, 0, 2] and "another review is running" in said
    assert sent(model) == ["a", "b"]
