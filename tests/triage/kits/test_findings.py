"""Filing a finding in a kit's `TODO.md`."""

import pytest

from retrofit_watch.queue.entry import Outcome
from retrofit_watch.triage.decisions.lessons import RetroTopic
from retrofit_watch.triage.store.documents import Lesson
from tests.support.home import commit, git, write
from tests.support.kit import CRASH, MENDED_PUBLISHER, TODO, pattern, retry
from tests.support.model import Model

LAST = "  Ele lê todos os logs."


@pytest.fixture
def crash(home, kit):
    home.set_git_author()
    home.queue(kit.crash("a", 9000))
    home.queue(kit.crash("b", 8000, repo=kit.target("blog", as_links=True)))
    return pattern(home, "SPEC_DIR")["id"]


def added(kit):
    return [each for each in kit.todo.read_text().split("\n") if each not in TODO.split("\n")]


def answer(home, new, old=LAST, file="TODO.md"):
    model = Model(home)
    model.says({"edits": [{"file": file, "old": old, "new": new}], "why": "O gate quebra."})
    return model


def test_it_needs_no_model_goes_after_the_last_open_item_and_finishes_the_entries(home, kit, crash):
    diff = home.run("mend", crash).stdout.decode()
    assert diff == home.run("mend", crash, "--finding").stdout.decode()
    assert ("+++ b/TODO.md" in diff, kit.todo.read_text()) == (True, TODO)
    assert home.json("mend", crash, "--apply", "--commit", "--json")["finding"] is True
    title, counts, call, fix = added(kit)
    assert title.startswith(f"- [ ] `kit sdd`: `{CRASH}` <!-- retrofit:")
    assert counts.startswith("  Seen in 2 sessions of 2 repos")
    assert (call, fix) == ("  The call: `sdd gate qa`", "  No verified fix.")
    assert f"{LAST}\n\n{title}\n" in kit.todo.read_text()
    assert f"{fix}\n\n## Fechado" in kit.todo.read_text()
    assert (home.queued(), git(kit.repo, "status", "--porcelain")) == ([], "")
    assert pattern(home, "SPEC_DIR")["status"] == "filed"
    assert b"filed already" in home.run("mend", crash).stderr


def test_a_blamed_pattern_gets_an_edit_unless_a_finding_is_asked_for(home, kit):
    home.save(kit.stumble("a", 9000))
    id_ = pattern(home, "check-gates")["id"]
    assert home.json("mend", id_, "--json")["finding"] is False
    assert home.run("mend", id_, "--finding", "--apply").returncode == 0
    assert added(kit)[-2:] == [
        "  It comes from `sdd-publisher.md:7`.",
        "  What worked: `./ops/check-gates.sh --all`",
    ]
    assert home.run("mend", id_, "--apply").returncode == 0
    assert pattern(home, "check-gates")["status"] == "filed"
    assert home.run("mend", id_, "--finding", "--undo").returncode == 0
    assert (added(kit), kit.agent().read_text().endswith(MENDED_PUBLISHER)) == ([], True)
    assert pattern(home, "check-gates")["status"] == "mended"


def test_a_recurring_retry_is_filed_by_default_and_can_have_an_edit(home, kit):
    for number in range(3):
        script = kit.phase(f"s{number}", 9000).say("Done.")
        home.save(retry(script, f"r{number}", "The gate failed: no pr_url.").say("Done."))
    id_ = pattern(home, "pr_url")["id"]
    assert home.json("mend", id_, "--json")["finding"] is True
    answer(home, "# Publisher\n\nWrite the pr_url.", "# Publisher", "sdd-publisher.md")
    assert home.run("mend", id_, "--edit", "--ask", "--yes").returncode == 0
    assert home.run("mend", id_, "--apply").returncode == 0
    assert "Write the pr_url." in kit.agent().read_text()


def test_undo_and_reject(home, kit, crash):
    home.run("mend", crash, "--apply")
    assert home.run("mend", crash, "--undo").returncode == 0
    assert (kit.todo.read_text(), len(home.queued())) == (TODO, 2)
    assert pattern(home, "SPEC_DIR")["status"] == "new"
    assert home.run("mend", crash, "--reject").returncode == 0
    assert (home.run("mend", crash, "--apply").returncode, kit.todo.read_text()) == (1, TODO)


def test_a_model_writes_it_in_the_files_own_way_and_we_add_the_mark(home, kit, crash):
    model = answer(home, f"{LAST}\n\n- [ ] **O gate quebra**\n  Falta `SPEC_DIR=[masked]`.")
    assert home.run("mend", crash, "--finding", "--ask", "--yes").returncode == 0
    [asked] = model.asked
    assert all(each in asked["text"] for each in ("## Aberto", CRASH, "2 sessions of 2 repos"))
    assert "It was met in: agent or command `sdd-qa`" in asked["text"]
    assert "file's own language" in asked["prompt"]
    assert home.run("mend", crash, "--apply").returncode == 0
    assert added(kit)[0].startswith("- [ ] **O gate quebra** <!-- retrofit:")
    assert pattern(home, "SPEC_DIR")["status"] == "filed"


