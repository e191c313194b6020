"""`python -m benchmarks [NAME...]` runs `main()` of each `bench_NAME.py`, or of all of them."""

import importlib
import sys
from pathlib import Path

from benchmarks import harness

known = sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"No benchmark is called {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
if not harness.DATA.is_dir():
    sys.exit(f"The benchmarks need real speech, and {harness.DATA} is not there. See docs/benchmarks.md.")
for name in sys.argv[1:] or known:
    print(f"\n== {name}", flush=True)
    importlib.import_module(f"benchmarks.bench_{name}").main()
if harness.missed:
    sys.exit("\nMissed: " + "; ".join(harness.missed))
