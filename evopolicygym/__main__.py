"""`python -m evopolicygym`."""

import sys

from evopolicygym.cli import main

if __name__ == "__main__":
    sys.exit(main())
