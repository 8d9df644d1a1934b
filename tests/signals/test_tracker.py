"""What counts as work and friction, and whose it is."""

import pytest

from retrofit_watch.signals import friction
from retrofit_watch.signals.tracker import SignalTracker
from retrofit_watch.transcript.records import events_of

INTERRUPTED = "[Request interrupted by user for tool use]"


def signals(script, kits=("sdd",)):
    """`name:signal` for each signal. Whatever has "theirs" in its name is not watched."""
    tracker = SignalTracker(list(kits), lambda source: "theirs" not in source.key)
    found = []
    for record in script.records:
        for event in events_of(record):
            if signal := tracker.feed(event):
                found.append(f"{tracker.current.name}:{signal}")
    return found


@pytest.fixture
def script(home):
    return home.script().skill("/skills/deploy")


@pytest.mark.parametrize(
    "prompt",
    [
        *("não, errado", "NAO faça", "No, use staging", "no,use it", "errado!", "na verdade é b"),
        *("pare", "Wrong file", "  actually, b", "stop.", "faz de novo", "Try AGAIN?"),
    ],
)
def test_corrections(prompt):
    assert friction.is_correction(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "no problem",
        "stopwatch",
        "parece bom",
        "it is wrong",
        "against it",
        "desde novos",
        "nao_x",
        "",
    ],
)
def test_not_corrections(prompt):
    assert not friction.is_correction(prompt)


@pytest.mark.parametrize(
    "phrase",
    [
        *("doesn't exist", "DOESN’T EXIST", "does not exist", "not in the expected", "not where"),
        *("No such file", "instead of", "NÃO existe", "nao encontrei", "não esta onde"),
        *("em vez de", "ao invés de", "ao inves de", "no lugar de", "na\u0303o existe"),
    ],
)
def test_narration_counts_once_a_block(script, phrase):
    assert signals(script.say(f"It {phrase} x, {phrase} y.").say("Fine.")) == ["deploy:narration"]


def test_every_tool_is_work_but_the_listed_ones(script):
    not_work = "Skill AskUserQuestion EnterPlanMode ExitPlanMode TodoWrite ToolSearch TaskCreate"
    for tool in (*not_work.split(), "TaskUpdate", "TaskList", "TaskGet", "Read", "mcp__db__query"):
        script.tool(tool)
    assert signals(script) == ["deploy:work"] * 2


def test_a_refusal_counts_once_and_a_lone_interrupt_counts(script):
    script.tool("Write", error="The user doesn't want to proceed").user(INTERRUPTED)
    assert signals(script) == ["deploy:work", "deploy:tool_error"]
    script.say("ok").user(INTERRUPTED).bash("x", status=1).user("[Request interrupted by user]")
    assert signals(script).count("deploy:interrupt") == 2


def test_a_mid_turn_prompt_counts_once(script):
    script.add("queue-operation", operation="enqueue", content="não, errado")
    script.add("attachment", attachment={"type": "queued_command", "prompt": "não, errado"})
    assert signals(script) == ["deploy:correction"]


def test_text_that_the_client_wrote_is_no_signal(script):
    script.instructions("/skills/deploy", "If it fails, try again")
    script.user("<task-notification>de novo</task-notification>").user("<bash-input>again")
    script.user("again", isCompactSummary=True).user("again", isMeta=True)
    script.user("again", origin={"kind": "peer"}).user("stop that", isSidechain=True)
    script.typed("compact", "again").user("<ide_selection>again</ide_selection>")
    notice = {"type": "queued_command", "prompt": "again", "commandMode": "task-notification"}
    script.add("attachment", attachment=notice)
    script.add("assistant", isApiErrorMessage=True, message={"content": "model does not exist"})
    script.assistant({"type": "thinking", "thinking": "instead of"})
    script.add("progress", message={"content": [{"type": "tool_result", "is_error": True}]})
    assert signals(script) == []


