"""Sessions that are easy to miss or to miscount, each from a public report."""

import json
import os
import shutil
import time

import pytest

from retrofit_watch.system import claude_settings
from retrofit_watch.system import git as plain_git
from tests.support.boards import MISSING
from tests.support.home import DEPLOY, git, record, write
from tests.support.limits import tight_caps
from tests.support.stories import STEP, loading, stale


def points(home, script):
    return home.json("evidence", home.save(script), "--json")["points"]


def test_a_workflows_agent_is_read(home, samples):
    shutil.copytree(samples / "hosts/workflow", home.cfg / "projects/p")
    [transcript] = (home.cfg / "projects/p").glob("*.jsonl")
    for path in (home.cfg / "projects").rglob("*"):
        os.utime(path, (time.time() - 3600,) * 2)
    home.configure(include=["deploy"])
    [point] = home.json("evidence", transcript, "--json")["points"]
    assert ("workflows" in point["file"], len(home.json("scan", "--json"))) == (True, 1)


@pytest.mark.parametrize("holder", [".claude/worktrees", ".worktrees"])
def test_a_cut_off_run_in_a_worktree_that_is_gone(home, holder):
    home.skill(text=STEP)
    tree = home.repo() / holder / "3"
    script = stale(home, "a", 9000, folder=tree / ".claude/skills/deploy")
    script.records = [{**each, "cwd": str(tree)} for each in script.records]
    home.save(script)
    [entry] = home.json("scan", "--json")
    assert (entry["repo"], entry["skills"][0]["label"]) == (str(home.repo()), "deploy")


@pytest.mark.parametrize("source", ["./", "./ops-plugin"])
def test_a_marketplace_added_from_a_folder(home, source):
    offered = {"name": "chewiesoft-marketplace", "plugins": [{"name": "ops", "source": source}]}
    write(home.path / "m/.claude-plugin/marketplace.json", json.dumps(offered))
    file = write(home.path / "m" / source / "skills/deploy/SKILL.md", DEPLOY)
    script = (
        home.script()
        .skill(file.parent, DEPLOY, "ops:deploy")
        .skill(file.parent, DEPLOY, "ops:deploy")
    )
    home.queue(script.bash("./scripts/deploy.sh", MISSING, 127))
    [found] = home.json("patterns", "--json")
    assert (len(found["pending"]), found["blame"]["path"], found["blame"]["line"]) == (
        1,
        str(file),
        1,
    )


def test_a_typed_project_command_is_not_the_loaded_skills(home):
    script = loading(home, "a", 9000, folder=home.skill(text=STEP)).typed("release")
    script.user("Cut a release with `mkrelease`.", isMeta=True)
    assert [
        each["relevance"] for each in points(home, script.bash("mkrelease", "error: no tag", 1))
    ] == ["far"]


@pytest.mark.parametrize("lead", ["", "Another session sent a message:\n"])
def test_a_teammates_words_are_no_friction(home, lead):
    words = f'{lead}<teammate-message teammate_id="a">I ran it again</teammate-message>'
    assert points(home, loading(home, "a", 9000).user(words)) == []


def test_records_that_a_compaction_repeats_count_once(home):
    script = home.failing()
    home.stop(script)
    script.records += script.records * 2
    home.stop(script)
    assert (home.counts(), len(points(home, script))) == ([[("deploy", 1, 1)]], 1)


def test_powershell_and_a_continued_line_saved_with_crlf(home):
    text = "```bash\r\ntool sync \\\r\n  --auto\r\n```\r\n"
    script = loading(home, "a", 9000, text, home.skill(text=text))
    script.tool(
        "PowerShell", error="Exit code 2\nerror: unknown flag: --auto", command="tool sync --auto"
    )
    [point] = points(home, script.tool("PowerShell", "ok", command="tool sync --yes"))
    assert (point["input"], point["blame"]["line"], point["probable_fix"]["input"]) == (
        "tool sync --auto",
        7,
        "tool sync --yes",
    )


@pytest.mark.parametrize(
    "url",
    [
        "git@ssh.dev.azure.com:v3/acme/web/shop",
        "https://acme@dev.azure.com/acme/web/_git/shop",
        "https://acme.visualstudio.com/web/_git/shop",
        "acme@vs-ssh.visualstudio.com:v3/acme/web/shop",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "https://gitlab.com/acme/group/shop.git",
        "https://git.example/scm/acme/shop.git",
        "git@git.sr.ht:~acme/shop",
        "short:shop",
    ],
)
def test_the_owner_in_each_hosts_spelling(home, url):
    repo = home.repo(origin=url)
    git(repo, "config", "url.git@git.example:acme/.insteadOf", "short:")
    assert plain_git.origin_owners(str(repo))[0] == "acme"


def test_a_repo_of_another_user_is_watched_if_git_trusts_it_or_gits_reason_is_given(home):
    home.skill()
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    trusted = {
        **foreign,
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "safe.directory",
        "GIT_CONFIG_VALUE_0": "*",
    }
    said = [
        home.json("doctor", "--json", cwd=home.repo(), env=each)["skills"][0]
        for each in (foreign, trusted)
    ]
    assert ("dubious ownership" in said[0]["reason"], said[1]["watched"]) == (True, True)


def test_a_headless_refusal_is_a_matter_of_permission(home, samples):
    found = home.json("evidence", samples / "hosts/denials.jsonl", "--json")["points"]
    assert found
    assert {each["cause"] for each in found} == {"permission_denied"}


def test_a_session_in_vs_code_is_attended(home):
    home.save(home.failing(entrypoint="claude-vscode"))
    assert (home.json("scan", "--json"), len(home.json("scan", "--all", "--json"))) == ([], 1)


def test_a_run_that_has_plainly_ended_does_not_wait(home):
    script = home.failing(started=time.time() - 30)
    home.save(script)
    assert home.json("scan", "--json") == []
    home.save(script.add("cost-state"))
    assert len(home.json("scan", "--json")) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_queue_saved_as_utf_16_is_not_taken_for_empty(home, encoding):
    write(home.data / "queue.jsonl", json.dumps(record("a:1")).encode(encoding))
    done = home.run("queue")
    assert (done.returncode, done.stdout, b"UTF-16" in done.stderr) == (1, b"", True)


@pytest.mark.parametrize("content", ["", "hello\n", '{"type": "user"}'.encode("utf-16")])
def test_a_file_with_no_record_is_not_taken_for_a_clean_session(home, content):
    done = home.run("evidence", write(home.path / "t.jsonl", content))
    assert (done.returncode, b"no line of it is a JSON record" in done.stderr) == (1, True)


def test_a_projects_shorter_retention_counts(home):
    write(home.cfg / "settings.json", '{"cleanupPeriodDays": 90}')
    write(home.repo() / ".claude/settings.local.json", '{"cleanupPeriodDays": 7}')
    assert (claude_settings.retention_days(), claude_settings.retention_days(str(home.repo()))) == (
        90,
        7,
    )


def test_many_errors_under_a_long_skill_and_a_command_of_many_segments(home):
    text = "".join(f"Run `tool step{n} --fast ./dir/file{n}.txt`.\n" for n in range(300))
    script = loading(home, "a", 9000, text)
    for n in range(1000):
        script.bash(f"tool step{n % 300} --fast ./dir/file{n % 300}.txt", f"error: bad {n}", 1)
    script.bash(" && ".join(f"tool step{n}" for n in range(2000)), "error: no", 1)
    assert (
        len(home.json("evidence", home.save(script), "--json", preexec_fn=tight_caps)["points"])
        == 1001
    )
