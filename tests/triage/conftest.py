import pytest

from retrofit_watch.rules import RULES
from retrofit_watch.system import jsonl
from retrofit_watch.triage.index import reading, storing, transcripts


@pytest.fixture
def upgrade(monkeypatch):
    """Call it to become the next release, whose rules differ."""

    def raise_the_rules():
        for module in (storing, reading, transcripts):
            monkeypatch.setattr(module, "RULES", RULES + 1)

    return raise_the_rules


@pytest.fixture
def parsed():
    """A parser for the service, and the sessions whose transcripts it has been given."""

    def parse(line):
        record = jsonl.parse(line)
        if record and "sessionId" in record:
            parse.sessions.add(record["sessionId"])
        return record

    parse.sessions = set()
    return parse
