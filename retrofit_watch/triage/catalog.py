"""The skills that have run: which one each source is, whether it is watched, and where it lies."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress

from retrofit_watch import Problem
from retrofit_watch.skills import location, ownership
from retrofit_watch.skills.clones import Finder, Location
from retrofit_watch.skills.identity import Identifier, Skill
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import config, disk, git, jsonl, paths
from retrofit_watch.triage.store import skills
from retrofit_watch.triage.store.database import Database, StoreFault
from retrofit_watch.triage.store.skills import Known


class Catalog:
    """Asking git about a source is slow, so its verdict is stored with all that it depends on."""

    def __init__(self, db: Database) -> None:
        self.config = config.Config()
        self.config_fault = ""
        self.watches: dict[str, Watch] = {}  # by skill
        self.folders: set[str] = set()  # in which sessions ran
        self._db = db
        self._identifier = Identifier()
        self._finder = Finder(self._identifier)
        self._known: dict[Source, Known] = {}
        self._identified: dict[Source, Skill] = {}
        self._named: list[str] = []
        self._seen: object = None
        self.forget()

    def forget(self) -> None:
        """Look at the disk anew: a skill may have been committed, cloned or moved."""
        self._judged: set[Source] = set()
        self._verdicts: dict[Source, Watch | None] = {}
        self._locations: dict[str, Location | None] = {}
        self._roots: dict[str, str | None] = {}
        self._config_stamp: object = None

    def catch_up(self) -> bool:
        """Take in the config and the store's sources. False if neither has changed."""
        stamp, revision = disk.stamp(paths.config_file()), self._db.revision("skills")
        if (stamp, revision) == (self._config_stamp, self._seen):
            return False
        if stamp != self._config_stamp:
            self.forget()
            self._config_stamp, self.config_fault = stamp, ""
            try:
                self.config = config.load()
            except Problem as problem:
                self.config_fault = str(problem)
        self._known, self._named = skills.sources(self._db), skills.clones(self._db)
        self._locations = {}
        if not self.config_fault:  # or the last verdicts stand
            self._judge([source for source in self._known if source not in self._judged])
        self.watches = self._watches()
        self._seen = self._db.revision("skills")
        return True

    @property
    def skills(self) -> list[Skill]:
        return list(dict.fromkeys(each.skill for each in self._known.values()))

    def verdicts(self) -> dict[str, Watch | None]:
        return {source: self.watches.get(each.skill.id) for source, each in self._known.items()}

    def skill_of(self, source: Source) -> Skill:
        """What was learned while its folder was there outranks a guess made afterwards."""
        if source not in self._identified:
            known = self._known.get(source)
            is_gone = source.kind == "skill" and not os.path.exists(source.ref)
            skill = known.skill if known and is_gone else self._identifier.identify(source)
            self._identified[source] = known.skill if known and skill.is_known_by_path else skill
        return self._identified[source]

    def remember(self, source: Source, skill: Skill) -> None:
        known = (
            skills.sources(self._db).get(source)
            if source not in self._known
            else self._known[source]
        )
        if known is None or known.skill != skill:
            skills.remember(self._db, source, Known(skill))
            self._judged.discard(source)

    def sources_of(self, skill: Skill) -> list[Source]:
        return [source for source, each in self._known.items() if each.skill == skill]

    def locate(self, skill: Skill) -> Location | None:
        if skill.id not in self._locations:
            watch = self.watches.get(skill.id)
            if skill.id.startswith("kit:"):
                found = Location.of_kit(watch.repo) if watch and watch.repo else None
            else:
                named = next(self._finder.within(skill, self._named), None)
                found = (
                    Location.of_skill(named)
                    if named
                    else self._finder.find(skill, self.sources_of(skill), self.repos())
                )
            self._locations[skill.id] = found
        return self._locations[skill.id]

    def name_clone(self, skill: Skill, folder: str) -> None:
        real = paths.real(os.path.expanduser(folder.strip().strip("'\""))) or ""
        if not os.path.isdir(real):
            raise Problem(f"{folder} is not a folder.")
        for root in filter(None, (git.root(real), real)):
            if next(self._finder.within(skill, [root]), None):
                self._db.require_file()
                with self._db.writing(durable=True):
                    return skills.name_clone(self._db, root)
        raise Problem(f"{folder} is not a clone of {skill.home} that has {skill.name}.")

    def repos(self) -> Iterable[str]:
        """Those that the user named, that a session ran in, or that we were started in."""
        for folder in (*self.folders, os.path.realpath(os.curdir)):
            if folder not in self._roots:
                self._roots[folder] = (
                    location.enclosing_repo(folder) if os.path.isabs(folder) else None
                )
        yield from sorted({*self._named, *filter(None, self._roots.values())})

    def _judge(self, sources: list[Source]) -> None:
        changed, settings = {}, jsonl.dump(self.config.as_json())
        for source in sources:
            known, alive = self._known[source], location.surviving(source)
            conditions = hashlib.sha256(settings + jsonl.dump(_circumstances(alive))).hexdigest()
            if conditions != known.conditions or source.kind != "skill":
                if alive not in self._verdicts:
                    self._verdicts[alive] = ownership.watch_of(alive, self.config)
                self._known[source] = Known(known.skill, conditions, self._verdicts[alive])
                if conditions != known.conditions:
                    changed[source] = self._known[source]
        self._judged.update(sources)
        if changed:
            with suppress(StoreFault), self._db.writing():  # it only saves time
                for source, known in changed.items():
                    skills.remember(self._db, source, known)

    def _watches(self) -> dict[str, Watch]:
        watches = {each.skill.id: each.watch for each in self._known.values() if each.watch}
        at_hand = {each.skill for source, each in self._known.items() if _is_here(source)}
        for skill in self.skills:
            if (
                skill.id not in watches
                and skill not in at_hand
                and (watch := _by_id(skill, self.config))
            ):
                watches[skill.id] = watch
        return watches


def _is_here(source: Source) -> bool:
    return source.kind == "kit" or (os.path.isabs(source.ref) and os.path.exists(source.ref))


def _circumstances(source: Source) -> list[object]:
    repo = git.root(source.ref)
    names = (".git/index", ".git/config", "skills-lock.json") if repo else ()
    return [source, _is_here(source), *(disk.stamp(f"{repo}/{name}") for name in names)]


def _by_id(skill: Skill, settings: config.Config) -> Watch | None:
    """For a skill that ran elsewhere, or whose folders are all gone."""
    marketplace, plugin, _ = skill.plugin or ("", "", "")
    if ownership.barred_by([skill.name, plugin], settings):
        return None
    if marketplace in settings.marketplaces:
        return skill.as_watch
    is_own = ownership.is_watched_owner(skill.owner, settings) and "/.agents/" not in skill.id
    if is_own or skill.name in settings.include:
        return Watch("lean", skill.name, skill.name, None)
    return None
