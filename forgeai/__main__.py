import sys
from pathlib import Path

# `python -m` searches the current folder first, where any project may have a `runs` or a `policy`.
if not sys.flags.safe_path and Path(sys.path[0]).resolve() != Path(__file__).resolve().parents[1]:
    del sys.path[0]

from forgeai.cli import main

if __name__ == "__main__":
    sys.exit(main())
