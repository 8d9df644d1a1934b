"""The config, as people and their editors save it."""

import json
import random

import pytest

from retrofit_watch import UserError
from retrofit_watch.system import config
from tests.support.fuzzing import SCALE, damaged
from tests.support.home import write
from tests.support.saving import FORMS

SETTINGS = (
    json.dumps({"owners": ["Ação"], "unattended": "off"}, indent=2, ensure_ascii=False) + "\n"
)


def load(home, content):
    write(home.cfg / "retrofit-watch.json", content)
    return config.load()


@pytest.mark.parametrize(
    "content",
    [
        *(form(SETTINGS) for form in FORMS.values()),
        *(SETTINGS.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be")),
        '{"owners": " Ação ", "unattended": "OFF"}',
    ],
)
def test_the_same_config(home, content):
    settings = load(home, content)
    assert (settings.owners, settings.unattended, settings.kits) == (["Ação"], "off", ["sdd"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"owners": ["a"]\n"kits": []}', ":3: not valid JSON"),
        ('{\n"owners": "a, b"}', ':2: "owners" is one string with a comma'),
        ('{"kits": [],\n"kits": ["a"]}', ':2: "kits" is given twice'),
        ('{"exclude": null}', ':1: "exclude" must be a list of strings'),
        ('{"include": {"a": "b"}}', ':1: "include" must be a list of strings'),
        ('{"unattended": false}', ':1: "unattended" must be "queue" or "off"'),
        ("[]", ":1: must be one JSON object"),
        (SETTINGS.encode("cp1252"), ":3: not UTF-8"),
        pytest.param("[" * 200_000, ":1: not valid JSON", id="deep"),
        pytest.param(" " * (1 << 20) + "{}", ": larger than the limit of 1 MiB", id="large"),
    ],
)
def test_an_ambiguous_config_is_named_with_its_line_and_cause(home, content, message):
    with pytest.raises(UserError) as caught:
        load(home, content)
    assert f"retrofit-watch.json{message}" in str(caught.value)


def test_an_unknown_key_is_logged_and_the_rest_holds(home):
    home.configure(ownrs=["a"])
    home.stop(home.failing())
    assert '"ownrs" is an unknown key' in home.errors()
    assert len(home.queued()) == 1


def test_any_config_gives_settings_or_a_problem_that_names_the_file(home):
    good = {**config.Config().as_json(), "include": ["a"]}
    for seed in range(300 * SCALE):
        path = write(home.cfg / "retrofit-watch.json", damaged(random.Random(seed), [good], 1))
        try:
            settings = config.load().as_json()
        except UserError as problem:
            assert str(problem).startswith(f"{path}:")
        else:
            assert settings.pop("unattended") == "queue"
            assert all(isinstance(name, str) for names in settings.values() for name in names)
