"""Times pyclust beside its fastest peers, in one run, and prints the ratios.

    python benchmarks/run.py [NAME ...]

pyclust is timed from the DataFrame to the labels. Peers get a ready-made matrix.
"""

import os
import sys
import warnings
from collections.abc import Callable

import categories
import clustering
import evidence
import interfaces
import neighbors
import reading
import scoring
import streaming
import trees

import pyclust

BENCHMARKS: dict[str, Callable[[], None]] = {
    "speed": clustering.speed,
    "small": clustering.small_tables,
    "growth": clustering.growth,
    "neighbors": neighbors.searches,
    "silhouette": neighbors.silhouettes,
    "roundtrip": neighbors.fits,
    "roundtrip-other": neighbors.other_fits,
    "mcdc": categories.fits,
    "recursive": trees.fits,
    "verdict": evidence.verdicts,
    "auto": evidence.automatic_method,
    "scoring": scoring.predictions,
    "reading": reading.sources,
    "interfaces": interfaces.whole_runs,
    "streaming": streaming.beside_peers,
    "streaming-growth": streaming.growth,
}

if __name__ == "__main__":
    os.environ["PYCLUST_CACHE_MB"] = "0"  # or a repeated run would not fit at all
    warnings.simplefilter("ignore", pyclust.PyclustWarning)
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}\n")
        BENCHMARKS[name]()
