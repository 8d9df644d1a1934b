"""A stand-in for `claude -p`, and a skill whose fault no rule can see."""

import json
import time

from tests.support.home import write

PROGRAM = """
import json, os, sys, time
folder, text = os.path.dirname(os.path.abspath(__file__)), sys.stdin.buffer.read().decode()
with open(folder + "/asked.jsonl", "a") as log:
    seen = dict(argv=sys.argv[1:], text=text, files=os.listdir(), cwd=os.getcwd(), pid=os.getpid())
    after = dict(zip(sys.argv, sys.argv[1:]))
    for name, flag in (("prompt", "--system-prompt-file"), ("settings", "--settings")):
        seen[name] = open(after[flag], encoding="utf-8").read() if flag in after else ""
    log.write(json.dumps(seen) + "\\n")
step = next(e for e in json.load(open(folder + "/steps.json")) if e["when"] in text)
while step.get("until") and not os.path.exists(step["until"]):
    time.sleep(0.02)
sys.stdout.write(step["output"])
sys.stderr.write(step.get("errors", ""))
sys.exit(step.get("status", 0))
"""

CHECK = "Run `gh pr view` to see if a pull request is open."
SKILL = f"# Open a pull request\n\n{CHECK}\n\nThen tell the user.\n"
BETTER = SKILL.replace("gh pr view", "gh pr list --state open")
MERGED = '{"number": 186, "state": "MERGED"}'
SUMMARY = "The check for an open pull request also finds merged ones."
ADVICE = "Use `gh pr list --state open`."


class Model:
    def __init__(self, home):
        self.program, self._folder, self._steps = home.program("claude", PROGRAM), home.bin, []
        self.answers()

    def prints(self, output, when="", **step):
        """The latest step whose `when` is in the request is the one taken."""
        self._steps.insert(0, {"when": when, "output": output, **step})
        write(self._folder / "steps.new", json.dumps(self._steps)).replace(
            self._folder / "steps.json"
        )

    def says(self, answer, cost=0.1, **step):
        self.prints(json.dumps({"structured_output": answer, "total_cost_usd": cost}), **step)

    def answers(self, *findings, mends=(), **step):
        self.says({"findings": findings, "mends": mends}, **step)

    @property
    def asked(self):
        """Without a request that is still being written."""
        log = self._folder / "asked.jsonl"
        return list(map(json.loads, log.read_bytes().split(b"\n")[:-1])) if log.exists() else []

    def wait_for(self, requests):
        deadline = time.monotonic() + 60
        while len(self.asked) < requests:
            assert time.monotonic() < deadline
            time.sleep(0.02)


def finding(**fields):
    """Of the run that `misled` makes."""
    return {
        "skill": "pr",
        "event": "6",
        "quote": '"MERGED"',
        "also": [],
        "blame": CHECK,
        "fix_event": None,
        "summary": SUMMARY,
        "advice": ADVICE,
        "sure": True,
        "same_as": None,
        **fields,
    }


def misled(home, session="s1", ago=3600, text=SKILL, name="pr", **fields):
    """It exits 0 with the wrong answer, on line 6. The first prompt names the session."""
    folder = home.path / "proj/.claude/skills" / name
    if not folder.exists():
        home.skill(name, SKILL)
    script = home.script(session, time.time() - ago, **fields).user(f"open it, {session}")
    return script.skill(folder, text).bash("gh pr view", MERGED)
