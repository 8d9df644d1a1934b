import pytest

from retrofit_watch.evidence import collect


@pytest.fixture
def read(home):
    return lambda script: collect.of_transcript(str(home.save(script)))


@pytest.fixture
def points(read):
    return lambda script: read(script).points


@pytest.fixture
def hints(read):
    return lambda script: read(script).hints


@pytest.fixture
def folder(home):
    return home.path / "skills/deploy"


@pytest.fixture
def loaded(home, folder):
    return lambda text="": home.script().user("go").skill(folder, text)
