"""The spec's `graph` and `checks` blocks."""

from typing import Annotated, Literal

from pydantic import Field

from pyclust.base.options import Settings, Text, Texts, expecting

MOST_EDGES_SAVED = 1_000_000


class PageRank(Settings):
    """PageRank, and the hubs that it finds."""

    edges: Literal["out", "roundtrip"] = Field(default="out", description="The graph to walk on.")
    hubs: int = Field(default=20, ge=0, description="How many of the highest nodes are hubs.")


class Snapshots(Settings):
    """The change alarm, which compares the strong components of one snapshot with the last's."""

    column: Text = Field(
        description="Each of its values, in rising order, is a snapshot. Rows are matched by "
        "`data.id`. For an edge list, it is a column of the edges."
    )
    cumulative: bool = Field(default=False, description="A snapshot also holds all earlier rows.")
    k: int = Field(default=3, ge=1, le=100, description="The K of the snapshots' graphs.")
    threshold: float = Field(
        default=0.5, ge=0, description="The relative change in components that raises the alarm."
    )
    min_size: int = Field(default=1, ge=1, description="Smaller components are not counted.")


class GraphAnalysis(Settings):
    """What a Round-Trip kNN run reads from its graphs. None of it changes the clusters."""

    k: int | None = Field(
        default=None, ge=1, description="The K of these graphs. By default, that of the fit."
    )
    roles: dict[Text, Annotated[int, Field(ge=0)]] = Field(
        default={},
        description="Names with their least core number, such as `{outsider: 0, regular: 3}`. By "
        "default `isolated`, `fringe`, `member` and `core`.",
    )
    min_group_size: int = Field(
        default=2, ge=1, description="The fewest rows of a group in the core and scale hierarchies."
    )
    scales_core: int | None = Field(
        default=None,
        ge=1,
        description="The scale hierarchy follows the parts of this core, not strong components.",
    )
    flow: Text | None = Field(
        default=None,
        description="A column of amounts. For PageRank and imbalance, each edge's weight is "
        "multiplied by those of its two ends.",
    )
    angle: Text | None = Field(
        default=None,
        description="A column of directions in degrees. Those weights are also multiplied by "
        "(1 + cos) / 2 of the difference between the ends.",
    )
    pagerank: PageRank = PageRank()
    imbalance_threshold: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="A node is lopsided if in less out is beyond this share of its weight.",
    )
    bridge_columns: Texts = Field(
        default=[], description="Columns of amounts, by whose shares bridge candidates are found."
    )
    snapshots: Snapshots | None = None
    save_edges: Annotated[bool | Literal["auto"], expecting("true, false or 'auto'")] = Field(
        default="auto",
        description=f"Write `edges.csv`. `auto` does so for up to {MOST_EDGES_SAVED:,} edges.",
    )

    def node_columns(self) -> list[str]:
        named = [self.flow, self.angle, *self.bridge_columns]
        return [name for name in named if name]

    def outside_columns(self) -> list[str]:
        return [self.snapshots.column] if self.snapshots else []

    def columns(self) -> list[str]:
        return [*self.node_columns(), *self.outside_columns()]


class Checks(Settings):
    """Checks of a Round-Trip kNN run. One that fails gives a warning."""

    bridge: bool = Field(
        default=False,
        description="Check on generated rows that these settings keep two groups apart that a few "
        "rows link.",
    )
    known_groups: dict[Text, Texts] = Field(
        default={},
        description="Rows that belong together, by id or row number, such as `{twins: [17, 52]}`.",
    )
    least_share: float = Field(
        default=1, gt=0, le=1, description="The share of a known group that one cluster must hold."
    )
    stability: bool = Field(
        default=False,
        description="Fit on 80% of the rows, add the rest in batches, and check that under 5% of "
        "the old rows change.",
    )
