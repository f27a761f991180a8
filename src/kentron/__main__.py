"""`python -m kentron`."""

import sys

from kentron.cli import main

if __name__ == "__main__":
    sys.exit(main())
