"""Finds which skill of this machine an imported skill is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from retrofit_watch.skills import definitions, files, loaded_text, location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import AGENT, Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system.paths import base_name
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.store.store import Store


def match_skill(skill: Skill, ran: Sequence[Wording], known: KnownSkills, store: Store) -> Skill:
    """Return this machine's skill that an imported skill is, or else the imported skill itself.

    An export names a skill's repo or marketplace, but a bare transcript has only a path. A skill of
    the same name then matches if it has one of the texts that `ran`, or its project has the same
    name, and no other fits as well. The sources of the match are noted in the store.
    """
    skills_by_source = {
        source: known.owners.skill_of(source) for source in _find_local_sources(skill, known.repos)
    }

    def has_text_that_ran(namesake: Skill) -> bool:
        """Tell whether a stored version of a skill, or its file today, matches a text that ran."""
        texts = [
            version.wording for version in store.versions.values() if version.skill == namesake.id
        ]
        for source, local_skill in skills_by_source.items():
            if local_skill == namesake:
                texts.append(
                    Wording(loaded_text.mask_skill_text(files.read_body(source.entry_path)))
                )
        return any(wording.matches(text) for wording in ran for text in texts)

    local_skills = (*known.skills, *skills_by_source.values())
    namesakes = {local for local in local_skills if local.name == skill.name}
    match = next((namesake for namesake in namesakes if namesake == skill), None)
    if match is None and skill.is_known_by_path:
        by_text = [namesake for namesake in namesakes if has_text_that_ran(namesake)]
        home = skill.home.lower()
        by_home = [namesake for namesake in namesakes if base_name(namesake.home).lower() == home]
        by_both = [namesake for namesake in by_text if namesake in by_home]
        for candidates in (by_both, by_home, by_text):
            if len(candidates) == 1:
                match = candidates[0]
                break
    if match is None:
        return skill
    for source, local_skill in skills_by_source.items():
        if local_skill == match:
            store.sources.put(source.key, local_skill)
    return match


def _find_local_sources(skill: Skill, repos: list[str]) -> Iterator[Source]:
    """Yield each place here where the client would find the skill's name, even if it never ran."""
    find = definitions.agent_candidates if skill.kind == AGENT else location.candidate_sources
    candidates = [source for root in ("", *repos) for source in find(skill.name, root)]
    for source in dict.fromkeys(candidates):
        if files.source_exists(source):
            yield source
