"""The time and the peak memory of a BAIS fit on one core, beside c8ef2e1's.

python benchmarks/bais_cost.py FOLDER [NAME ...], where FOLDER holds NAME.csv or NAME.csv.gz.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from estimators import splits
from release import ROOT, checked_out, probe

SETS = ("iris", "sonar", "vehicle", "german", "segment", "banana", "phoneme", "page-blocks", "satellite", "magic")
PROBE = """
import json, resource, sys, time, numpy as np
from threadpoolctl import threadpool_limits
from classifiers import BAISClassifier

X, y = np.load(sys.argv[1]).values()
with threadpool_limits(1):
    BAISClassifier(generations=1).fit(X[:60], y[:60])  # loads the kernels
    began = time.process_time()
    BAISClassifier(random_state=0).fit(X, y)
print(json.dumps({"s": time.process_time() - began, "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
"""


def main(folder: str, *names: str) -> None:
    rows = {}
    with checked_out("c8ef2e1") as earlier, tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "rows.npz")
        for number, name in enumerate(names or SETS):
            np.savez(data, *next(splits(Path(folder), name, 1))[0])
            for _ in range(1 + (number == 0)):  # the first fills the kernels' caches
                then, now = (pd.Series(probe(tree, PROBE, data)) for tree in (earlier, ROOT))
            rows[name] = pd.concat({"c8ef2e1": then, "now": now, "ratio": now / then})
    print(pd.DataFrame(rows).T.round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
