"""A review sends nothing astray, keeps its budget, and loses nothing that was paid for."""

import json
import shutil
import threading

import pytest

from retrofit_watch.model.client import ClaudeClient
from retrofit_watch.system.lock import locked
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.reports import brief
from retrofit_watch.triage.reviews import plan
from retrofit_watch.triage.reviews.batch import ReviewBatch
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.store.database import StoreFault
from retrofit_watch.triage.store.mirrored_files import StoreFiles
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder
from tests.commands.test_review import review, save, sent, waiting
from tests.support.home import commit, write
from tests.support.model import SKILL, SUMMARY, Model, finding, misled

BEDROCK = '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}'
GATEWAY = '{"env": {"ANTHROPIC_BASE_URL": "https://gate.example"}}'


@pytest.fixture
def model(home):
    return Model(home)


@pytest.fixture
def full_disk(monkeypatch):
    def refuse(*_):
        raise StoreFault("database or disk is full")

    return lambda: monkeypatch.setattr(StoreFiles, "write", refuse)


def test_a_projects_provider_is_remembered_after_its_checkout_is_gone(home, monkeypatch):
    elsewhere = write(home.repo("tree") / ".claude/settings.json", BEDROCK).parents[1]
    script = home.script()
    script.cwd = str(elsewhere)
    home.save(script.user("go").skill(home.skill("pr", SKILL), SKILL).bash("ls"))
    home.run("skills")
    shutil.rmtree(elsewhere)
    home.save(script.say("Done."))
    assert waiting(home) == []
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    assert waiting(home) == ["s1"]


@pytest.mark.parametrize(
    ("route", "project", "user", "is_sent"),
    [
        ("customEndpoint", "{}", "{}", False),
        ("customEndpoint", "{}", GATEWAY, True),
        ("customEndpoint", GATEWAY.replace("gate", "other"), GATEWAY, False),
        ("anthropic", "{}", GATEWAY, False),
        ("anthropic", BEDROCK, "{}", True),
        ("bedrock", "{}", BEDROCK, True),
        ("somethingNew", "{}", "{}", False),
    ],
)
def test_the_transcript_says_whom_a_session_was_made_with(home, route, project, user, is_sent):
    home.save(misled(home).add("api-request-route", provider=route))
    write(home.path / "proj/.claude/settings.json", project)
    write(home.cfg / "settings.json", user)
    assert waiting(home) == ["s1"] * is_sent


def test_a_worktree_that_was_gone_before_it_was_read_goes_by_its_repo(home):
    home.save(misled(home, "kept"))
    write(home.repo() / ".claude/settings.json", BEDROCK)
    script = TranscriptBuilder("gone", str(home.path / "tree"), 1_700_000_000).user("go")
    home.save(script.skill(home.path / "tree/.claude/skills/pr", SKILL).bash("ls"))
    assert "2 made with another" in home.run("review").stderr.decode()


def test_a_subagents_provider_counts_too(home):
    path = home.save(misled(home))
    route = '{"type":"api-request-route","provider":"bedrock"}\n'
    write(path.with_suffix("") / "subagents/agent-a1.jsonl", route)
    assert waiting(home) == []


def test_a_draft_is_not_asked_for_with_another_providers_sessions(home, model):
    home.save(home.failing().add("api-request-route", provider="bedrock"))
    done = home.run("mend", home.json("patterns", "--json")[0]["id"], "--ask", "--yes")
    assert (done.returncode, model.asked) == (1, []) and b"Amazon Bedrock" in done.stderr


@pytest.mark.parametrize("file", [".claude/settings.json", ".claude.json"])
def test_the_client_is_told_the_recipient_that_was_named(home, model, file):
    save(home, "a")
    write(home.path / file, GATEWAY)
    assert "to gate.example," in review(home)[3]
    told = json.loads(model.asked[0]["settings"])["env"]
    assert told["ANTHROPIC_BASE_URL"] == "https://gate.example"
    assert told["CLAUDE_CODE_USE_BEDROCK"] == ""


def test_sessions_whose_requests_failed_wait_behind_the_others(home, model):
    save(home, *"abcdefg")
    for each in "abcde":
        model.prints('{"result": "Fine.", "total_cost_usd": 0.1}', when=f"open it, {each}")
    review(home, status=1)
    assert waiting(home) == list("fgabcde")


def test_a_session_with_signs_of_a_lesson_goes_before_a_newer_one(home):
    save(home, "calm")
    home.save(home.failing("rough", started=1_700_000_000))
    assert waiting(home) == ["rough", "calm"]


@pytest.mark.parametrize(("budget", "requests"), [("5", 5), ("0.01", 1), ("20", 9)])
def test_the_budget_is_passed_by_one_request_at_most(home, model, budget, requests):
    save(home, *"abcdefghi", apart=True)
    model.answers(cost=1.2)
    assert review(home, "--budget", budget)[0] == len(sent(model)) == requests


def test_one_cheap_request_does_not_start_four_dear_ones(home, model):
    save(home, *"abcdef", apart=True)
    model.answers(cost=1.2)
    model.answers(cost=0.02, when="open it, a")
    assert review(home, "--budget", "1")[0] == 2


