"""Seeded generators of sessions, and of damage to them."""

import copy
import json
import os

from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder

SCALE = int(os.environ.get("SOAK", "1"))

HOSTILE_TEXT = [
    *("[/tmp/x]", "[id=1,state=CLOSED]", "[stage]", "z [b +", "[@click=app.quit]x[/]", "$primary"),
    *(
        "\x1b[31mred\x1b]0;title\x07\r\x9b2J",
        "\ud800",
        "a\0b",
        "\u2028",
        "../../x",
        "--help",
        "```",
    ),
]
ODD_VALUES = [None, True, -1, 1.5, 10**30, float("nan"), "", [], [[]], [None], {}, {"type": []}]


def random_session(rng, home, steps=40):
    """Any mix of what a session can hold. Of its skills, only `theirs` is not the user's."""
    ours = [home.cached_skill(*names) for names in (("a", "a"), ("a", "deep"), ("b", "b"))]
    skills = [*ours, "/x/theirs"]
    script = TranscriptBuilder("s1", str(home.path), 1_790_000_000)

    def parallel_loads():
        chosen, message = rng.sample(skills, 2), f"m{len(script.records)}"
        calls = [script.request("Skill", {"skill": os.path.basename(s)}, message) for s in chosen]
        for call, skill in zip(calls, chosen):
            script.result(call).instructions(skill, sourceToolUseID=call)

    def result_with_words():
        result = {"tool_use_id": script.request("Read", {}), "type": "tool_result", "content": "x"}
        script.user([result, {"type": "text", "text": "no, the other one"}])

    def thinking():
        blocks = [{"type": "thinking"}, {"type": "text", "text": "No such file."}]
        content = blocks[: rng.randint(1, 2)]
        script.add("assistant", message={"role": "assistant", "content": content})

    def parallel_calls():
        for call in [script.request("Bash", {"command": "ls"}) for _ in range(2)]:
            script.result(call, '"is_error":true', failed=rng.random() < 0.5)
        script.user("[Request interrupted by user for tool use]")

    moves = [
        lambda: script.skill(rng.choice(skills), "Run `./go.sh <x>` on docs/a.md."),
        lambda: script.typed("a:deep").instructions(rng.choice(skills)),
        lambda: script.typed(
            rng.choice(["compact", "a", "x:y", "sdd-plan", "retrofit-skill"]), "b"
        ),
        lambda: script.tool(
            "Skill", error=rng.choice(["", "no"]), skill=rng.choice(["a", "theirs"])
        ),
        lambda: script.bash(rng.choice(["./go.sh 1", "sdd run", "ls"]), "boom", rng.randint(0, 1)),
        lambda: script.bash("ls", status=rng.randint(0, 1)),
        lambda: script.tool("Edit", error=rng.choice(["", "no"]), file_path="/x/TODO.md"),
        lambda: script.user(rng.choice(["try again", "go on", "<task-notification>"])),
        lambda: script.user("[Request interrupted by user for tool use]"),
        lambda: script.say(rng.choice(["It does not exist.", "Done."])),
        lambda: script.add("attachment", attachment={"type": "queued_command", "prompt": "não"}),
        lambda: script.add("progress", data="Base directory for this skill: /x"),
        parallel_loads,
        parallel_calls,
        thinking,
        result_with_words,
    ]
    for _ in range(steps):
        rng.choice(moves)()
    return script


def mutated(rng, value):
    """A copy with one field, at any depth, dropped or given an odd value."""
    value = copy.deepcopy(value)
    places, unvisited = [], [value]
    while unvisited:
        holder = unvisited.pop()
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], (dict, list)):
                unvisited.append(holder[key])
    if places:
        holder, key = rng.choice(places)
        if rng.random() < 0.2:
            del holder[key]
        elif isinstance(holder[key], str) and rng.random() < 0.5:
            holder[key] += rng.choice(HOSTILE_TEXT)
        else:
            holder[key] = copy.deepcopy(rng.choice(ODD_VALUES + HOSTILE_TEXT))
    return value


def damaged(rng, records, share=0.3):
    """The records as JSON lines, some with a mutated field and a few with mangled bytes."""
    lines = []
    for record in records:
        line = json.dumps(mutated(rng, record) if rng.random() < share else record).encode()
        if rng.random() < share / 5:
            at = rng.randrange(len(line))
            line = line[:at] + rng.choice([b"", b"\xff" + line[at:], b"\0" + line[at:]])
        lines.append(line + b"\n")
    return b"".join(lines)


def sample_records(samples):
    """For each sample transcript, the records that the reader looks into."""
    sessions = []
    for path in sorted(samples.glob("client/*/projects/*/*.jsonl")):
        records = map(json.loads, path.read_bytes().split(b"\n")[:-1])
        sessions.append(
            [
                each
                for each in records
                if "message" in each or "prompt" in each.get("attachment", {})
            ]
        )
    return sessions
