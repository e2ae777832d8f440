"""From a spec file to a checked spec, or to one message that gives the line and the way out."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from pyclust.base.crew import Execution
from pyclust.base.errors import InputError
from pyclust.base.options import Settings, refusal
from pyclust.base.wording import suggestion
from pyclust.evaluate.options import DriftOptions
from pyclust.explain.roster import UNASSIGNED
from pyclust.spec import yaml_text
from pyclust.spec.mistakes import Key, describe_mistake, dotted
from pyclust.spec.model import VERSION, Spec
from pyclust.spec.sweep import Choice, key_of, put, read_sweep, variants
from pyclust.table.files import Files, is_url, locate
from pyclust.table.options import ReadOptions
from pyclust.table.read import Query
from pyclust.table.stream import require_data

_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Origin:
    """Where each setting was written."""

    path: Path
    tree: yaml.Node | None
    overridden: list[Key]
    swept: Collection[Key] = ()

    def error(self, key: Key, message: str) -> InputError:
        for each in self.swept:
            if key[: len(each)] == each:
                key = ("sweep", dotted(each))
        if any(_overlap(key, each) for each in self.overridden):
            return InputError(f"--set: {message}")
        return InputError(f"{self.path}, line {self._line(key)}: {message}")

    @contextmanager
    def blaming(self, *key: str | int) -> Iterator[None]:
        """Adds a setting's line to the errors that it causes."""
        try:
            yield
        except InputError as error:
            raise self.error(key, str(error)) from None

    def _line(self, key: Key) -> int:
        """Of the setting or, if it is absent, of the block that lacks it."""
        node, line = self.tree, 0
        for part in key:
            children: dict[Any, tuple[yaml.Node, yaml.Node]] = {}
            if isinstance(node, yaml.MappingNode):
                children = {name.value: (name, value) for name, value in node.value}
            elif isinstance(node, yaml.SequenceNode):
                children = {index: (item, item) for index, item in enumerate(node.value)}
            if part not in children:
                break
            start, node = children[part]
            line = start.start_mark.line
        return line + 1


@dataclass(frozen=True)
class SpecFile:
    """One plain spec. Of a file with a sweep or `method: auto` it is the first of the variants."""

    spec: Spec
    origin: Origin
    variants: Sequence[tuple[Choice, SpecFile]] = ()

    @property
    def source(self) -> Path | Files | Query:
        data = self.spec.data
        if data.path is None:
            return Query(data.query or "", data.connection_env or "")
        return locate(data.path, self.origin.path.parent)

    @property
    def node_table(self) -> Path | None:
        return self._beside_spec(self.spec.data.nodes) if self.spec.data.nodes else None

    @property
    def previous(self) -> Path | None:
        return self._beside_spec(self.spec.previous) if self.spec.previous else None

    def _beside_spec(self, path: str) -> Path:
        # Path.expanduser would raise on a name such as ~lock.csv.
        return self.origin.path.parent / os.path.expanduser(path)  # noqa: PTH111

    @property
    def source_name(self) -> str:
        return "The query's result" if isinstance(self.source, Query) else self.source.name

    def require_data(self) -> None:
        if not isinstance(source := self.source, Query):
            with self.origin.blaming("data", "path"):
                require_data(source)

    def require_columns(self, present: Collection[str]) -> None:
        for key, name in self.named_columns():
            if name not in present:
                table = self.node_table.name if self.node_table else self.source_name
                problem = f"{table} has no column '{name}'."
                raise self.origin.error(key, f"{problem} {suggestion(name, present)}")

    def named_columns(self) -> Iterator[tuple[Key, str]]:
        """Each column that is given a role or a format, and where."""
        data = self.spec.data
        lists = {
            name: getattr(data, name) for name in ("describe", "ignore", "numeric", "categorical")
        }
        for setting, names in {
            "id": [data.id] if data.id else [],
            **lists,
            **data.columns_named(),
        }.items():
            for index, name in enumerate(names):
                yield ("data", setting, index), name
        for name in self.spec.evidence.columns():
            yield ("evidence", "reference"), name

    def require_consistency(self) -> None:
        """Checks what concerns several settings, and needs no data."""
        data = self.spec.data
        if (data.path is None) == (data.query is None):
            raise self.origin.error(("data",), "data needs either a `path` or a `query`.")
        if (data.query is None) != (data.connection_env is None):
            problem = (
                "A query goes with connection_env, the environment variable that holds its URL."
            )
            raise self.origin.error(("data",), problem)
        self._require_one_use(("id", "describe", "ignore"))
        self._require_one_use(("numeric", "categorical", "date_formats"))
        for index, step in enumerate(self.spec.preprocess):
            with self.origin.blaming("preprocess", index):
                step.reads()  # parses its formula
        with self.origin.blaming("algorithm"):
            self.spec.method()
        self._require_fitting_kind()
        self._require_distinct_names()

    def _require_distinct_names(self) -> None:
        owners = {UNASSIGNED.casefold(): "the rows without a segment"}
        for number, name in self.spec.names.items():
            owner = owners.setdefault(name.strip().casefold(), f"segment {number}")
            if owner != f"segment {number}":
                problem = f"'{name}' names both {owner} and segment {number}. Change one."
                raise self.origin.error(("names", number), problem)

    def _require_fitting_kind(self) -> None:
        spec, data = self.spec, self.spec.data
        is_table, for_graphs = data.kind == "table", "needs `method: roundtrip`"
        misfits: dict[Key, tuple[Any, str]] = {
            ("data", "kind"): (not is_table and not spec.has_graph, f"`{data.kind}` {for_graphs}"),
            **{
                (block,): (block in spec.model_fields_set and not spec.has_graph, for_graphs)
                for block in ("graph", "checks")
            },
            **{
                ("data", name): (
                    data.kind != "edges" and getattr(data, name),
                    "needs `kind: edges`",
                )
                for name in ("source", "target", "weight", "heaviest")
            },
            ("data", "nodes"): (is_table and data.nodes, "needs `kind: edges` or `kind: matrix`"),
            ("data", "query"): (data.kind == "matrix" and data.query, "cannot give a matrix"),
            ("data", "path"): (
                not is_table and isinstance(self.source, Files),
                f"must be one local file for `kind: {data.kind}`",
            ),
            ("preprocess",): (not is_table and spec.preprocess, "needs `kind: table`"),
            ("algorithm", "metric"): (
                data.kind == "edges" and dict(spec.algorithm).get("metric") not in (None, "cosine"),
                "is always cosine for an edge list",
            ),
            ("algorithm", "distance"): (
                not is_table and dict(spec.algorithm).get("distance"),
                "needs `kind: table`",
            ),
        }
        for key, (is_wrong, need) in misfits.items():
            if is_wrong:
                raise self.origin.error(key, f"{dotted(key)} {need}.")

    def _require_one_use(self, rivals: Collection[str]) -> None:
        first_use: dict[str, Key] = {}
        for key, name in self.named_columns():
            if key[1] in rivals and first_use.setdefault(name, key[:2]) != key[:2]:
                uses = f"{dotted(first_use[name])} and {dotted(key[:2])}"
                raise self.origin.error(key, f"'{name}' is under both {uses}. Keep one.")


