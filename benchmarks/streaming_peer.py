"""A peer's shortest way from a folder of Parquet files to labels.parquet, batch by batch.

    python streaming_peer.py betula|minibatch FOLDER CLUSTERS

It takes the scales and levels from the first batch, which saves it a pass, and writes no report.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet
from numpy.typing import NDArray

BATCH_ROWS = 2**16


def matrices(folder: Path) -> Iterator[NDArray[np.float32]]:
    """Standardised numbers, and one-hot levels that put two levels one deviation apart."""
    files = sorted(folder.iterdir())
    first = next(parquet.ParquetFile(files[0]).iter_batches(BATCH_ROWS)).to_pandas()
    numbers = first.select_dtypes("number")
    means, deviations = numbers.mean(), numbers.std()
    levels = {name: first[name].cat.categories for name in first.drop(columns=list(numbers))}
    width = len(means) + sum(map(len, levels.values()))
    for file in files:
        for batch in parquet.ParquetFile(file, pre_buffer=False).iter_batches(BATCH_ROWS):
            matrix, rows = np.zeros((len(batch), width), np.float32), np.arange(len(batch))
            for place, name in enumerate(numbers):
                matrix[:, place] = (batch[name].to_numpy() - means[name]) / deviations[name]
            start = len(means)
            for name, known in levels.items():
                places = start + known.get_indexer(batch[name].dictionary.to_pylist())
                matrix[rows, places[batch[name].indices.to_numpy()]] = np.sqrt(0.5)
                start += len(known)
            yield matrix


def model_of(peer: str, clusters: int) -> Any:
    if peer == "betula":
        from betula_cluster import Betula

        return Betula(n_clusters=clusters, method="kmeans")
    from sklearn.cluster import MiniBatchKMeans

    return MiniBatchKMeans(clusters, batch_size=BATCH_ROWS, compute_labels=False, random_state=0)


def label(peer: str, folder: Path, clusters: int) -> None:
    model = model_of(peer, clusters)
    for matrix in matrices(folder):
        model.partial_fit(matrix)
    if peer == "betula":
        model.partial_fit()  # which clusters the tree's entries
    with parquet.ParquetWriter("labels.parquet", pa.schema({"cluster": pa.int32()})) as writer:
        for matrix in matrices(folder):
            writer.write(pa.table({"cluster": model.predict(matrix).astype(np.int32)}))


if __name__ == "__main__":
    label(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
