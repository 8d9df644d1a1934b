import ast
import json
import subprocess
import sys

import pytest

from retrofit_watch.commands.dispatch import VERBS
from tests.support.home import ROOT

SOURCES = sorted((ROOT / "retrofit_watch").rglob("*.py"))


def modules_after(code, stdin="", env=None):
    """With -I and -S, nothing outside the standard library can be found."""
    program = f"import sys; sys.path.insert(0, {str(ROOT)!r}); {code}; print(*sys.modules)"
    command = [sys.executable, "-I", "-S", "-c", program]
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_the_core_imports_only_the_standard_library():
    names = {".".join(path.relative_to(ROOT).with_suffix("").parts) for path in SOURCES}
    for path in SOURCES:  # the imports inside functions too
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    names -= {"msvcrt", "orjson"}  # each has a fallback, which importing its user exercises
    assert names <= modules_after("; ".join(f"__import__({name!r})" for name in names))


def test_a_quiet_stop_imports_nothing_slow(home):
    script = home.script().skill(home.skill())
    home.stop(script)
    path = home.save(script.user("go on").bash("ls").say("Done."))
    payload = json.dumps({"session_id": "s1", "transcript_path": str(path)})
    env = {"HOME": str(home.path), "CLAUDE_PLUGIN_DATA": str(home.data)}
    loaded = modules_after("from retrofit_watch.cli import main; main(['stop'])", payload, env)
    extra = loaded - modules_after("import json, os, errno, time, __future__")
    assert {name.partition(".")[0] for name in extra} == {"retrofit_watch"}
    assert not [name for name in extra if name.split(".")[1:2] in (["runs"], ["rules"], ["triage"])]
    assert home.errors() == ""


@pytest.mark.parametrize("verb", VERBS)
def test_every_command_loads_with_nothing_installed(home, verb):
    assert home.run(verb, "--help", cwd=home.path).returncode == 0
