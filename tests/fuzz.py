"""Damages tables and models at random, and runs the command on them under caps on time and memory.

    python tests/fuzz.py [ROUNDS] [SEED]

Each run must succeed or be refused with status 2. Files that do otherwise are kept and named.
"""

import contextlib
import faulthandler
import io
import json
import random
import re
import resource
import sys
import tempfile
import traceback
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from kentron.cli import main

SECONDS, BYTES = 60, 3 * 2**30  # the first run may compile
PIECES = [
    *(bytes([byte]) for byte in b"\0\n\r\t\"',;.-=%<>&0 \xff"),
    *b"NA inf 1e999 -1e308 1e-320 99999999999999999999 2020-13-45 \xef\xbb\xbf \xff\xfe".split(),
    b"," * 3000,
    b"9" * 3000,
]
NUMBERS = b"0 -1 1 7 16384 1048576 4294967296 1e308 x".split()
VALUES = [
    None,
    True,
    -1,
    0,
    1e308,
    -1e308,
    10**400,
    "",
    "a",
    [],
    {},
    [[]],
    [None],
    [1, "a"],
    {"a": 1},
]


def mangled(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, length = rng.randrange(len(content) + 1), rng.choice([0, 1, 1, 4, 60, 10**6])
        elsewhere = content[rng.randrange(len(content) + 1) :][:80]
        content[at : at + length] = rng.choice(
            [b"", rng.choice(PIECES), elsewhere, rng.randbytes(min(length, 60))]
        )
    return bytes(content)


def renumbered(content, rng):
    """Sizes, places and counts are numbers in a workbook's XML and in a .npy header."""
    number = rng.choice(list(re.finditer(rb"\d+", content)))
    return content[: number.start()] + rng.choice(NUMBERS) + content[number.end() :]


def with_member(change):
    def damage(content, rng):
        archive, packed = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
        names = archive.namelist()
        chosen = rng.choice(names + [name for name in names if "sheet1" in name] * 9)
        with zipfile.ZipFile(packed, "w") as copy:
            for name in names:
                member = archive.read(name)
                copy.writestr(name, change(member, rng) if name == chosen else member)
        return packed.getvalue()

    return damage


def with_header_entry(content, rng):
    arrays, packed = dict(np.load(io.BytesIO(content))), io.BytesIO()
    header = json.loads(arrays["header"].item())

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    node, key = rng.choice(list(places(header)))
    node[key] = rng.choice(VALUES)
    if rng.random() < 0.2:
        del node[key]
    np.savez(packed, **arrays | {"header": np.bytes_(json.dumps(header))})
    return packed.getvalue()


DAMAGE = {
    "comma.csv": [mangled],
    "semicolon.csv": [mangled],
    "wide.tsv": [mangled],
    "book.xlsx": [mangled, with_member(mangled), with_member(renumbered)],
    "frame.parquet": [mangled],
    "array.npy": [mangled, lambda content, rng: renumbered(content[:128], rng) + content[128:]],
    "saved.model": [mangled, with_member(mangled), *[with_header_entry] * 4],
}


def write_originals():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(3, 1.5, (24, 3)).round(2), columns=["größe", "b", "c"])
    np.save("array.npy", frame)
    frame = frame.assign(
        id=range(24), day=pd.date_range("2020", periods=24), note=["x, y", ""] * 12
    )
    frame.iloc[3, 1] = np.nan
    frame.to_csv("comma.csv", index=False)
    frame.to_csv("semicolon.csv", sep=";", decimal=",", encoding="latin-1")
    frame.to_csv("wide.tsv", sep="\t", encoding="utf-16", index=False)
    frame.to_excel("book.xlsx", index=False, startrow=2)
    frame.assign(vector=list(rng.random((24, 4)))).to_parquet("frame.parquet", compression=None)
    assert run("fit comma.csv -k 2 --model saved.model") == 0


def run(line):
    faulthandler.dump_traceback_later(SECONDS, exit=True, file=sys.__stderr__)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return main(line.split())


def fuzz(rounds, seed):
    """The number of runs that succeeded, were refused, and failed."""
    rng, outcomes = random.Random(seed), {0: 0, 2: 0, "failed": 0}
    for number in range(rounds):
        original = Path(rng.choice(list(DAMAGE)))
        path = Path(f"{number}{original.suffix}")
        path.write_bytes(rng.choice(DAMAGE[original.name])(original.read_bytes(), rng))
        output = rng.choice(["csv", "xlsx", "parquet", "npy"])
        line = f"predict {path} comma.csv" if path.suffix == ".model" else f"fit {path} -k 2"
        line += f" -o out.{output}" + rng.choice(["", " --json"])
        try:
            outcomes[run(line)] += 1
            path.unlink()
        except BaseException:  # a panic in Rust is no Exception
            outcomes["failed"] += 1
            print(Path.cwd(), line, traceback.format_exc(limit=-3), flush=True)
    faulthandler.cancel_dump_traceback_later()
    return outcomes.values()


if __name__ == "__main__":
    rounds, seed = [*map(int, sys.argv[1:]), *(1000, 0)[len(sys.argv) - 1 :]]
    warnings.simplefilter("error", RuntimeWarning)
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    with contextlib.chdir(tempfile.mkdtemp(prefix="kentron-fuzz-")):
        write_originals()
        succeeded, refused, failed = fuzz(rounds, seed)
    print(f"{succeeded} succeeded, {refused} were refused, and {failed} failed.")
    sys.exit(failed > 0)
