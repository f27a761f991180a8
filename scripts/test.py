"""Set up .venv and run the tests. Any arguments go to pytest."""

import sys

import environment

if __name__ == "__main__":
    environment.prepare("test")
    sys.exit(
        environment.run("-m", "pytest", "--numprocesses=auto", "--dist=loadgroup", *sys.argv[1:])
    )
