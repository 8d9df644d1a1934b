"""What lies around a session, outside its transcript. Slow, so it is called from worker threads."""

from dataclasses import dataclass, field

from retrofit_watch import paths
from retrofit_watch.masking import safe_line
from retrofit_watch_tui.item import Item
from retrofit_watch_tui.repos import Repo


@dataclass
class Context:
    facts: list[tuple[str, str]] = field(default_factory=list)  # each with its label


def gather(item: Item) -> Context:
    context = Context()
    if repo := Repo.holding(item.entry.repo or item.entry.cwd):
        context.facts += _checkout(repo, item)
    return context


def _checkout(repo: Repo, item: Item) -> list[tuple[str, str]]:
    branch = item.evidence.branch if item.evidence else ""
    if branch in ("", "HEAD"):
        branch = repo.branch()
    commit = repo.commit_at(item.entry.ts, branch)
    if not commit and not repo.commit_at(item.entry.ts):
        return []
    name = safe_line(paths.base_name(repo.root))
    facts = [("Repo", f"{name} on {branch}" if branch else name)]
    return [*facts, ("Commit", str(commit))] if commit else facts
