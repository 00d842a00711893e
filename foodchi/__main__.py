"""`python -m foodchi`, which is also how jobs are started as subprocesses."""

import sys

from foodchi.cli import main

if __name__ == "__main__":
    sys.exit(main())