def test_the_users_words_count_beside_a_block_from_the_ide(script):
    blocks = ["<ide_opened_file>a.py</ide_opened_file>", "no, the other one"]
    script.user([{"type": "text", "text": text} for text in blocks])
    assert signals(script) == ["deploy:correction"]


def test_markers_quoted_in_tool_output_are_nothing(script):
    script.bash("cat log", "Base directory for this skill: /skills/other").bash("cat", INTERRUPTED)
    script.user("Base directory for this skill: /skills/other").bash("true")
    assert signals(script) == ["deploy:work"] * 3


def test_attribution_outlasts_prompts_and_ends_at_another_skill(script):
    script.user("next task").typed("compact").bash("a").skill("/skills/theirs").bash("b")
    assert signals(script.skill("/skills/review").bash("c")) == [
        "deploy:work",
        ":work",
        "review:work",
    ]


@pytest.mark.parametrize("order", [("review", "theirs"), ("theirs", "review")])
def test_a_watched_load_wins_within_one_message(script, order):
    calls = [script.request("Skill", {"skill": name}, message="m") for name in order]
    for call in calls:
        script.result(call)
    for call, name in zip(calls, order):
        script.instructions(f"/skills/{name}", sourceToolUseID=call)
    assert signals(script.bash("x")) == ["review:work"]


def test_a_failed_or_unknown_skill_call_loads_nothing(script):
    script.tool("Skill", error="Unknown skill", skill="theirs:x").tool(
        "Skill", skill="project-command"
    )
    assert signals(script.bash("x")) == ["deploy:tool_error", "deploy:work"]


def test_a_repeat_load_needs_no_text(script):
    script.skill("/cache/p/skills/deep", name="p:deep").skill("/skills/theirs")
    script.tool("Skill", skill="deploy").bash("a").typed("p:deep").bash("b")
    assert signals(script) == ["deploy:work", "deep:work"]


def test_a_plugin_command_loads_unless_it_turns_out_to_be_a_skill(script):
    script.typed("cmds:ship").bash("a").tool("Skill", skill="theirs:ship").bash("b")
    script.typed("ir:test-mac").instructions("/skills/ir:test-mac").bash("c")
    assert signals(script) == ["cmds:ship:work", ":work", "ir:test-mac:work"]


def test_a_windows_path_names_its_folder(script):
    assert signals(script.instructions("C:\\Users\\a\\skills\\ship").bash("x")) == ["ship:work"]


@pytest.mark.parametrize(
    "command",
    [
        *("sdd run", "./bin/sdd", "cd x && sdd run", "a; sdd", "a | sdd x", "$(sdd status)"),
        *('echo "at $(sdd status)"', "X=1 timeout 9 sdd run", "a\nsdd", "if sdd ok; then b; fi"),
    ],
)
def test_running_a_kit_loads_it_and_is_its_work(script, command):
    assert signals(script.bash(command)) == ["kit sdd:work"]


@pytest.mark.parametrize(
    "command",
    [
        "cat sdd",
        "echo sdd run",
        "sddx",
        "echo 'a; sdd'",
        "cat <<E\nsdd run\nE",
        "ls # ; sdd",
        "a > sdd",
    ],
)
def test_naming_a_kit_does_not(script, command):
    assert signals(script.bash(command)) == ["deploy:work"]


def test_a_kit_loads_by_command_or_subagent(home):
    assert signals(home.script().typed("sdd-plan").bash("x")) == ["kit sdd:work"]
    assert signals(home.script().tool("Skill", skill="sdd-plan").bash("x")) == ["kit sdd:work"]
    assert signals(home.script().tool("Agent", subagent_type="sdd-planner")) == ["kit sdd:work"]


def test_an_unwatched_kit_loads_nothing(script):
    script.typed("theirs-plan").bash("theirs run")
    assert signals(script, kits=["theirs"]) == ["deploy:work"]
