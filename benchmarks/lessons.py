"""How well a review finds the labelled corpus's lessons. With a real `claude`, this costs money.

usage: python -m benchmarks.lessons CORPUS [-v] [--claude COMMAND] [PREFIX...]
"""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.inputs import LAUNCHER

SLACK = 3  # lines: a label may stand on the call, or on its result

Row = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("prefixes", nargs="*", default=[""])
    parser.add_argument("--claude", default="claude")
    parser.add_argument("--budget", default="5")
    parser.add_argument("-v", action="store_true", help="list each miss")
    given = parser.parse_intermixed_args()
    prefixes = tuple(given.prefixes)
    paths = sorted(e for e in given.corpus.glob("sessions/*.jsonl") if e.name.startswith(prefixes))
    with open(given.corpus / "labels.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    labels = [each for each in rows if each["lesson"] != "-" and each["name"].startswith(prefixes)]

    flags = "--yes", "--json", "--claude", given.claude, "--budget", given.budget
    command = [sys.executable, LAUNCHER, "review", *paths, *flags]
    review = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    if review["reviewed"] != len(paths):
        raise SystemExit("not every session was reviewed, so there is no score")
    _report(_labelled(review["findings"], labels), labels, given.v)


def _labelled(findings: list[Row], labels: list[Row]) -> list[Row]:
    """Each with the labels at its lines. A fork's copy of a finding counts once."""
    found: dict[object, Row] = {}
    for each in findings:
        path, lines = Path(each["file"]), [each["line"], *each["also"]]
        own = (row for row in labels if row["name"] == path.name)
        rows = [row for row in own if any(abs(int(row["line"]) - n) <= SLACK for n in lines)]
        record = json.loads(path.read_bytes().split(b"\n")[each["line"] - 1]).get("uuid")
        key = record or (path, each["line"])
        twin = found.get(key) if found.get(key, each)["file"] != each["file"] else None
        if twin and each["relevance"] == twin["relevance"]:
            twin["rows"] += rows
        else:
            found[(key, len(found)) if key in found else key] = {**each, "rows": rows}
    return list(found.values())


def _report(findings: list[Row], labels: list[Row], lists_misses: bool) -> None:
    def figure(title: str, right: int, total: int) -> None:
        print(f"{title}: {right} of {total} ({right / max(total, 1):.0%})")

    def recall(title: str, found: list[Row], wanted: list[Row]) -> None:
        lessons = {each["lesson"] for each in wanted}
        missed = lessons - {each["lesson"] for each in found}
        for row in wanted if lists_misses else ():
            if row["lesson"] in missed:
                print(f"  not {title}: {row['name']}:{row['line']} {row['note']}")
        figure(f"lessons {title}", len(lessons - missed), len(lessons))

    sure = [each for each in findings if each["relevance"] == "tied"]
    recall("shown", [row for each in findings for row in each["rows"]], labels)
    recall("sure", [row for each in sure for row in each["rows"]], labels)
    for each in sure if lists_misses else ():
        if not each["rows"]:
            print(f"  no label: {each['session']}:{each['line']} {each['summary']}")
    figure("sure findings that are lessons", sum(bool(e["rows"]) for e in sure), len(sure))
    figure("findings that are lessons", sum(bool(e["rows"]) for e in findings), len(findings))
    blamed = [
        row
        for each in findings
        for row in each["rows"]
        if each["blame"] and row["blame"] != "-" and row["blame"] in each["blame"]["text"]
    ]
    recall("blamed on their line", blamed, [each for each in labels if each["blame"] != "-"])


main()
