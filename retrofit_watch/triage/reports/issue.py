"""One pattern as an issue for the skill's author, with nothing of the reporter's machine in it."""

from __future__ import annotations

from retrofit_watch.runs.card import Card
from retrofit_watch.skills import history, plugins
from retrofit_watch.skills.clones import is_installed_copy
from retrofit_watch.system import git, paths
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import clip
from retrofit_watch.triage.index import stored_cards
from retrofit_watch.triage.patterns.pattern import Pattern
from retrofit_watch.triage.reports import card_words, cost_words, status_words
from retrofit_watch.triage.reports.scrubbing import scrubbed
from retrofit_watch.triage.service import Triage
from retrofit_watch.triage.views import skill_list


def render(pattern: Pattern, triage: Triage, diff: str = "") -> str:
    """`diff` is that of a proposed edit."""
    example, skill = pattern.lead, pattern.skill
    card = stored_cards.without_prose(triage.as_of_today(example))
    total = skill_list.count(triage.board.runs.get(skill, ()))
    extent = status_words.extent(pattern) + " this step" * bool(
        pattern.before_mend and pattern.trail
    )
    facts = [
        *_origin(example, triage),
        f"Runs: {extent}; of all its runs, {status_words.failed(total)} failed somewhere",
        *([status_words.status(pattern)] if pattern.mend else []),
    ]
    facts += [f"So far it has {cost}" for cost in [cost_words.lost(pattern)] if cost]
    blocks = [
        f"# {code(skill.name)}: {code(card.summary, 120)}",
        "\n".join(f"- {e}" for e in facts),
    ]
    if blame := card.blame:
        line = blame.line or f"{blame.index + 1} after the frontmatter"
        blocks += [f"## The step: {code(blame.file)}, line {line}", fenced(blame.text)]
    if card.input:
        blocks += ["## What ran", fenced(card.input)]
    happened = clip(card.text, 1200) or card.quote
    blocks += [f"## What happened: {card_words.cause(card)}", fenced(happened), "## The fix"]
    if card.fix and card.was_reworded and card.fix.input:
        blocks += ["The agent went on with this, which passed:", fenced(card.fix.input)]
    else:
        blocks.append("No verified fix.")
    if pattern.finding and pattern.finding.advice:
        blocks += ["A model that reviewed the run advises:", fenced(pattern.finding.advice)]
    blocks += ["## A proposed edit", fenced(diff.rstrip("\n"), "diff")] if diff else []
    return scrubbed("\n\n".join(blocks), [example], triage.board) + "\n"


def _origin(example: Card, triage: Triage) -> list[str]:
    skill, ran = example.skill, example.owner.path.replace("\\", "/")
    source = triage.locate(skill)
    repo = git.root(source.path) if source and not is_installed_copy(source) else None
    address, facts = git.address(git.origin(repo)) if repo else "", []
    if skill.plugin:
        marketplace, plugin, folder = skill.plugin
        address = git.address(plugins.added_from(marketplace)) or address
        facts.append(f"Plugin: {code(f'{plugin}@{marketplace}')}, in {code(folder)}")
        if "/cache/" in ran:
            facts.append(f"Version: {code(paths.base_name(ran.removesuffix(folder)))}")
    elif skill.id.startswith("repo:"):
        facts.append(f"Skill: {code(skill.id.removeprefix('repo:'))}")
    if source and repo and "/cache/" not in ran:
        for commit in history.commits(source.path, limit=1, until=example.at):
            facts.append(f"Version: commit {code(commit.sha[:7])}, the skill's latest at the time")
    return [f"Repo: {code(address)}"] * bool(address) + facts
