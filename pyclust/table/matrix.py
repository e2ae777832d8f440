"""Sparse matrices from files."""

from pathlib import Path

from scipy import io, sparse

from pyclust.base.errors import InputError
from pyclust.table.read import require_file


def read_matrix(path: Path) -> sparse.csr_array:
    """From SciPy's .npz, which holds no pickle, or from Matrix Market text."""
    require_file(path)
    try:
        is_npz = path.suffix.lower() == ".npz"
        matrix = sparse.load_npz(path) if is_npz else io.mmread(path, spmatrix=False)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return sparse.csr_array(matrix)
    except MemoryError:
        raise
    except Exception as error:  # each format and decompressor has its own errors for a bad file
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"{path} is not a sparse matrix from scipy.sparse.save_npz or in Matrix Market "
            f"format: {cause}."
        ) from None
