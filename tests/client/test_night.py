"""Two nights of a kit's phases, and the morning between them."""

import time
import uuid

from tests.client.mock_api import call
from tests.support.home import commit, git, write
from tests.support.kit import GATE, MENDED_PUBLISHER, Kit, pattern, rows

PROGRAM = '#!/bin/bash\nset -u\n[ "$1" = gate ] && ls "$SPEC_DIR"\necho ok\n'
OLD, NEW = (call("Bash", command=f"./{each}/check-gates.sh --all") for each in ("scripts", "ops"))
CRASH, NEXT = (call("Bash", command=each) for each in ("sdd gate qa", "sdd next --task"))
SCRIPTS = {
    "execute": [NEXT, "Done."],
    "crash": [CRASH, "The gate crashed."],
    "overspend": [CRASH, NEXT, NEXT, NEXT, "Done."],
    "stumble": [OLD, NEW, "Done."],
    "publish": [NEW, "Done."],
    "retry": [call("Bash", command="touch report.md"), "Done."],
}


def phase(client, repo, step, agent, script, *flags, prompt="A phase."):
    """As the kit's runner starts one. Returns the id that it gave the session."""
    session = str(uuid.uuid4())
    own_id = [] if "--resume" in flags else ["--session-id", session]
    client.project, client.env["GIT_REFLOG_ACTION"] = repo, f"sdd:{step}:{session[:8]}"
    client.headless(f"{prompt} [[{script}]]", "--agent", agent, *own_id, *flags)
    del client.env["GIT_REFLOG_ACTION"]
    return session


def test_from_a_nights_queue_to_a_mend_that_holds_and_a_filed_crash(client, home):
    kit = Kit(home)
    write(kit.repo / "bin/sdd", PROGRAM)
    commit(kit.repo, at=time.time() - 9000)
    home.set_git_author()
    shop, blog = kit.target("shop"), kit.target("blog", as_links=True)
    client.api.scripts.update(SCRIPTS)
    for repo in (shop, blog):
        write(repo / "ops/check-gates.sh", "#!/bin/sh\necho ok\n").chmod(0o755)
        phase(client, repo, "EXEC", "sdd-executor", "execute")
        phase(client, repo, "PR", "sdd-publisher", "stumble")
    crashed = phase(client, shop, "QA", "sdd-qa", "crash")
    fork = "--resume", crashed, "--fork-session"
    phase(client, shop, "QA", "sdd-qa", "retry", *fork, prompt=GATE.format("m1"))
    phase(client, blog, "QA", "sdd-qa", "overspend", "--max-budget-usd", "0.001")
    assert [each["session"] for each in home.queued()] == [crashed]

    pressed = []
    with client.tui() as terminal:

        def press(key, *expected):
            pressed.append(key)
            terminal.send(key)
            for each in expected:
                terminal.expect(each)

        for each in ("Found 3 sessions that the hook missed", "QA shop", "retried", "no pr_url"):
            terminal.expect(each)
        press("s", "Queue 4", "@sdd-publisher", "cut off")
        press("2", "Patterns 2", "SPEC_DIR: unbound variable")  # a run ended on it, so it is first
        press("j", "@sdd-publisher · kit sdd", "The agent says")
        press("p", "+ Run `./ops/check-gates.sh --all`")
        press("c", "Committed as")
        press("1", "Queue 2", "`sdd gate qa` fails: SPEC_DIR: unbound")
        press("F", "+ - [ ] `kit sdd`")
        press("c", "Filed in TODO.md", "Committed as", "Nothing is pending")
    assert len(pressed) <= 15
    assert kit.agent().read_text().endswith(MENDED_PUBLISHER)
    assert git(kit.repo, "status", "--porcelain") == ""

    time.sleep(1)  # a commit's time is in whole seconds
    kit.install(shop)
    for repo in (shop, blog):
        phase(client, repo, "QA", "sdd-qa", "crash")
        phase(client, repo, "PR", "sdd-publisher", "publish")
    with client.tui() as terminal:
        terminal.send("2")
        terminal.expect("@sdd-publisher holding")
        terminal.expect("Filed in TODO.md; met in 2 sessions")
    assert pattern(home, "check-gates")["since_mend"] == {"runs": 2, "failing": 0}
    assert pattern(home, "SPEC_DIR")["status"] == "filed"
    assert rows(home) == [
        ("kit sdd", None, True, 4, 4),
        ("sdd-executor", "sdd", True, 2, 0),
        ("sdd-publisher", "sdd", True, 4, 2),
        ("sdd-qa", "sdd", True, 5, 0),
    ]
