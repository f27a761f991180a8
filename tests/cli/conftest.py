import json
from pathlib import Path

import pytest

from kentron.cli import main


class Command:
    """Runs `kentron` in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, line):
        status = main(line.split())
        return status, *self.capsys.readouterr()

    def output(self, line):
        status, out, err = self.run(line)
        assert (status, err) == (0, "")
        return out

    def json(self, line):
        return json.loads(self.output(f"{line} --json"), parse_constant=pytest.fail)

    def refusal(self, line):
        before = sorted(Path().iterdir())
        status, out, err = self.run(line)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert sorted(Path().iterdir()) == before
        return err


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """In a folder of its own, which holds in.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")  # or --threads would set it for later tests
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    Path("in.csv").write_text("x,y\n0,0\n0,2\n10,10\n10,12\n")
    return Command(capsys)
