"""One pattern as an issue for the skill's author, with nothing of the reporter's machine in it."""

from __future__ import annotations

import os
import re

from retrofit_watch.evidence import cards, keeping
from retrofit_watch.evidence.model import How, Kind
from retrofit_watch.skills import plugins
from retrofit_watch.system import git, paths
from retrofit_watch.text.markdown import code, fenced
from retrofit_watch.text.masking import clip
from retrofit_watch.triage import overview, phrases
from retrofit_watch.triage.model import Sighting
from retrofit_watch.triage.patterns import Pattern
from retrofit_watch.triage.service import Triage

_PRIVATE = (
    (r"(?:[A-Za-z]:)?[\\/]{1,2}(?:Users|home)[\\/]{1,2}[^\\/\s\"']+|/root\b", "~"),
    (r"(?<![\w-])(?:[A-Za-z]-)?-(?:Users|home|root)-[\w.-]+", "<project>"),  # the client's spelling
    (r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<id>"),
    (r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@[A-Za-z][\w-]{0,60}\.[A-Za-z.]{2,30}", "<address>"),
)


def render(pattern: Pattern, triage: Triage) -> str:
    example, skill = pattern.example, pattern.skill
    point = keeping.without_prose(triage.as_of_today(example))
    total = overview.count(triage.board.runs.get(skill, ()))
    extent = phrases.extent(pattern) + " this step" * bool(pattern.before_mend and pattern.trail)
    facts = [
        *_origin(example, triage),
        f"Runs: {extent}; of all its runs, {phrases.failed(total)} failed somewhere",
        *([phrases.status(pattern)] if pattern.mend else []),
    ]
    blocks = [
        f"# {code(skill.name)}: {code(point.summary, 120)}",
        "\n".join(f"- {e}" for e in facts),
    ]
    if blame := point.blame:
        line = blame.line or f"{blame.position} after the frontmatter"
        blocks += [f"## The step: {code(blame.file)}, line {line}", fenced(blame.text)]
    if point.input and point.kind is not Kind.DEPARTURE:
        blocks += ["## What ran", fenced(point.input)]
    blocks += [
        f"## What happened: {cards.cause_of(point)}",
        fenced(clip(point.text, 1200)),
        "## The fix",
    ]
    if point.fix and point.fix.how is How.CHANGED and point.fix.input:
        blocks += ["The agent went on with this, which passed:", fenced(point.fix.input)]
    else:
        blocks.append("No verified fix.")
    return _scrubbed("\n\n".join(blocks), example, triage) + "\n"


def _origin(example: Sighting, triage: Triage) -> list[str]:
    skill, ran = example.skill, example.point.owner.ref.replace("\\", "/")
    source = triage.locate(skill)
    repo = git.root(source.folder) if source and not source.is_copy else None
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
        log = (
            "log",
            "-1",
            "--format=%h",
            "--no-show-signature",
            f"--until=@{int(example.point.at)}",
        )
        if commit := git.run(source.folder, *log, "--", "."):
            facts.append(f"Version: commit {code(commit)}, the skill's latest at the time")
    return [f"Repo: {code(address)}"] * bool(address) + facts


def _scrubbed(text: str, example: Sighting, triage: Triage) -> str:
    cwd, home = triage.board.readings[example.session].cwd, os.path.expanduser("~")
    names = {example.folder: "<skill>", example.point.owner.ref: "<skill>", cwd: ".", home: "~"}
    for place in sorted(names, key=len, reverse=True):
        if len(paths.parts(place)) > 1:
            text = text.replace(place, names[place])
            text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", place), "<project>")
    if len(example.session) > 7:
        text = text.replace(example.session, "<id>")
    for shape, name in _PRIVATE:
        text = re.sub(shape, name, text)
    return text
