"""sea-g2p's normaliser over the lines of a file, on one core. Usage: IN OUT; OUT gets the lines and the CPU seconds."""

import json
import sys
import time
from pathlib import Path

from sea_g2p import Normalizer

lines = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
normalizer = Normalizer("vi")
normalizer.normalize("Ngày 1/2/2003 có 4 kg.")
start = time.process_time()
spoken = [normalizer.normalize(line) for line in lines]
Path(sys.argv[2]).write_text(json.dumps({"spoken": spoken, "seconds": time.process_time() - start}))
