"""Time and memory of reading a million ties and ten million: `python -m benchmarks.reading`.

Each file is read in a new process. The run fails if a million ties take 5 s or 1 GB, or if ten
times the ties take more than twelve times as long.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

ACTORS = 100_000
REPEATS = 3
_READ = """
import json, resource, sys, time
import tiewise as tw
read = tw.read
started = time.process_time()
network = read(sys.argv[1])
seconds = time.process_time() - started
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({"ties": len(network.tie_table), "seconds": seconds, "gigabytes": peak / 1e9}))
"""


def write_ties(path: Path, size: int) -> None:
    """Distinct ties in random order, with text ids, three waves and values."""
    generator = np.random.default_rng(1)
    pairs = generator.choice(ACTORS * (ACTORS - 1), size, replace=False)
    source, step = np.divmod(pairs, ACTORS - 1)
    ids = np.array([f"pupil{k}" for k in range(ACTORS)], dtype=object)
    with path.open("w") as file:
        for start in range(0, size, 100_000):
            rows = slice(start, start + 100_000)
            frame = pd.DataFrame(
                {"source": ids[source[rows]], "target": ids[(source[rows] + step[rows] + 1) % ACTORS]}
            )
            frame["wave"], frame["value"] = generator.integers(1, 4, (2, len(frame)))
            frame.to_csv(file, header=start == 0, index=False)


def measure(path: Path) -> dict[str, float]:
    command = [sys.executable, "-c", _READ, str(path)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(REPEATS)]
    return min(runs, key=lambda run: run["seconds"])


def main() -> int:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for size in (1_000, 1_000_000, 10_000_000):
            path = Path(folder) / "ties.csv"
            write_ties(path, size)
            result = measure(path)
            if result["ties"] != size:
                raise SystemExit(f"{size:,} ties were written, but {result['ties']:,} were read.")
            print("{ties:>10,} ties: {seconds:6.2f} s of CPU, {gigabytes:.2f} GB".format(**result))
            results.append(result)
    _, million, larger = results
    ratio = larger["seconds"] / million["seconds"]
    print(f"Ten times the ties take {ratio:.1f} times as long.")
    return int(million["seconds"] >= 5 or million["gigabytes"] >= 1 or ratio > 12)


if __name__ == "__main__":
    sys.exit(main())
