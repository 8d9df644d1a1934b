"""Which skill of this machine an imported one is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from retrofit_watch.skills import definitions, files, loaded_text, location
from retrofit_watch.skills.identity import Skill
from retrofit_watch.skills.source import AGENT, Source
from retrofit_watch.skills.versions import Wording
from retrofit_watch.system.paths import base_name
from retrofit_watch.triage.index.known_skills import KnownSkills
from retrofit_watch.triage.store.store import Store


def ours(skill: Skill, ran: Sequence[Wording], known: KnownSkills, store: Store) -> Skill:
    """An export names a skill's repo or marketplace, but a bare transcript has only a path.

    A namesake is then the same skill if it has one of the texts that ran, or its project that name.
    """
    here = {source: known.owners.skill_of(source) for source in _namesakes_here(skill, known.repos)}

    def has_text(other: Skill) -> bool:
        texts = [each.wording for each in store.versions.values() if each.skill == other.id]
        bodies = (files.body_of(s.entry_path) for s in here if here[s] == other)
        texts += (Wording(loaded_text.masked(each)) for each in bodies)
        return any(each.matches(text) for each in ran for text in texts)

    namesakes = {each for each in (*known.skills, *here.values()) if each.name == skill.name}
    found = [each for each in namesakes if each == skill]
    if not found and skill.is_known_by_path:
        by_text = list(filter(has_text, namesakes))
        by_home = [each for each in namesakes if base_name(each.home).lower() == skill.home.lower()]
        both = [each for each in by_text if each in by_home]
        found = next((each for each in (both, by_home, by_text) if len(each) == 1), [])
    for source in (source for source in here if here[source] in found):
        store.sources.put(source.key, here[source])
    return found[0] if found else skill


def _namesakes_here(skill: Skill, repos: list[str]) -> Iterator[Source]:
    """Where the client would find that name here, though it may never have run here."""
    find = definitions.agents if skill.kind == AGENT else location.candidates
    candidates = (each for root in ("", *repos) for each in find(skill.name, root))
    return filter(files.is_there, dict.fromkeys(candidates))
