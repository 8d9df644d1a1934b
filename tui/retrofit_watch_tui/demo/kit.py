"""Defines the demo's kit, which runs each phase of a mission as a headless agent."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder

EXECUTOR = """\
# Carry out the plan

Ask `sdd next` for the task, and finish it with its tests.
"""
QA = """\
# Check the mission

Walk through the plan's acceptance criteria, and write the report.
"""
PUBLISHER = """\
# Publish the mission

Check that the tree is clean.
Run `./scripts/check-gates.sh --all` before you push.
"""
AGENTS = {"sdd-executor": EXECUTOR, "sdd-qa": QA, "sdd-publisher": PUBLISHER}
COMMANDS = {"sdd-plan": "# Plan a mission\n\nStart it with `sdd new $ARGUMENTS`.\n"}
AGENT_OF_STEP = {"EXEC": "sdd-executor", "QA": "sdd-qa", "PR": "sdd-publisher"}
LINKED = "billing"  # the project whose agents are links to the kit's; the others have copies
TODO = """\
# TODO

## Open

### Runner

- [ ] **`sdd status` is slow in a repo with many missions**
  It reads every log to find the latest phase.

## Closed
"""


class DemoPhase(NamedTuple):
    """One headless run of the kit."""

    story: Callable[[TranscriptBuilder], TranscriptBuilder]
    step: str
    project: str
    mission: str
    days_ago: float
    gate: str = ""  # why the phase's gate failed, if it did and the phase was retried


def moved_gates(script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a phase whose agent names a script that has moved."""
    missing = "bash: ./scripts/check-gates.sh: No such file or directory"
    script.bash("./scripts/check-gates.sh --all", missing, 127)
    script.bash("./ops/check-gates.sh --all", "All gates pass.")
    return script.bash("git push", "retries -> retries").say("The pull request is open.").exit()


def crash(script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a phase in which the kit's own program crashes."""
    script.bash("sdd gate qa", "sdd: line 212: SPEC_DIR: unbound variable", 1)
    return script.say("The criteria hold, but I could not run the gate.").exit()


def out_of_budget(script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a phase that meets the crash, and is then cut off by its budget."""
    script.bash("sdd gate qa", "sdd: line 212: SPEC_DIR: unbound variable", 1)
    return script.bash("grep -rn SPEC_DIR .", "docs/setup.md:14").exit(over_budget=True)


def clean(script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a phase in which nothing goes wrong."""
    script.bash("sdd next", "task 4 of 6").bash("pytest", "14 passed in 0.81s")
    return script.say("Task 4 is finished.").exit()


def passing_remark(script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a clean phase whose last words only sound like a workaround."""
    script.bash("sdd next", "task 5 of 6")
    return script.say("I used a queue instead of a timer, and task 5 is finished.").exit()


def retried(script: TranscriptBuilder, phase: DemoPhase) -> TranscriptBuilder:
    """Play the retry of a phase whose gate failed."""
    script.user(f"The gate of {phase.step} failed in {phase.mission}: {phase.gate}. Fix that.")
    script.tool("Write", "Created.", file_path=f"{script.cwd}/docs/handoffs/{phase.mission}/qa.md")
    return script.say("The report is written.").exit()


RETRIES = "20261201-retries"
REFUNDS = "20261214-refunds"
SEARCH = "20261221-search"
NO_REPORT = "the report is not in docs/handoffs"
PHASES = [
    DemoPhase(clean, "EXEC", "shop-api", RETRIES, 21.2),
    DemoPhase(crash, "QA", "shop-api", RETRIES, 21.1, NO_REPORT),
    DemoPhase(moved_gates, "PR", "shop-api", RETRIES, 21),
    DemoPhase(passing_remark, "EXEC", "billing", REFUNDS, 8.2),
    DemoPhase(crash, "QA", "billing", REFUNDS, 8.1, NO_REPORT),
    DemoPhase(moved_gates, "PR", "billing", REFUNDS, 8),
    DemoPhase(clean, "EXEC", "storefront", SEARCH, 1.5),
    DemoPhase(out_of_budget, "QA", "storefront", SEARCH, 1.4),
    DemoPhase(crash, "QA", "storefront", SEARCH, 0.35, NO_REPORT),
    DemoPhase(moved_gates, "PR", "storefront", SEARCH, 0.3),
]
