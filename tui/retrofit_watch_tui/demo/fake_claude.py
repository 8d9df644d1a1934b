"""Takes the place of `claude` in the demo: it makes its answers up, and calls no model."""

import json
import re
import shlex
import sys
from pathlib import Path

COMMAND = shlex.join([sys.executable, "-I", __file__])
MARK = "(made up) "
# Each finding, by the words in a digest that show it. The values are the skill, its line, what
# went wrong, and the old and new words of the edit.
FINDINGS = {
    '"state": "MERGED"': (
        "open-pr",
        "Run `gh pr view --json number,state` to see if a pull request is open.",
        "The check for an open pull request also finds merged ones.",
        ("gh pr view --json number,state", "gh pr list --head <branch> --state open"),
    ),
    "CHANGELOG.md doesn't exist": (
        "release-notes",
        "Add those to the top of CHANGELOG.md, grouped by area.",
        "The skill names CHANGELOG.md, but the notes live in docs/changes.md.",
        ("CHANGELOG.md", "docs/changes.md"),
    ),
}


def file_a_finding(text: str) -> dict[str, object]:
    """Answer a request for a finding with an edit of the kit's TODO.md."""
    facts = re.search(r"(?m)^- \[ \] (.+)\n  (.+)", text)
    assert facts
    anchor = "  It reads every log to find the latest phase."
    item = f"{anchor}\n\n- [ ] **{MARK}{facts[1]}**\n  {facts[2]}"
    edit = {"file": "TODO.md", "old": anchor, "new": item}
    return {"edits": [edit], "why": f"{MARK}Note what the phases keep meeting."}


def mend(text: str) -> dict[str, object]:
    """Answer a request for an edit, which is made up only for a finding in `FINDINGS`."""
    if "## The facts, as a plain item" in text:
        return file_a_finding(text)
    for _, blame, summary, (old, new) in FINDINGS.values():
        if summary in text:
            edit = {"file": "SKILL.md", "old": blame, "new": blame.replace(old, new)}
            return {"edits": [edit], "why": f"{MARK}Use `{new}`, which gives the right answer."}
    return {"edits": [], "why": "The demo makes up edits only for what its review has found."}


def review(digest: str) -> dict[str, object]:
    """Answer a review with each of `FINDINGS` whose words are among the digest's events."""
    findings = []
    for quote, (skill, blame, summary, (_, new)) in FINDINGS.items():
        before, is_there, _ = digest.partition("\n# Events")[2].partition(quote)
        if is_there:
            event = re.findall(r"(?m)^(\d+) ", before)[-1]
            known = re.search(rf"- (\w+): {re.escape(MARK + summary)}", digest)
            findings.append(
                {"skill": skill, "event": event, "quote": quote, "blame": blame, "sure": True}
                | {
                    "summary": MARK + summary,
                    "advice": f"Use `{new}`.",
                    "same_as": known[1] if known else None,
                }
            )
    return {"findings": findings, "mends": []}


def main() -> None:
    """Answer a headless request, or else pretend to hold a retro."""
    if "-p" in sys.argv:
        text = sys.stdin.buffer.read().decode()
        answer = review(text) if text.startswith("# Skill") else mend(text)
        print(json.dumps({"structured_output": answer, "total_cost_usd": 0.07}))
    else:
        hold_a_retro()


def hold_a_retro() -> None:
    """Print the brief, write a made-up lesson on its first pattern, and wait for Enter."""
    prompt = re.fullmatch(r"Read the brief at (.+) and hold .*", sys.argv[-1])
    if prompt:
        brief = Path(prompt[1]).read_text(encoding="utf-8")
        print(brief)
        patterns = re.findall(
            r"^## Pattern (\w+) of `(.+?)`.*?^Summary: `+(.+?)`+$", brief, re.M | re.S
        )
        lessons = [
            {"pattern": id_, "skill": skill, "kind": "pitfall", "evidence": summary}
            | {"prevents": "A real retro names the failure here", "fix": "and here, what worked"}
            for id_, skill, summary in patterns[:1]
        ]
        Path(prompt[1]).with_name("result.json").write_text(json.dumps({"lessons": lessons}))
    try:
        input("The demo runs no `claude`. Above is the brief that it would get. Press Enter.")
    except (EOFError, KeyboardInterrupt):
        print()


if __name__ == "__main__":
    main()
