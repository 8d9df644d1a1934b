"""The one reading of a session. It needs nothing of the store, so any process can do it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from retrofit_watch.evidence.model import Evidence, Load, Relevance
from retrofit_watch.evidence.options import Options
from retrofit_watch.signals.tally import Ledger, Tally
from retrofit_watch.skills import identity, location, ownership, plugins
from retrofit_watch.skills.source import Source
from retrofit_watch.skills.watch import Watch
from retrofit_watch.system import paths
from retrofit_watch.system.config import Config
from retrofit_watch.transcript.files import Stamps


@dataclass(frozen=True)
class Target:
    """A session to read, and what its entries say of it."""

    session: str
    transcript: str
    stamps: Stamps
    watches: list[Watch] = field(default_factory=list)
    data_dirs: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(size for size, _ in self.stamps.values())


@dataclass
class Survey:
    evidence: Evidence
    failing: set[Load]
    watched: list[str]
    tallies: list[Tally]
    taught: list[str]


class Surveyor:
    def __init__(
        self,
        config: Config,
        verdicts: Mapping[str, Watch | None],
        options: Options,
        wanted: Collection[str] | None = (),
    ) -> None:
        """`wanted` are sources whose cards to return though they are not watched; None for all."""
        self.options = options
        self._config, self._verdicts, self._wanted = config, dict(verdicts), wanted

    def survey(self, target: Target) -> Survey:
        from retrofit_watch.evidence import collect  # most starts have nothing to read

        ledger = Ledger(self._config)
        ledger.kits = sorted({*ledger.kits, *(w.arg for w in target.watches if w.mode == "kit")})

        def is_watched(source: Source) -> bool:
            if source not in ledger.verdicts:
                ledger.verdicts[source] = self._verdict(source) or _covering(source, target.watches)
            return ledger.verdicts[source] is not None

        evidence = collect.of_skills(target.transcript, ledger, is_watched, self.options)
        tied = (each for each in evidence.cards if each.relevance is Relevance.TIED)
        failing = {each.load for each in tied if each.load and not each.copied}
        watched = sorted({str(load.source) for load in evidence.loads if is_watched(load.source)})
        if self._wanted is not None:
            shown = {*watched, *self._wanted}
            evidence.cards = [p for p in evidence.cards if p.owner in shown or p.source in watched]
        return Survey(evidence, failing, watched, ledger.untaught(), ledger.retrofitted)

    def _verdict(self, source: Source) -> Watch | None:
        if not self.options.is_local:  # whose it is can only be told once it is joined to ours
            return identity.by_path_alone(source).as_watch
        if source not in self._verdicts:
            alive = location.surviving(source)
            if alive not in self._verdicts:
                self._verdicts[alive] = ownership.watch_of(alive, self._config)
            self._verdicts[source] = self._verdicts[alive]
        return self._verdicts.get(source)


def _covering(source: Source, watches: list[Watch]) -> Watch | None:
    """An entry's skill stays watched for its session, whatever the config says by now."""
    if not watches:
        return None
    real = paths.real(source.ref) or ""
    plugin, _ = (source.kind == "skill" and plugins.in_clone(real)) or ("", "")
    return next((each for each in watches if each.covers(source, real, plugin)), None)
