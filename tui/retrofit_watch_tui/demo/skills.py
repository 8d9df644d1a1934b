"""The demo's skills. Each has one fault, of a kind that real skills have."""

DEPLOY = """\
# Deploy

1. Check that the tree is clean with `git status`.
2. Run `./scripts/deploy.sh --env <name>`.
3. Wait until the health check answers 200.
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

TICKET = """\
# File a ticket

Search for a duplicate, then file it:

```bash
gh issue create --label triage --title "<title>"
```
"""
TICKET_REWORDED = TICKET + "\nKeep the title under 70 characters.\n"

RELEASE_NOTES = """\
# Release notes

Add the merged pull requests to the top of CHANGELOG.md, grouped by area.
"""

OWN = {"deploy": DEPLOY, "migrate": MIGRATE, "ticket": TICKET, "release-notes": RELEASE_NOTES}


def skill_file(name: str, text: str) -> str:
    return f"---\nname: {name}\ndescription: {text.splitlines()[0].lstrip('# ')}.\n---\n{text}"
