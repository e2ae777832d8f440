"""The `sweep` block and `method: auto`, which both stand for several plain specs."""

import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from typing import Any

from pyclust.base.errors import InputError
from pyclust.spec import yaml_text
from pyclust.spec.mistakes import Key, dotted
from pyclust.spec.model import AUTO, METHODS

MOST_VARIANTS = 200
METHOD = ("algorithm", "method")
_SWEPT_BLOCKS = ("algorithm", "preprocess", "data")
# All variants must label the same rows.
_SWEPT_DATA = ("describe", "ignore", "numeric", "categorical", "reference_date", "heaviest")


@dataclass(frozen=True)
class Choice:
    """One value for each swept setting."""

    settings: dict[Key, Any]
    is_automatic: bool = False  # `method: auto` put it forward

    def __str__(self) -> str:
        lines = (
            f"{dotted(key).removeprefix('algorithm.')}: {yaml_text.inline(value)}"
            for key, value in self.settings.items()
        )
        return ", ".join(lines)


def key_of(name: str) -> Key:
    return tuple(int(part) if part.isdecimal() else part for part in name.strip().split("."))


def put(values: Any, key: Key, value: Any) -> None:
    try:
        for part in key[:-1]:
            values = values.setdefault(part, {}) if isinstance(values, dict) else values[part]
        values[key[-1]] = value
    except LookupError, TypeError:
        raise InputError(f"The spec has no place for {dotted(key)}.") from None


def read_sweep(block: Any, above: Key = ()) -> dict[Key, list[Any]]:
    """Each setting's values. Its key may be dotted, or nested as in the spec."""
    if not isinstance(block, dict):
        name = f"sweep.{dotted(above)}" if above else "sweep"
        example = "[3, 4, 5]" if above else "{algorithm.n_clusters: [3, 4, 5]}"
        raise InputError(f"{name} should give values to try, such as {example}.")
    lists = {}
    for name, inner in block.items():
        key = (*above, *key_of(name))
        if isinstance(inner, list) and inner:
            _require_sweepable(key)
            lists[key] = inner
        else:
            lists |= read_sweep(inner, key)
    if (count := math.prod(map(len, lists.values()))) > MOST_VARIANTS:
        raise InputError(f"The sweep has {count:,} combinations, but the limit is {MOST_VARIANTS}.")
    return lists


def variants(values: dict[str, Any], lists: Mapping[Key, list[Any]]) -> list[tuple[Choice, Any]]:
    """Each distinct combination, with the spec that it stands for."""
    combined = [
        each
        for combination in product(*lists.values())
        for each in _with_methods(values, dict(zip(lists, combination, strict=True)))
    ]
    methods = METHODS.keys() & (_method_of(spec) for _, spec in combined)
    distinct: dict[str, tuple[Choice, Any]] = {}
    for choice, spec in combined:
        dropped = _drop_others_settings(spec, methods)
        settings = {key: value for key, value in choice.settings.items() if key[:2] not in dropped}
        distinct.setdefault(repr(spec), (Choice(settings, choice.is_automatic), spec))
    return list(distinct.values())


def _with_methods(values: Any, settings: dict[Key, Any]) -> Iterator[tuple[Choice, Any]]:
    spec = deepcopy(values)
    for key in sorted(settings, key=len):  # a whole block before a setting inside it
        put(spec, key, deepcopy(settings[key]))
    if _method_of(spec) != AUTO:
        yield Choice(settings), spec
        return
    data = spec.get("data")
    is_table = not isinstance(data, dict) or data.get("kind", "table") == "table"
    for method in METHODS if is_table else ["roundtrip"]:
        own = deepcopy(spec)
        put(own, METHOD, method)
        yield Choice(settings | {METHOD: method}, is_automatic=True), own


def _method_of(spec: Any) -> str | None:
    algorithm = spec.get("algorithm")
    return str(algorithm.get("method")) if isinstance(algorithm, dict) else None


def _drop_others_settings(spec: Any, methods: set[str]) -> list[Key]:
    """What only another of the methods takes. What none takes stays, and is refused."""
    if (method := _method_of(spec)) not in methods:
        return []
    others = {name for each in methods for name in METHODS[each].__dataclass_fields__}
    others -= METHODS[method].__dataclass_fields__.keys()
    dropped: list[Key] = [("algorithm", name) for name in spec["algorithm"] if name in others]
    for _, name in dropped:
        del spec["algorithm"][name]
    if method != "roundtrip" and "roundtrip" in methods:
        spec.pop("graph", None)
        spec.pop("checks", None)
    return dropped


def _require_sweepable(key: Key) -> None:
    if key[0] not in _SWEPT_BLOCKS:
        raise InputError(
            f"A sweep varies what changes the segments, which {dotted(key)} does not. Its keys "
            "start with algorithm, preprocess or data, such as algorithm.n_clusters."
        )
    if key[0] == "data" and (len(key) < 2 or key[1] not in _SWEPT_DATA):
        raise InputError(
            f"All runs of a sweep read the same table, so {dotted(key)} cannot vary. Under data, "
            f"these can: {', '.join(_SWEPT_DATA)}."
        )
