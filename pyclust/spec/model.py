"""The spec. It composes the options that the methods and steps declare."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field

from pyclust.base.crew import Execution
from pyclust.base.options import Settings, Text, settings_model
from pyclust.evaluate.graph_options import Checks, GraphAnalysis
from pyclust.evaluate.options import DriftOptions, EvidenceOptions
from pyclust.explain.rule_search import RuleOptions
from pyclust.expression.sql_dialects import Dialect
from pyclust.methods.clustering import Method
from pyclust.methods.mcdc.method import McdcMethod
from pyclust.methods.recursive.method import RecursiveMethod
from pyclust.methods.roundtrip.method import RoundTripMethod
from pyclust.methods.twostep.method import TwoStepMethod
from pyclust.prepare.step import Step
from pyclust.prepare.steps import AnyStep
from pyclust.report.options import Report
from pyclust.spec.data import Data

VERSION = 1
AUTO = "auto"
LATEST = "latest"
METHODS: dict[str, type[Method]] = {
    "twostep": TwoStepMethod,
    "roundtrip": RoundTripMethod,
    "mcdc": McdcMethod,
    "recursive": RecursiveMethod,
}


_SegmentNumber = Annotated[int, Field(ge=0, strict=False)]  # a key in YAML is text


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,99}", name):
        raise ValueError(
            "should be up to 100 letters, digits, spaces, dots and dashes, as it names a folder"
        )
    return name


class Sql(Settings):
    """The run's `rules.sql` and `score.sql`."""

    table: Text = Field(
        "data", min_length=1, description="The table that they read, such as `sales.customers`."
    )
    dialect: Dialect = Field("duckdb", description="The database that they are written for.")


class TwoStep(settings_model(TwoStepMethod)):  # type: ignore[misc]
    """TwoStep: for mixed columns, any size and an unknown count."""

    method: Literal["twostep"] = Field(description="Selects this method.")


class RoundTrip(settings_model(RoundTripMethod)):  # type: ignore[misc]
    """Round-Trip kNN: for any shape, uneven density, structure at several scales, and graphs."""

    method: Literal["roundtrip"] = Field(description="Selects this method.")


class Mcdc(settings_model(McdcMethod)):  # type: ignore[misc]
    """MCDC: for categorical columns, with groups nested inside groups."""

    method: Literal["mcdc"] = Field(description="Selects this method.")


class Recursive(settings_model(RecursiveMethod)):  # type: ignore[misc]
    """The recursive tree: for segments that are themselves short business rules."""

    method: Literal["recursive"] = Field(description="Selects this method.")


class Auto(settings_model(Method)):  # type: ignore[misc]
    """Tries the methods that suit the table, and keeps the best. A setting of one method may be
    given too, and applies to that one."""

    model_config = ConfigDict(extra="allow")

    method: Literal["auto"] = Field(description="Selects this.")


class Spec(Settings):
    """A pyclust spec: which table to segment, and how."""

    version: Literal[1] = Field(description="The version of this format.")
    name: Annotated[Text, AfterValidator(_folder_name)] = Field(
        description="Runs are saved under `runs/<name>/`."
    )
    data: Data
    preprocess: list[AnyStep] = Field(
        [], description="Steps that change the input columns, in order."
    )
    algorithm: Annotated[
        TwoStep | RoundTrip | Mcdc | Recursive | Auto, Field(discriminator="method")
    ]
    sweep: dict[str, Any] = Field(
        {},
        description="Values to try for settings, such as `{algorithm.n_clusters: [3, 4, 5]}`. "
        "Every combination is fitted and compared, and the best becomes the run.",
    )
    names: dict[_SegmentNumber, Annotated[Text, Field(min_length=1)]] = Field(
        {},
        description="Names for segments by their number, such as `{0: Regulars}`. The others get "
        "a suggested name.",
    )
    previous: Text | None = Field(
        None,
        min_length=1,
        description="An earlier run whose segment numbers and names carry over, relative to the "
        "spec. `latest` is the newest under `runs/<name>/`, if there is any.",
    )
    evidence: EvidenceOptions = EvidenceOptions()
    graph: GraphAnalysis = GraphAnalysis()
    checks: Checks = Checks()
    rules: RuleOptions = RuleOptions()
    sql: Sql = Sql(table="data", dialect="duckdb")
    report: Report = Report()
    drift: DriftOptions = DriftOptions()
    execution: Execution = Execution()

    def method(self) -> Method:
        settings = dict(self.algorithm)
        return METHODS[settings.pop("method")](**settings).resolved()

    @property
    def steps(self) -> list[Step]:
        """The method's own come first, as its options speak of the file's units."""
        return [*self.method().input_needs.steps, *self.preprocess]

    @property
    def has_graph(self) -> bool:
        return self.algorithm.method == "roundtrip"

    @property
    def described(self) -> list[str]:
        """A column that the result is judged or sliced by is never clustered on."""
        data = self.data
        named = [
            *data.describe,
            *self.evidence.columns(),
            *self.graph.outside_columns(),
            *self.method().input_needs.outside,
        ]
        return [name for name in dict.fromkeys(named) if name not in (data.id, *data.ignore)]
