"""A Round-Trip kNN fit from start to end."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyclust.base.arrays import Floats
from pyclust.base.per_batch import PerBatch
from pyclust.methods.clustering import NOISE, Assignment, Clustering, relabel
from pyclust.methods.graph.edges import EdgeGraphs
from pyclust.methods.graph.graphs import Graphs
from pyclust.methods.graph.quality import modularity, purity
from pyclust.methods.levels import Levels
from pyclust.methods.limits import within_limits
from pyclust.methods.neighbors.cloud import Cloud
from pyclust.methods.neighbors.search import Neighbors
from pyclust.methods.neighbors.space import TableSpace
from pyclust.methods.neighbors.sparse_space import SparseSpace
from pyclust.methods.roundtrip.background import background_radius, mean_distances, near_radii
from pyclust.methods.roundtrip.contacts import by_contacts, in_large_parts
from pyclust.methods.roundtrip.count import explain_count
from pyclust.methods.roundtrip.labelling import label_nodes
from pyclust.methods.roundtrip.levels import nest_clusters
from pyclust.methods.roundtrip.merge_tree import Cut
from pyclust.methods.roundtrip.model import RoundTripModel, SparseRows
from pyclust.methods.roundtrip.neighborhoods import Neighborhoods, find_neighborhoods
from pyclust.methods.roundtrip.opinions import find_partition
from pyclust.methods.roundtrip.options import RoundTripOptions
from pyclust.methods.roundtrip.remarks import facts_of, shortage_of, warnings_of
from pyclust.methods.roundtrip.steps import with_soft_steps
from pyclust.methods.roundtrip.walks import CLEAR_GAIN, by_walks
from pyclust.table.batches import Batches
from pyclust.table.columns import Table
from pyclust.table.summary import Summary

_NESTED = 0.95  # clusters this pure in those of another labelling only split them


@dataclass(kw_only=True)
class RoundTripClustering(Clustering):
    model: RoundTripModel
    graphs: Graphs  # of the rows or, for an edge list, of its edges
    cloud: Cloud  # the nodes that were clustered
    lists: Neighbors
    nodes: Any  # of each row among those; -1 for a node without edges
    node_scores: Floats
    cut: Cut
    k: int
    options: RoundTripMethod

    @property
    def outlier_scores(self) -> Floats:
        return np.r_[self.node_scores, np.inf][self.nodes]

    @cached_property
    def levels(self) -> Levels:
        return nest_clusters(self.model.labels, np.bincount(self.nodes + 1)[1:], self.cut)

    def assignment(self, table: Table) -> Assignment:
        shares: Floats = np.ones(1)
        if self.model.width:
            shares = self.model.votes(self.cloud, self.lists, self.model.labels)[1]
        return Assignment(
            labels=self.labels,
            outliers=np.append(self.model.outliers, True)[self.nodes],
            best_scores=np.empty(0),
            confidences=np.where(self.labels == NOISE, np.nan, shares[self.nodes]).astype(float),
            probabilities=np.empty((0, 0)),
        )


@dataclass(kw_only=True, eq=False, repr=False)
class RoundTripMethod(RoundTripOptions):
    def check(self, batches: Batches) -> None:
        self.space_of(batches)

    def cluster(self, batches: Batches) -> RoundTripClustering:
        table, space = batches.whole(), self.space_of(batches)
        if self.standardises and not self.distance and isinstance(space, TableSpace):
            space = with_soft_steps(space, batches)
        method = self.for_rows(table.rows)
        result = method.cluster_points(space, self.neighborhoods(space.cloud(table)))
        summary = Batches([table]).summarise_groups(
            PerBatch.held([result.labels]), result.model.n_clusters
        )
        return replace(result, summary=summary)

    def cluster_subject(self, subject: Any) -> RoundTripClustering:
        """Of an edge list's graphs, or of a sparse matrix."""
        if isinstance(subject, EdgeGraphs):
            return self.for_rows(subject.size)._cluster_edges(subject)
        space, method = self.space_of(subject), self.for_rows(subject.shape[0])
        return method.cluster_points(space, self.neighborhoods(space.cloud(subject)))

    def _cluster_edges(self, graphs: EdgeGraphs) -> RoundTripClustering:
        """By contacts, unless walks suit the edges better. They tend to merge small communities, so
        they must do clearly better, or only split clusters."""
        out = graphs.out()
        kept = np.flatnonzero(in_large_parts(out, self.least_size))
        graph, space = out[kept][:, kept], SparseSpace(source="edges", metric="cosine", columns=0)
        plain = replace(self, refine=False)
        result, walked = (
            plain.cluster_points(space, self.neighborhoods(view))
            for view in (by_contacts(graph), by_walks(graph, self.random()))
        )
        margin = 0 if purity(walked.labels, result.labels) > _NESTED else CLEAR_GAIN
        if modularity(graph, walked.labels) > modularity(graph, result.labels) + margin:
            result = walked
        likeness = "short walks from them lead" if result is walked else "their edges lead"
        result.facts.insert(0, f"Nodes count as near if {likeness} to the same nodes.")

        nodes = np.full(graphs.size, -1, np.int32)
        nodes[kept] = result.nodes
        labels = relabel(nodes, result.model.labels)
        return replace(result, labels=labels, nodes=nodes, graphs=graphs)

    def neighborhoods(self, cloud: Cloud) -> Neighborhoods:
        return find_neighborhoods(cloud, self, self.seed)

    def cluster_points(
        self, space: TableSpace | SparseSpace, around: Neighborhoods
    ) -> RoundTripClustering:
        # The points may be only some of the table's, or those of a check.
        rows, size = len(around.nodes), self.min_cluster_size
        method = replace(self, min_cluster_size=size and min(size, rows))
        result = within_limits(method, rows, lambda it: it._cluster(space, around))
        return replace(result, options=self)

    def _cluster(
        self, space: TableSpace | SparseSpace, around: Neighborhoods
    ) -> RoundTripClustering:
        lists, cloud = around.lists, around.cloud
        radii = mean_distances(lists.distances) if around.width else np.zeros(1)
        limit, in_background = None, np.zeros(around.size, bool)
        if self.background and around.width and (limit := background_radius(around, self.random())):
            in_background = near_radii(lists.distances) >= limit
        partition = find_partition(around, in_background, radii, self)
        if limit and len(partition.saliences) < (self.given_count or 0):
            # More clusters are wanted than stand in the background, so it must hold some.
            limit, in_background = None, np.zeros(around.size, bool)
            partition = find_partition(around, in_background, radii, self)
        labelling = label_nodes(around, partition, radii, limit, self)

        model = RoundTripModel(
            space=space,
            points=None if cloud.is_sparse else cloud.points,
            sparse_points=SparseRows.of(cloud.points) if cloud.is_sparse else None,
            labels=labelling.labels,
            outliers=labelling.outliers,
            reaches=lists.distances[:, partition.reach - 1].copy() if around.width else radii,
            width=around.width,
            reach=partition.reach,
            core_order=self.core_order,
            noise=labelling.noise,
            refinements=labelling.refinements,
        )
        sizes = np.bincount(model.labels - NOISE, around.copies)[1:]
        return RoundTripClustering(
            model=model,
            labels=model.labels[around.nodes],
            summary=Summary(sizes.astype(float), {}, {}),
            choice=explain_count(partition, model.n_clusters, self),
            warnings=warnings_of(self, space, around, partition),
            shortage=shortage_of(self, around),
            facts=facts_of(around, space, int(around.copies[in_background].sum())),
            graphs=around.graphs,
            cloud=cloud,
            lists=lists,
            nodes=around.nodes,
            node_scores=labelling.scores,
            cut=partition.cut,
            k=around.k,
            options=self,
        )
