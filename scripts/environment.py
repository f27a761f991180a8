"""Sets up the virtual environment in .venv that the other scripts run in."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 15)


def is_active():
    return Path(sys.prefix).resolve() == HOME.resolve()


def run(*arguments):
    """Run the environment's Python, and return its exit status."""
    return subprocess.call([PYTHON, *arguments], cwd=ROOT)


def prepare(*extras):
    """Install Kentron with these extras, unless that was done since pyproject.toml last changed."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Kentron needs Python 3.15 or later, and this is {sys.version.split()[0]}.")
    requirement = f".[{','.join(extras)}]" if extras else "."
    digest = hashlib.sha256(requirement.encode() + (ROOT / "pyproject.toml").read_bytes())
    receipt = HOME / f"installed-{digest.hexdigest()[:16]}"
    if receipt.exists() and PYTHON.exists():
        return
    print(f"Installing Kentron and its dependencies in {HOME}", file=sys.stderr, flush=True)
    if not is_active():
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    if run("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", requirement):
        sys.exit("The installation failed. pip's messages above say why.")
    receipt.touch()


if __name__ == "__main__":
    prepare(*sys.argv[1:])
