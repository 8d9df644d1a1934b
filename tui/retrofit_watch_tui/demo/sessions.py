"""Plays the demo's sessions, which have a handful of root causes and plenty of noise."""

from __future__ import annotations

from collections.abc import Callable

from retrofit_watch.triage.store.documents import Lesson
from retrofit_watch_tui.demo import skills
from retrofit_watch_tui.demo.builder import DemoBuilder
from retrofit_watch_tui.demo.transcript_builder import TranscriptBuilder

Story = Callable[[DemoBuilder, TranscriptBuilder], TranscriptBuilder]

UNREAD = (
    "<tool_use_error>File has not been read yet. Read it first before writing to it."
    "</tool_use_error>"
)
NO_MATCH = (
    "<tool_use_error>String to replace not found in file.\nString: retries = 2</tool_use_error>"
)
TOO_LARGE = (
    "File content (31208 tokens) exceeds maximum allowed tokens (25000). Use offset and limit."
)
FAILING_TEST = """\
============================= test session starts ==============================
collected 14 items

tests/test_refunds.py ....F.........                                     [100%]

=================================== FAILURES ===================================
>       assert refund.total == 1050
E       assert 1049 == 1050
=========================== short test summary info ============================
FAILED tests/test_refunds.py::test_partial_refund - assert 1049 == 1050
========================= 1 failed, 13 passed in 0.84s ========================="""


def edit_before_read(script: TranscriptBuilder) -> TranscriptBuilder:
    """Play an edit that fails only because the file was not read first."""
    file = f"{script.cwd}/config/settings.toml"
    script.tool("Edit", error=UNREAD, file_path=file)
    return script.tool("Read", "retries = 3", file_path=file).tool(
        "Edit", "Updated.", file_path=file
    )