def test_a_forks_review_leaves_out_what_its_first_tries_review_has_read(home, model):
    first = misled(home)
    home.save(first)
    review(home)
    home.save(first.fork("s2", first.now + 60).user("Try again").bash("gh pr create", "no", 1))
    [shown] = home.json("review", "--dry-run", "--json")
    assert "gh pr create" in shown["digest"] and "MERGED" not in shown["digest"]


def test_it_says_how_many_sessions_the_budget_covers(home, model):
    save(home, *"abcdefg")
    model.answers(cost=1.2)
    assert "should cover all 7" in home.run("review").stderr.decode()
    review(home, "--budget", "1")
    assert "covers about 5 sessions" in home.run("review").stderr.decode()


@pytest.mark.parametrize(
    ("more", "is_offered"),
    [
        (lambda s: s.typed("exit"), False),
        (lambda s: s.user("Now write the release notes for the app").bash("ls").say("Ok."), False),
        (lambda s: s.user("ok, thanks").say("Bye."), False),
        (lambda s: s.user("update the changelog").bash("ls").say("Ok."), False),
        (lambda s: s.user("yes").bash("gh pr create", "no remote", 1), True),
        (lambda s: s.user("No, that is wrong: it was merged long ago, so open one"), True),
    ],
)
def test_a_reviewed_session_is_offered_again_only_if_its_task_went_on(
    home, model, more, is_offered
):
    script = misled(home).say("It is open.")
    home.save(script)
    review(home)
    home.save(more(script))
    assert waiting(home) == ["s1"] * is_offered
    assert b"MERGED" not in home.run("review", "--dry-run").stdout
    assert b"MERGED" in home.run("review", "--dry-run", "--again").stdout


def test_a_later_skill_is_sent_without_the_one_that_was_reviewed(home, model):
    script = misled(home)
    home.save(script)
    review(home)
    home.save(script.typed("deploy").instructions(home.skill(), "Deploy it.").bash("ls"))
    [shown] = home.json("review", "--dry-run", "--json")
    assert "# Skill: deploy" in shown["digest"] and "MERGED" not in shown["digest"]


def test_an_answer_waits_for_the_stores_lock(home, model, monkeypatch):
    save(home, "a")
    model.answers(finding(), until=str(home.path / "go"))
    triage = Triage(None, patience=0)
    triage.update()
    batch = ReviewBatch(plan.plan_review(triage).jobs, ClaudeClient.find("claude"), 5)
    running, was_refused = threading.Thread(target=lambda: list(batch.run())), threading.Event()
    add = triage.index.add_review

    def add_and_tell(found):
        try:
            add(found)
        finally:
            was_refused.set()

    monkeypatch.setattr(triage.index, "add_review", add_and_tell)
    running.start()
    model.wait_for(1)
    with locked(f"{home.store}.lock", 60):
        write(home.path / "go", "")
        assert was_refused.wait(60)
    running.join()
    assert (batch.tally.reviewed, home.json("patterns", "--json")[0]["summary"]) == (1, SUMMARY)


def test_on_a_full_disk_the_findings_are_printed_and_no_more_is_sent(home, model, full_disk):
    save(home, "a", "b")
    home.run("skills")
    model.answers(finding())
    full_disk()
    done = home.run("review", "--yes")
    assert (done.returncode, sent(model)) == (1, ["a"])
    assert SUMMARY.encode() in done.stdout and b"disk is full" in done.stderr


def test_and_so_is_a_draft(home, model, full_disk):
    home.save(home.failing())
    id_ = home.json("patterns", "--json")[0]["id"]
    model.says({"edits": [{"file": "SKILL.md", "old": "./scripts/", "new": "./ops/"}], "why": "x"})
    full_disk()
    done = home.run("mend", id_, "--ask", "--yes")
    assert done.returncode == 1 and b"./ops/deploy.sh" in done.stdout
    assert b"could not be stored" in done.stderr


def test_a_draft_gets_only_files_that_are_tracked_or_were_read(home, model):
    folder = home.skill()
    write(folder / ".gitignore", "*.json\n*.csv\nread.md\n")
    for name in ("tracked.md", "read.md", "config.local.json", "customers.csv"):
        write(folder / name, f"content of {name}")
    (folder / "link.md").symlink_to("customers.csv")
    commit(folder, at=1_700_000_000)
    script = home.failing().tool("Read", "1→content of read.md", file_path=f"{folder}/read.md")
    home.save(script)
    id_ = home.json("patterns", "--json")[0]["id"]
    home.run("mend", id_, "--ask", "--yes", "--remark", "see customers.csv")
    text = model.asked[0]["text"]
    assert "of tracked.md" in text and "of read.md" in text
    assert "config.local" not in text and "of customers" not in text


def test_a_retro_quotes_another_providers_session_only_if_its_entry_was_chosen(home, triage):
    entry = home.queue(home.failing().add("api-request-route", provider="bedrock"))
    [skill] = triage.update().runs

    def is_quoted(topic):
        text = brief.write(triage, topic, lambda _: [], folder=str(home.repo()))
        return "No such file" in text

    assert (is_quoted(RetroTopic(skill=skill)), is_quoted(RetroTopic(entries=[entry]))) == (
        False,
        True,
    )
    write(home.repo() / ".claude/settings.json", BEDROCK)
    assert is_quoted(RetroTopic(skill=skill))
