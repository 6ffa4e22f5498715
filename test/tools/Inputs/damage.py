"""Changes single bytes of a file of PTO bytecode. Usage: damage.py FILE [STEP]."""

import subprocess
import sys
from pathlib import Path

whole = Path(sys.argv[1]).read_bytes()
step = int(sys.argv[2]) if len(sys.argv) > 2 else 7
refused = 0
for at in [*range(6, 24, step), *range(len(whole) - 160, len(whole), step)]:
    damaged = whole[:at] + bytes([whole[at] ^ (0x81 if at % 2 else 3)]) + whole[at + 1 :]
    done = subprocess.run(["pto-as"], input=damaged, capture_output=True, check=False)
    assert done.returncode == (b"error: " in done.stderr), (at, done.stderr)
    refused += done.returncode
assert refused > 10
