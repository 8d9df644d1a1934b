import pytest

from retrofit_watch.rules import RULES
from retrofit_watch.system import fast_json, jsonl
from retrofit_watch.triage.index import masking_after_upgrade, one_pass, transcripts


@pytest.fixture
def upgrade(monkeypatch):
    """Call it to become the next release, whose rules differ."""

    def raise_the_rules():
        for module in (masking_after_upgrade, one_pass, transcripts):
            monkeypatch.setattr(module, "RULES", RULES + 1)

    return raise_the_rules


@pytest.fixture
def parsed(monkeypatch):
    """The session of each transcript line that is parsed."""
    sessions = []

    def parse(line):
        record = jsonl.parse(line)
        if record and "sessionId" in record:
            sessions.append(record["sessionId"])
        return record

    monkeypatch.setattr(fast_json, "parse", parse)
    return sessions
