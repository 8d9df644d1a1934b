import ast
import os
import subprocess
import sys

from tests.support.home import ROOT


def test_no_module_imports_posix_only_modules_at_load():
    for path in [*(ROOT / "retrofit_watch").rglob("*.py"), *(ROOT / "tui").rglob("*.py")]:
        imports = [
            node
            for node in ast.parse(path.read_text()).body
            if isinstance(node, (ast.Import, ast.ImportFrom))
        ]
        names = {getattr(node, "module", None) or node.names[0].name for node in imports}
        assert not names & {"fcntl", "termios", "pty", "resource"}, path


def test_the_tabs_import_neither_textual_nor_git():
    modules = "retrofit_watch_tui.demo.home, retrofit_watch_tui.tabs.patterns"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ, text=True
    ).split()
    assert not {"textual", "git"} & set(loaded)


def test_the_first_rows_need_neither_triage_nor_git():
    code = "import sys, retrofit_watch_tui.cli, retrofit_watch_tui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "retrofit_watch_tui.startup_screen" in loaded
    assert not {"git", "sqlite3", "retrofit_watch.triage", "retrofit_watch.rules"} & set(loaded)
