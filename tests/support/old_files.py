"""What earlier releases left in a user's home."""

import shutil

from tests.support.home import ROOT, write

FORMAT_1 = ROOT / "tests/data/format_1/home"
FORMAT_2 = ROOT / "tests/data/format_2"
FORMAT_3 = ROOT / "tests/data/format_3"


def install_format_1(home):
    """Moved from `/home/dev` to this home. Returns the TUI's folder."""
    folder = home.path / ".local/share/retrofit-watch"
    places = {"tui": folder, "data": home.data, "transcripts": home.cfg / "projects/-proj"}
    for name, place in places.items():
        for path in filter(lambda path: path.is_file(), (FORMAT_1 / name).rglob("*")):
            content = path.read_bytes().replace(b"/home/dev", bytes(home.path))
            write(place / path.relative_to(FORMAT_1 / name), content)
    home.skill(at=1_700_000_000)
    return folder


def install_format_2(home):
    """Its paths stay those of `/home/dev`, as if every transcript and checkout were gone."""
    shutil.copytree(FORMAT_2 / "home/data", home.data)
    shutil.copytree(FORMAT_2 / "home/store", home.store.parent)


def install_format_3(home):
    """Its paths stay those of `/home/dev` too."""
    shutil.copytree(FORMAT_3 / "home/data", home.data)
    shutil.copytree(FORMAT_3 / "home/store", home.store.parent)


def as_then(now, then):
    """Today's answer, less the fields that it has gained and the ids and the order of patterns."""
    if isinstance(then, dict) and isinstance(now, dict):
        ids = ("id", "pattern") if "summary" in then or "ran" in then else ()
        return {k: v if k in ids else as_then(now.get(k), v) for k, v in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        if all(isinstance(each, dict) and "first_seen" in each for each in then):
            order = [each["summary"] for each in then]
            now = sorted(now, key=lambda each: order.index(each["summary"]))
        return list(map(as_then, now, then))
    return now
