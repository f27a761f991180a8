"""Runs code in a new interpreter, for what cannot be seen or safely done in this one."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import kentron

TESTS = Path(__file__).parent
PACKAGE = Path(kentron.__file__).parent


def run_python(code, *args, package=PACKAGE, timeout=120, **environment):
    """The finished process, which must have succeeded. The timeout only ends one that hangs."""
    search_path = os.pathsep.join([str(package.parent), str(TESTS)])
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, args)],
        env=os.environ | {"PYTHONPATH": search_path} | environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process