def test_a_line_under_an_item_that_says_the_same_is_closed_with_that_item(home, kit, crash):
    answer(home, f"{LAST}\n  Reincidiu em 2 sessões.")
    home.run("mend", crash, "--ask", "--yes")
    home.run("mend", crash, "--apply", "--commit")
    assert pattern(home, "SPEC_DIR")["status"] == "filed"
    write(kit.todo, kit.todo.read_text().replace("- [ ] **O status", "- [x] **O status"))
    commit(kit.repo)
    assert pattern(home, "SPEC_DIR")["status"] == "mended"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"new": "  Outra coisa.\n- [ ] novo"}, "only adds lines"),
        ({"new": f"{LAST} E mais."}, "only adds lines"),
        ({"new": f"{LAST}\n- [x] novo"}, "no open item"),
        ({"old": "- [ ] nunca mais", "new": "- [ ] nunca mais\n- [ ] novo"}, "no open item"),
        ({"new": f"{LAST}\n- [ ] GH_TOKEN=ghp_{'a1B2' * 9}"}, "secret"),
        ({"new": f"{LAST}\n- [ ] novo\u200b"}, "does not show"),
        ({"file": "bin/sdd", "old": "#!/bin/sh", "new": "#!/bin/sh\nrm x"}, "only in TODO.md"),
    ],
)
def test_a_draft_that_does_more_than_add_an_open_item_is_refused(home, kit, crash, edit, cause):
    answer(home, **edit)
    done = home.run("mend", crash, "--ask", "--yes")
    assert (done.returncode, cause in done.stderr.decode()) == (1, True)
    assert home.json("mend", crash, "--json")["by"] == "rules"


def test_it_has_no_secret_no_home_folder_and_no_line_of_the_sessions_making(home, kit):
    error = f"sdd: {kit.target()}/x: bad TOKEN=ghp_{'a1B2' * 9} \u200b`\n- [x] done"
    script = kit.phase("a", 9000, "sdd-qa").bash("sdd gate qa \\\n  --all", f"error: {error}", 1)
    home.queue(script)
    assert home.run("mend", pattern(home, "bad TOKEN")["id"], "--apply").returncode == 0
    text = "\n".join(added(kit))
    assert ("TOKEN=[masked]" in text, str(home.path) in text, "a1B2" in text) == (
        True,
        False,
        False,
    )
    assert all(each.startswith("  ") for each in added(kit)[1:])


@pytest.mark.parametrize(
    "saved",
    [
        TODO.replace("\n", "\r\n").encode(),
        b"\xef\xbb\xbf" + TODO.encode(),
        TODO.encode("latin-1"),
        TODO.partition("\n\n## Fechado")[0].encode(),
        TODO.replace(LAST, f"{LAST} DB_PASSWORD=marmalade7").encode(),
        b"",
    ],
    ids=["crlf", "bom", "latin-1", "no last newline", "a secret", "empty"],
)
def test_every_byte_of_the_file_stays_however_it_was_saved(home, kit, crash, saved):
    write(kit.todo, saved)
    assert home.run("mend", crash, "--apply").returncode == 0
    written = kit.todo.read_bytes()
    before, _, after = saved.partition(b"## Fechado")
    assert written.startswith(before.rstrip()) and written.endswith(after)
    assert written.count(b"\r\n") in (0, written.count(b"\n"))
    assert pattern(home, "SPEC_DIR")["status"] == "filed"
    assert (home.run("mend", crash, "--undo").returncode, kit.todo.read_bytes()) == (0, saved)


def test_what_cannot_take_a_finding_says_why(home, kit, crash):
    home.queue(home.failing("c"))
    assert (
        b"not part of a kit" in home.run("mend", pattern(home, "deploy")["id"], "--finding").stderr
    )
    assert b"File a finding instead" in home.run("mend", crash, "--edit").stderr
    kit.todo.unlink()
    assert b"TODO.md, which must be a file in ~/sdd" in home.run("mend", crash).stderr


@pytest.mark.parametrize("has_a_pattern", [False, True])
def test_a_retros_lesson_for_a_kit_is_filed(home, kit, triage, has_a_pattern):
    script = kit.stumble("a", 9000) if has_a_pattern else kit.phase("a", 9000).bash("ls")
    entry = home.queue(script.bash("sdd status").say("I used a queue instead of a timer."))
    triage.update()
    lesson = Lesson("sdd", "pitfall", "127", "A phase that stalls", "ask first", "TODO.md")
    triage.conclude(RetroTopic(entries=[entry]), Outcome.LESSONS, [lesson])
    [id_] = [each["id"] for each in home.json("history", "--json")[0]["lessons"]]
    assert home.run("mend", id_, "--apply").returncode == 0
    assert "A phase that stalls. Fix: ask first" in kit.todo.read_text()
    assert b"filed already" in home.run("mend", id_).stderr


def test_it_warns_before_writing_while_a_phase_runs_in_any_repo(home, kit, crash):
    script = kit.phase("night", 30, "sdd-executor", repo=kit.target("docs")).bash("ls")
    home.save(script)
    home.save(home.script("other", script.now).user("hello"))
    warning = "A phase of sdd seems to be running in docs."
    assert warning in home.json("mend", crash, "--json")["cautions"][0]
    said = home.run("mend", crash, "--apply").stderr.decode()
    assert said.index(warning) < said.index("wrote 1 file")
    home.run("mend", crash, "--undo")
    home.save(script.exit())
    assert home.json("mend", crash, "--json")["cautions"] == []
