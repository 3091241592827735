#!/usr/bin/env python3
"""Writes src/spark/catalog/catalog.tsv from real Sparks and extra.toml. src/spark/catalog/mod.rs describes the columns.

scripts/catalog/generate.py                        reads every release and writes the file
scripts/catalog/generate.py --check 3.5.10 4.3.0   reads those releases and fails if the file differs from them
"""

import argparse
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

RELEASES = ["3.3.4", "3.4.4", "3.5.10", "4.0.5", "4.1.4", "4.2.1", "4.3.0"]
HERE = Path(__file__).resolve().parent
CATALOG = HERE.parents[1] / "src/spark/catalog/catalog.tsv"
EXTRA = tomllib.loads((HERE / "extra.toml").read_text())
CURRENT = ("public", "internal")


class Row(NamedTuple):
    """What one release makes of one key."""

    state: str
    read: str = ""
    kind: str = ""
    default: str = ""
    link: str = ""
    old_spellings: str = ""


class Release(NamedTuple):
    """What one release tells by itself, with no other to compare it to."""

    rows: dict[str, Row]
    mentions: set[str]
    declared_since: dict[str, str]


def feature(release: str) -> str:
    return release.rpartition(".")[0]


def expand(pattern: str) -> list[str]:
    braces = re.search(r"\{(.*?)\}", pattern)
    if not braces:
        return [pattern]
    return [key for part in braces[1].split(",") for key in expand(pattern.replace(braces[0], part, 1))]


def listed(section: str) -> dict[str, str]:
    return {key: value for pattern, value in EXTRA[section].items() for key in expand(pattern)}


