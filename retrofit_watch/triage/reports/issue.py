"""Writes a pattern as an issue for the skill's author, free of the reporter's local details."""

from __future__ import annotations

from retrofit_watch.runs.card import Card
from retrofit_watch.skills import files, git_history, plugins
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.system import git, paths
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import clip
from retrofit_watch.triage.index import stored_cards
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports import card_words, cost_words, status_words
from retrofit_watch.triage.reports.scrubbing import scrub_local_details
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views import skill_list


def render(pattern: Pattern, triage: Triage, diff: str = "") -> str:
    """Return a pattern as a Markdown issue, ending with the `diff` of a proposed edit if given."""
    example = pattern.display_card
    card = stored_cards.without_prose(triage.with_current_line(example))
    blocks = [
        f"# {code(pattern.skill.name)}: {code(card.summary, 120)}",
        "\n".join(f"- {fact}" for fact in _list_facts(pattern, example, triage)),
    ]
    if blame := card.blame:
        line = blame.line or f"{blame.index + 1} after the frontmatter"
        blocks += [f"## The step: {code(blame.file)}, line {line}", fenced(blame.text)]
    if card.input:
        blocks += ["## What ran", fenced(card.input)]
    happened = clip(card.text, 1200) or card.quote
    blocks += [
        f"## What happened: {card_words.describe_cause(card)}",
        fenced(happened),
        "## The fix",
    ]
    if card.fix and card.was_reworded and card.fix.input:
        blocks += ["The agent went on with this, which passed:", fenced(card.fix.input)]
    else:
        blocks.append("No verified fix.")
    if pattern.finding and pattern.finding.advice:
        blocks += ["A model that reviewed the run advises:", fenced(pattern.finding.advice)]
    if diff:
        blocks += ["## A proposed edit", fenced(diff.rstrip("\n"), "diff")]
    return scrub_local_details("\n\n".join(blocks), [example], triage.board) + "\n"


def _list_facts(pattern: Pattern, example: Card, triage: Triage) -> list[str]:
    """List where the skill came from, how often it failed, and what the failures cost."""
    all_runs = skill_list.count_runs(triage.board.runs.get(pattern.skill, ()))
    extent = status_words.describe_extent(pattern)
    if pattern.before_mend and pattern.trail:
        extent += " this step"
    facts = _describe_origin(example, triage)
    facts.append(
        f"Runs: {extent}; of all its runs, "
        f"{status_words.format_failing_runs(all_runs)} failed somewhere"
    )
    if pattern.mend:
        facts.append(status_words.describe_status(pattern))
    if cost := cost_words.describe_waste(pattern):
        facts.append(f"So far it has {cost}")
    return facts


def _describe_origin(example: Card, triage: Triage) -> list[str]:
    """Name the repo, the plugin or skill, and the version that ran, as far as they are known."""
    skill = example.skill
    loaded_from = example.owner.path.replace("\\", "/")
    ran_from_cache = "/cache/" in loaded_from
    source = triage.locate(skill)
    repo = git.root(source.path) if source and not is_installed_copy(source) else None
    address = git.address(git.origin(repo)) if repo else ""
    facts = []
    if skill.plugin:
        marketplace, plugin, folder = skill.plugin
        address = git.address(plugins.marketplace_origin(marketplace)) or address
        facts.append(f"Plugin: {code(f'{plugin}@{marketplace}')}, in {code(folder)}")
        if ran_from_cache:
            facts.append(f"Version: {code(paths.base_name(loaded_from.removesuffix(folder)))}")
    elif skill.id.startswith("repo:"):
        facts.append(f"Skill: {code(skill.id.removeprefix('repo:'))}")
    if source and repo and not ran_from_cache:
        for commit in git_history.commits(files.own_path(source), limit=1, until=example.at):
            facts.append(f"Version: commit {code(commit.sha[:7])}, the skill's latest at the time")
    if address:
        facts.insert(0, f"Repo: {code(address)}")
    return facts
