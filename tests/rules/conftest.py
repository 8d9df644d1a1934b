import pytest

from retrofit_watch.triage.index import reading


@pytest.fixture
def read(home):
    return lambda script: reading.read_file(str(home.save(script)))


@pytest.fixture
def points(read):
    return lambda script: [each for each in read(script).cards if not each.kind.is_hint]


@pytest.fixture
def hints(read):
    return lambda script: [each for each in read(script).cards if each.kind.is_hint]


@pytest.fixture
def folder(home):
    return home.path / "skills/deploy"


@pytest.fixture
def loaded(home, folder):
    return lambda text="": home.script().user("go").skill(folder, text)
