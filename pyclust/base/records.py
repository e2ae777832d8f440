"""Fitted state as plain data: JSON for the structure and NumPy files for the arrays. No pickle."""

from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)


def _put_array(array: NDArray[Any], info: SerializationInfo) -> str:
    arrays: Any = info.context
    name = f"array_{len(arrays)}"
    arrays[name] = array
    return name


def _get_array(value: Any, info: ValidationInfo) -> NDArray[Any]:
    return np.asarray(value if info.context is None else info.context[value])


Array = Annotated[
    NDArray[Any], PlainValidator(_get_array), PlainSerializer(_put_array, when_used="json")
]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {}
        folder.mkdir()
        text = self.model_dump_json(indent=2, context=arrays)
        (folder / "model.json").write_text(text, encoding="utf-8")
        np.savez(folder / "arrays.npz", **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
            return cls.model_validate_json((folder / "model.json").read_bytes(), context=arrays)