def load_spec(path: Path, overrides: Sequence[str] = ()) -> SpecFile:
    """`overrides` are such as "algorithm.n_clusters=4"."""
    values, tree = _parse_file(path)
    origin = Origin(path, tree, [_override(values, setting) for setting in overrides])
    version = values.get("version")
    if type(version) is int and version > VERSION:
        problem = f"This spec is version {version}, but this pyclust reads up to {VERSION}."
        raise origin.error(("version",), f"{problem} Upgrade pyclust.")

    with origin.blaming("sweep"):
        lists = read_sweep(values.pop("sweep", None) or {})
        # A value that was set for this run is no longer swept.
        lists = {key: each for key, each in lists.items() if key not in origin.overridden}
        expanded = variants(values, lists)
    origin = replace(origin, swept=list(lists))
    checked = [(choice, _checked(each, origin)) for choice, each in expanded]
    first_choice, first = checked[0]
    return replace(first, variants=checked) if first_choice.settings else first


def _checked(values: dict[str, Any], origin: Origin) -> SpecFile:
    try:
        spec_file = SpecFile(Spec.model_validate(values), origin)
    except ValidationError as failure:
        raise origin.error(*describe_mistake(failure)) from None

    spec_file.require_consistency()
    return spec_file


def read_options_from(overrides: Sequence[str]) -> ReadOptions:
    """From such as "data.decimal=,", where there is no spec yet."""
    blocks = _blocks(overrides, {"data": {}}, "how to read the table, such as data.sheet=2024")
    return _settings(ReadOptions, blocks["data"])


def scoring_options(
    overrides: Sequence[str], stored: DriftOptions
) -> tuple[ReadOptions, DriftOptions, Execution]:
    blocks = _blocks(
        overrides,
        {"data": {}, "drift": stored.model_dump(), "execution": {}},
        "how to read the table, such as data.sheet=2024, and drift and execution settings",
    )
    return (
        _settings(ReadOptions, blocks["data"]),
        _settings(DriftOptions, blocks["drift"]),
        _settings(Execution, blocks["execution"]),
    )


def path_setting(key: str, path: str | os.PathLike[str]) -> str:
    """An override for a path from the working folder, where a spec's paths start from the spec."""
    return f"{key}={yaml_text.inline(path if is_url(str(path)) else str(Path(path).resolve()))}"


def _blocks(overrides: Sequence[str], blocks: dict[str, Any], wanted: str) -> dict[str, Any]:
    names = list(blocks)
    for setting in overrides:
        name = _override(blocks, setting)[0]
        if name not in names or not isinstance(blocks[str(name)], dict):
            raise InputError(f"--set: Here it takes only {wanted}.")
    return blocks


def _settings[Block: Settings](model: type[Block], values: dict[str, Any]) -> Block:
    try:
        return model(**values)
    except ValidationError as failure:
        raise InputError(f"--set: {refusal(failure, model)}") from None


def _parse_file(path: Path) -> tuple[dict[str, Any], yaml.Node | None]:
    if not path.is_file():
        raise InputError(f"There is no spec file {path}. `pyclust init DATA` writes one.")
    not_a_spec = f"{path} is not a spec. `pyclust init DATA` writes one for a table."
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{not_a_spec} A spec has at most {_MOST_BYTES:,} bytes.")
    try:
        values, tree = yaml_text.parse(path.read_bytes())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: This is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} is not valid YAML in UTF-8: {cause}.") from None
    if not isinstance(values, dict):
        raise InputError(not_a_spec)
    return values, tree


def _override(values: Any, setting: str) -> Key:
    name, equals, text = setting.partition("=")
    if not equals:
        raise InputError(f"--set needs KEY=VALUE, such as algorithm.n_clusters=4, not '{setting}'.")
    try:
        put(values, key_of(name), _value_of(text))
    except InputError as error:
        raise InputError(f"--set: {error}") from None
    return key_of(name)


def _overlap(first: Key, second: Key) -> bool:
    return first[: len(second)] == second[: len(first)]


def _value_of(text: str) -> Any:
    try:
        return yaml_text.parse(text)[0]
    except yaml.YAMLError:  # such as , or %d/%m/%Y, which YAML wants in quotes
        return text