def moved_script(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a deploy whose script has moved, and is then found."""
    demo.load(script.user("Deploy this branch to staging."), "deploy")
    script.bash("git status", "nothing to commit, working tree clean")
    missing = "bash: ./scripts/deploy.sh: No such file or directory"
    script.bash("./scripts/deploy.sh --env staging", missing, 127)
    script.say("Let me look for the script.").bash("git ls-files '*deploy*'", "ops/deploy.sh")
    script.bash("./ops/deploy.sh --env staging", "Deployed to staging in 41 s.")
    return script.say("Staging is up, and its health check answers 200.")


def moved_script_and_noise(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play `moved_script`, and then a slip that is not the skill's fault."""
    edit_before_read(moved_script(demo, script))
    return script.say("I raised the timeout instead of adding a retry.")


def moved_script_gave_up(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a deploy that tries the missing script three times, and stops."""
    demo.load(script.user("Deploy the hotfix to canary."), "deploy")
    for _ in range(3):
        missing = "zsh:1: no such file or directory: ./scripts/deploy.sh"
        script.bash("./scripts/deploy.sh --env canary", missing, 127)
    return script.say("I could not deploy.")


def corrected(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play `moved_script`, and then a correction by the user."""
    moved_script(demo, script).user("No, canary comes before staging for this service.")
    return script.bash("./ops/deploy.sh --env canary", "Deployed to canary in 38 s.")


def missing_config(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a migration that fails until its config file is named."""
    demo.load(script.user("Apply the pending migrations."), "migrate")
    script.bash("pg_dump postgres://app:hunter2@db.example/app > /tmp/before.sql")
    failure = "FAILED: No config file 'alembic.ini' found, or file has no '[alembic]' section"
    script.bash("alembic upgrade head", failure, 255)
    script.bash("alembic -c db/alembic.ini upgrade head", "Running upgrade 4f2a -> 9c1e")
    return script.say("The schema is at 9c1e.")


def another_task(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play `missing_config`, and then an unrelated task with a failing test."""
    missing_config(demo, script).user("Now fix the rounding of partial refunds.")
    script.bash("pytest tests/test_refunds.py", FAILING_TEST, 1)
    script.tool("Edit", "Updated.", file_path=f"{script.cwd}/app/refunds.py")
    return script.bash("pytest tests/test_refunds.py", "14 passed in 0.81s")


def moved_guide(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a code review whose style guide has moved."""
    demo.load(script.user("Review the open pull request."), "codereview")
    script.tool("Read", error="File does not exist.", file_path=f"{script.cwd}/docs/STYLE.md")
    script.tool("Glob", "docs/guides/STYLE.md", pattern="**/STYLE.md")
    script.tool("Read", "# House rules", file_path=f"{script.cwd}/docs/guides/STYLE.md")
    return script.say("Nothing blocks the merge.")


def moved_guide_in_subagent(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play `moved_guide` inside a subagent."""
    script.user("Review both pull requests in parallel.")
    moved_guide(demo, script.subagent("a1f0", "Review pull request 212."))
    return script.say("Both are fine to merge.")


def filed(
    demo: DemoBuilder,
    script: TranscriptBuilder,
    text: str = skills.TICKET_REWORDED,
    error: str = "",
) -> TranscriptBuilder:
    """Play the filing of a ticket, which fails if `error` is given."""
    demo.load(script.user("File a ticket for the flaky checkout test."), "ticket", text)
    label = "needs-triage" if text == skills.TICKET_REWORDED else "triage"
    command = f'GH_TOKEN=demo-only-value gh issue create --label {label} --title "Flaky checkout"'
    script.bash(command, error.format(label) or "Created issue 212.", 1 if error else 0)
    return script.say("The ticket was not filed." if error else "It is filed.")


def missing_label(
    demo: DemoBuilder, script: TranscriptBuilder, text: str = skills.TICKET_REWORDED
) -> TranscriptBuilder:
    """Play a ticket whose label does not exist."""
    return filed(demo, script, text, "could not add label: '{}' not found")


def missing_label_at_first(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play `missing_label` with the skill's first version."""
    return missing_label(demo, script, skills.TICKET)


def migrated(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a clean migration with the mended skill."""
    demo.load(script.user("Apply the pending migrations."), "migrate", skills.MIGRATE_MENDED)
    script.bash("alembic -c db/alembic.ini upgrade head", "Running upgrade 9c1e -> d07b")
    return script.say("The schema is at d07b.")


def unknown_field(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a command whose failure is hidden by a pipe."""
    demo.load(script.user("Write the release notes for 2.9."), "release-notes")
    listing = "gh pr list --state merged --json title,{} | head -50"
    script.bash(listing.format("mergedDate"), 'Unknown JSON field: "mergedDate"')
    script.bash(listing.format("mergedAt"), '[{"title": "Retry payments"}]')
    script.tool("Edit", error=UNREAD, file_path=f"{script.cwd}/CHANGELOG.md")
    return script.say("The notes are written.")


def missing_tool(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play an unwatched skill whose program is not installed."""
    demo.load(script.user("Sum up the invoice."), "pdf")
    script.bash("pdftotext -layout invoice.pdf -", "bash: pdftotext: command not found", 127)
    return script.say("I read the pages as images.")


def flaky_network(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a fetch that fails once, and passes unchanged."""
    demo.load(script.user("Review pull request 230."), "codereview")
    script.bash("git fetch origin", "fatal: unable to access 'origin': Could not resolve host", 128)
    return script.bash("git fetch origin").say("Nothing blocks the merge.")


def stale_lockfile(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a deploy that fails on a command that the skill does not give."""
    demo.load(script.user("Deploy the new checkout page."), "deploy")
    script.bash("npm ci", "npm error package-lock.json is not in sync with package.json", 1)
    return script.say("The lock file needs a commit first.")


def worked_around(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a run that works around a missing file, with no failed call."""
    demo.load(script.user("Write the release notes for 2.8."), "release-notes")
    script.bash("ls *.md docs", "README.md\n\ndocs:\nchanges.md")
    script.say("CHANGELOG.md doesn't exist in this repo. I will use docs/changes.md.")
    return script.tool("Edit", "Updated.", file_path=f"{script.cwd}/docs/changes.md")


def merged_already(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a run that is misled by a merged pull request, with no failed call."""
    demo.load(script.user("Open a pull request for this branch."), "open-pr")
    script.bash("git push", "retries -> retries")
    script.bash("gh pr view --json number,state", '{"number": 186, "state": "MERGED"}')
    return script.say("Pull request 186 is there already, so I opened none.")


GAPS = (
    ("Nothing tests the new retry limit.", "test_retries.py"),
    ("No test has an empty cart, though that branch is new.", "test_cart.py"),
    ("The refund's error path changed, and no test takes it.", "test_refunds.py"),
)


def checked(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a command after which the user has to ask for more."""
    script.command("check", skills.CHECK).bash("make lint test", "14 passed").say("It passed.")
    script.wait(90).user("any gaps in the tests?").bash("git diff --stat main", "3 files changed")
    gap, file = GAPS[demo.sessions_begun % len(GAPS)]
    return (
        script.say(f"Yes. {gap}").tool("Edit", file_path=f"{script.cwd}/tests/{file}").say("Done.")
    )


def audited(_demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a clean run of a custom agent."""
    auditor = script.user("Are we safe to ship?").subagent(
        "a7c2", "Audit.", "auditor", skills.AUDITOR
    )
    auditor.wait(20).bash("pip-audit --strict", "No known vulnerabilities found").say("All clear.")
    return script.wait(30).say("Yes: the audit found nothing.")


def fumbled_edit(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play edits that fail through no fault of the skill."""
    demo.load(script.user("Raise the retry count, then deploy."), "deploy")
    script.tool("Edit", error=NO_MATCH, file_path=f"{script.cwd}/config/settings.toml")
    return edit_before_read(script).say("The retry count is 3.")


def large_file(demo: DemoBuilder, script: TranscriptBuilder) -> TranscriptBuilder:
    """Play a read that fails only because the file is too large."""
    demo.load(script.user("Review the dependency update."), "codereview")
    script.tool("Read", error=TOO_LARGE, file_path=f"{script.cwd}/package-lock.json")
    return script.bash("git diff --stat", "2 files changed").say("It is safe to merge.")


# (story, project, days ago, outcome)
FINISHED: list[tuple[Story, str, float, str]] = [
    (fumbled_edit, "billing", 36, "none"),
    (missing_label_at_first, "storefront", 34, "lessons"),
]
# (story, project, days ago), oldest first
PENDING: list[tuple[Story, str, float]] = [
    (missing_label, "billing", 31),
    (moved_script, "billing", 27),
    (large_file, "storefront", 22),
    (missing_config, "billing", 20),
    (moved_guide, "storefront", 19),
    (fumbled_edit, "shop-api", 18),
    (moved_script_gave_up, "storefront", 17),
    (missing_config, "shop-api", 16),
    (worked_around, "storefront", 14),
    (flaky_network, "billing", 13.5),
    (moved_script, "shop-api", 12),
    (large_file, "billing", 12),
    (another_task, "billing", 11),
    (moved_guide, "shop-api", 10),
    (fumbled_edit, "storefront", 10),
    (corrected, "billing", 9),
    (missing_config, "shop-api", 9),
    (missing_label, "storefront", 7),
    (moved_script, "storefront", 7),
    (moved_guide, "billing", 6),
    (missing_config, "billing", 6),
    (large_file, "shop-api", 5),
    (worked_around, "shop-api", 4),
    (moved_script_and_noise, "billing", 3),
    (fumbled_edit, "billing", 3),
    (unknown_field, "shop-api", 2.2),
    (flaky_network, "storefront", 2.1),
    (stale_lockfile, "storefront", 2),
    (moved_guide, "storefront", 2),
    (large_file, "storefront", 0.6),
    (moved_script_and_noise, "shop-api", 0.4),
    (missing_label, "storefront", 0.2),
]
# (story, project, days ago): clean runs, unwatched ones, and two that the hook missed
UNQUEUED: list[tuple[Story, str, float]] = [
    *((filed, "shop-api", days_ago) for days_ago in (29, 24, 15, 11, 3.5)),
    *((migrated, "billing", days_ago) for days_ago in (4.5, 3.2, 2.1, 1.1, 0.3)),
    *((missing_tool, "billing", days_ago) for days_ago in (19, 6.5)),
    *((merged_already, "storefront", days_ago) for days_ago in (12.5, 5.5, 0.8)),
    *((checked, "shop-api", days_ago) for days_ago in (4.2, 3.3, 1.7)),
    *((audited, "shop-api", days_ago) for days_ago in (4.8, 2.6)),
    (moved_script_gave_up, "shop-api", 2.5),
    (moved_guide_in_subagent, "billing", 1.2),
]

LESSON = Lesson(
    skill="ticket",
    kind="pitfall",
    evidence="could not add label: 'triage' not found",
    prevents="A ticket that is never filed",
    fix="the label is now needs-triage",
    destination="skill",
)