def probe(release: str) -> list[list[str]]:
    home = subprocess.check_output([HERE.parent / "provide/spark", release], text=True).strip()
    java = Path(os.environ["JAVA_HOME"], "bin/java") if "JAVA_HOME" in os.environ else "java"
    command = [java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{home}/jars/*", HERE / "Probe.java"]
    # Variables such as SPARK_ANSI_SQL_MODE change defaults, so none is passed on.
    env = {"PATH": os.environ["PATH"], "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    jars = sorted(Path(home, "jars").glob("spark-*.jar"))
    return [line.split("\t") for line in subprocess.check_output([*command, *jars], env=env, text=True).splitlines()]


def as_typed(default: str, kind: str) -> str:
    """Spark prints 134217728b and 120000ms where people write 128m and 120s."""
    if kind.startswith("bytes:") and re.fullmatch(r"-?\d+b", default):
        number, units = int(default[:-1]), [("t", 1 << 40), ("g", 1 << 30), ("m", 1 << 20), ("k", 1 << 10)]
    elif kind.startswith("time:") and re.fullmatch(r"-?\d+ms", default):
        number, units = int(default[:-2]), [("d", 86_400_000), ("h", 3_600_000), ("s", 1000)]
    else:
        return default
    if number == 0 or (number, kind) in [(-1, "bytes:byte"), (-1, "time:milliseconds")]:
        return str(number)
    return next((f"{number // size}{unit}" for unit, size in units if number % size == 0), default)


def undeclared(key: str, state: str, facts: str = "") -> Row:
    kind, _, default = facts.partition(" ")
    per_query = key.startswith("spark.sql.") or key in EXTRA["per_query"]
    return Row(state, "query" if per_query else "startup", kind or "text", default)


def read_release(release: str) -> Release:
    facts = probe(release)

    def each(tag: str) -> list[list[str]]:
        return sorted(fact[1:] for fact in facts if fact[0] == tag)

    # Weakest first: what Spark declares overrides the lists.
    mentions = {key for (key,) in each("mention")}
    rows = {key: Row("removed") for (key,) in each("deprecated") if key not in mentions}
    rows |= {key: Row("removed") for pattern in EXTRA["removed"] for key in expand(pattern)}
    rows |= {key: Row(state, link=new) for state in ("replaced", "mistaken") for key, new in listed(state).items()}
    rows |= {key: undeclared(key, "public", known) for key, known in listed("named").items() if key in mentions}
    rows |= {key: undeclared(key, "public", known) for key, known in listed("composed").items()}
    rows |= {key: Row("refused", default=default) for key, default in each("refused")}
    # A key in a vendor's namespace is that vendor's to judge.
    renamed = {old: new for old, new in each("alternative") if not old.startswith("spark.databricks.")}
    rows |= {old: Row("renamed", link=new) for old, new in renamed.items()}

    deprecated = {key for (key,) in each("deprecated-sql")}
    superseded = {}
    for key, read, state, kind, default, fallback, _ in each("entry"):
        stable = key not in EXTRA["unstable_defaults"] and "${" not in default
        rows[key] = Row(state, read, kind, as_typed(default, kind) if stable else "", fallback)
        if fallback in deprecated:
            superseded[fallback] = key
    rows |= {old: Row("renamed", link=new) for old, new in superseded.items()}

    for old, new in sorted((renamed | superseded).items()):
        row = rows.get(new) or undeclared(new, "public")
        if new in superseded.values():
            (entry,) = (entry for entry in each("entry") if entry[0] == old)
            row = row._replace(default=as_typed(entry[4], entry[3]), link="")
        rows[new] = row._replace(old_spellings=",".join(filter(None, [row.old_spellings, old])))
    return Release(rows, mentions, {entry[0]: entry[-1] for entry in each("entry")})


def history(key: str, releases: dict[str, Release]) -> Iterable[tuple[str, Row]]:
    """A key's row in each release from its first on, with the gaps filled from the other releases."""
    known = [release.rows[key] for release in releases.values() if key in release.rows]
    since = next((release.declared_since[key] for release in releases.values() if key in release.declared_since), "")
    last = None
    for version, release in releases.items():
        row = release.rows.get(key)
        # Before 4.0 the Connect server was a download of its own.
        apart = key.startswith("spark.connect.") and "3" <= since[:3] <= version < "4.0"
        if row is None and (apart or key in release.mentions):
            model = next((row for row in known if row.state in CURRENT), undeclared(key, "internal"))
            row = Row(model.state, model.read, "undeclared")
        if last and last.state in ("renamed", "replaced") and (row is None or row.state == "removed"):
            heir = release.rows.get(last.link, Row("removed"))
            row = Row("replaced", link=last.link) if heir.state in CURRENT else Row("removed")
        if last and row is None:
            row = Row("removed")
        if row:
            yield version, row
        last = row


def render(releases: dict[str, Release]) -> str:
    lines = []
    for key in sorted({key for release in releases.values() for key in release.rows}, key=lambda key: (len(key), key)):
        last = None
        for version, row in history(key, releases):
            if row != last:
                lines.append("\t".join([key, version, *row]).rstrip("\t") + "\n")
            last = row
    return "".join(lines)


def differences(version: str, release: Release) -> Iterable[str]:
    committed = {}
    for line in CATALOG.read_text().splitlines():
        key, since, *row = line.split("\t")
        if since <= version:
            committed[key] = Row(*row)
    for key in sorted(committed.keys() | release.rows.keys()):
        have, want = committed.get(key), release.rows.get(key)
        # Rows that `history` filled in from other releases.
        gone = have and have.state in ("removed", "replaced") and want in (None, Row("removed"))
        if have != want and not gone and not (have and have.kind == "undeclared" and want is None):
            yield f"{key} in {version}: the catalog has {have}, Spark has {want}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", nargs="+", choices=RELEASES, metavar="RELEASE")
    check = parser.parse_args().check
    wanted = check or RELEASES
    with ThreadPoolExecutor(2) as pool:
        releases = dict(zip(map(feature, wanted), pool.map(read_release, wanted), strict=True))
    if not check:
        CATALOG.write_text(render(releases))
    elif stale := [line for version, release in releases.items() for line in differences(version, release)]:
        sys.exit("\n".join([*stale, "The catalog is stale: run scripts/catalog/generate.py"]))


if __name__ == "__main__":
    main()
