"""The demo's skills. Each has one fault, of a kind that real skills have."""

DEPLOY = """\
# Deploy

1. Check that the tree is clean with `git status`.
2. Run `./scripts/deploy.sh --env <name>`.
3. Wait until `curl -fsS $URL/health` answers.
4. If it does not, run `./ops/rollback.sh`.
"""

MIGRATE = """\
# Migrate the database

Take a snapshot first, then apply the revisions:

```bash
alembic upgrade head
```
"""
MIGRATE_MENDED = MIGRATE.replace("alembic upgrade", "alembic -c db/alembic.ini upgrade")

CODEREVIEW = """\
# Code review

Read the house rules in `docs/STYLE.md` before the diff.
Report only what would block a merge.
"""

CODEREVIEW_MENDED = CODEREVIEW.replace("docs/STYLE.md", "docs/guides/STYLE.md")
TICKET = """\
# File a ticket

Search for a duplicate, then file it:

```bash
gh issue create --label triage --title "<title>"
```
"""
TICKET_REWORDED = TICKET.replace("triage", "needs-triage")

RELEASE_NOTES = """\
# Release notes

List what was merged:
```bash
gh pr list --state merged --json title,mergedDate | head -50
```
Add those to the top of CHANGELOG.md, grouped by area.
"""
OPEN_PR = """\
# Open a pull request

Push the branch.
Run `gh pr view --json number,state` to see if a pull request is open.
If none is, run `gh pr create --fill`.
"""
PDF = """\
# PDF

Extract the text with `pdftotext -layout <file> -`.
"""

OWN = {
    "deploy": DEPLOY,
    "migrate": MIGRATE,
    "ticket": TICKET,
    "release-notes": RELEASE_NOTES,
    "open-pr": OPEN_PR,
}
CHECK = """\
# Check the branch

Run `make lint test`, and say whether it passed.
"""
AUDITOR = """\
# Audit the dependencies

Run `pip-audit --strict`, and list what must be upgraded.
"""
IN_SHOP_API = {
    "commands/check.md": CHECK,
    "agents/auditor.md": AUDITOR,
    "skills/load-test/SKILL.md": "# Load test\n\nRun `k6 run ops/load.js`.\n",
}
OFFERED = {
    "check": "Check the branch.",
    "load-test": "Load-test an endpoint. Use it when asked about latency, throughput or limits.",
}


def skill_file(name: str, text: str) -> str:
    """Return a skill's text under frontmatter, with its heading as the description."""
    return f"---\nname: {name}\ndescription: {text.splitlines()[0].lstrip('# ')}.\n---\n{text}"
