"""An MCDC fit from start to end."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyclust import _core
from pyclust.base.arrays import Floats, Integers
from pyclust.base.wording import counted, listed
from pyclust.methods.clustering import (
    MOST_CLUSTERS,
    Clustering,
    CountChoice,
    Culling,
    ranks_by_size,
    relabel,
)
from pyclust.methods.levels import Levels
from pyclust.methods.limits import within_limits
from pyclust.methods.mcdc.classes import Classes
from pyclust.methods.mcdc.coding import LevelCoding
from pyclust.methods.mcdc.model import McdcModel, filled_cells
from pyclust.methods.mcdc.nesting import choose_count, nest
from pyclust.methods.mcdc.options import McdcOptions
from pyclust.methods.mcdc.plain import Committee
from pyclust.methods.mcdc.rare import find_groups
from pyclust.methods.mcdc.search import Search
from pyclust.methods.mcdc.settle import AllRows
from pyclust.table.batches import Batches, group_sizes, joined
from pyclust.table.sample import Sample, draw_sample

_CROWDED_SHARE = 0.75  # of the seeds: with so many clusters left, more seeds might find more
_FEW_CLUSTERS = 10


@dataclass(kw_only=True)
class McdcClustering(Clustering):
    model: McdcModel
    finest_labels: Integers  # of each row, among the model's finest clusters
    stages: pd.DataFrame  # run, stage, n_clusters and weight


@dataclass(kw_only=True, eq=False, repr=False)
class McdcMethod(McdcOptions):
    def check(self, batches: Batches) -> None:
        """It takes any table."""

    def cluster(self, batches: Batches) -> McdcClustering:
        return within_limits(self, batches.rows, lambda options: options._cluster(batches))

    def _cluster(self, batches: Batches) -> McdcClustering:
        sample = draw_sample(batches, self.sample_rows, self.seed)
        coding, binned = LevelCoding.fit(sample, batches, self)
        sample = replace(sample, table=coding.binned(sample.table))
        search, groups = self._search(sample, binned, coding)
        choice = choose_count(search.main)
        large = groups.take(np.flatnonzero(groups.counts >= (self.min_cluster_size or 0)))
        admitted = large.take(np.arange(min(self._room_for_groups(choice), large.size)))
        count = self.given_count - admitted.size if self.given_count else choice.chosen
        consensus = search.consensus(count)

        rows = AllRows(binned, coding, search.evidence_per_row < 1, self.culling)
        committee = None
        if self.refine:
            main = search.in_rows(search.refined(consensus, count))
            classes, clusters = rows.settle(main.followed_by(admitted))
        else:
            committee, classes, clusters = rows.settle_plain(
                Committee.of(search.ensemble, consensus), search.main
            )
        finest, finest_clusters = classes, clusters
        if classes.size != search.main.size + groups.size or committee:
            rows = replace(rows, culling=Culling())  # the levels show small groups too
            finest, finest_clusters = rows.settle(search.in_rows(search.main).followed_by(groups))

        summary = batches.summarise_groups(clusters, classes.size)
        finest_sizes = (
            summary.rows if finest is classes else group_sizes(finest_clusters, finest.size)
        )
        model = McdcModel(
            coding=coding,
            classes=classes,
            committee=committee,
            labels=ranks_by_size(summary.rows),
            finest=finest,
            levels=nest(finest, finest_sizes),
        )
        return McdcClustering(
            model=self._with_thresholds(model, sample),
            labels=relabel(joined(clusters), model.labels),
            summary=summary.take(np.argsort(model.labels)),
            choice=self._explained(choice, classes.size, admitted.size),
            warnings=list(self._warnings(search, large.counts[admitted.size :])),
            facts=[*coding.facts(), *_facts(sample, admitted, model.levels)],
            shortage=self._shortage(search, classes.size),
            finest_labels=joined(finest_clusters).astype(np.int16),
            stages=_stages(search.ensemble, consensus),
        )

    def _search(
        self, sample: Sample, binned: Batches, coding: LevelCoding
    ) -> tuple[Search, Classes]:
        """Among the main rows, and the small groups beside them."""
        search = Search.run(sample, coding, self)
        groups = find_groups(search, binned, coding, self)
        clusters = search.in_rows(search.main).followed_by(groups).best(search.view)
        in_main = clusters < search.main.size
        if in_main.any() and not in_main.all():  # again, so that no group gets two clusters
            search = Search.run(sample.where(in_main), coding, self)
        return search, groups

    def _room_for_groups(self, choice: CountChoice) -> int:
        """A given count goes to a level of the main rows, then to groups, then to finer cuts."""
        if not self.refine:
            return 0
        if not self.given_count:
            return MOST_CLUSTERS
        levels = choice.criteria.index[choice.criteria["level"]]
        return self.given_count - max(levels[levels <= self.given_count], default=self.given_count)

    def _with_thresholds(self, model: McdcModel, sample: Sample) -> McdcModel:
        scores = model.anomaly_scores(sample.table)
        if not (known := ~np.isnan(scores)).any():
            return model
        view, classes = model.coding.view(sample.table), model.classes
        clusters, best_scores = classes.best_scores(view)
        held_out = (
            classes.held_out_scores(view, clusters) + np.log(classes.mixture.shares)[clusters]
        )
        optimism = (best_scores - held_out) / np.maximum(filled_cells(sample.table), 1)
        own, fresh = np.quantile(
            np.column_stack([scores, scores + optimism])[known],
            self.anomaly_quantile,
            axis=0,
            weights=sample.weights[known],
            method="inverted_cdf",
        )
        return model.replace(anomaly_threshold=float(own), threshold_for_new_rows=float(fresh))

    def _explained(self, choice: CountChoice, found: int, groups: int) -> CountChoice:
        choice = choice.with_groups(groups)
        criteria = choice.criteria.reindex(
            choice.criteria.index.union([found]).rename("n_clusters")
        )
        criteria["level"] = criteria["level"].eq(True)
        if self.given_count:
            return CountChoice(criteria, choice.criterion, found, None, "The count was given.")
        reason = choice.reason
        if groups:
            reason += f" On top came {counted(groups, 'small, separate group')}."
        return replace(choice, criteria=criteria, chosen=found, reason=reason)

    def _shortage(self, search: Search, found: int) -> str:
        wanted = self.given_count or 0
        if found < wanted and len(np.unique(search.view.to_arrays()[1], axis=0)) < wanted:
            return "there are too few distinct rows."
        return self.culling.cause

    def _warnings(self, search: Search, crowded_out: Floats) -> Iterator[str]:
        if len(crowded_out) and self.refine:
            yield (
                f"There was no cluster to spare for {_groups_of(crowded_out)}. Raise "
                f"{self.count_setting} to give them their own."
            )
        if search.main.size >= max(_CROWDED_SHARE * search.seeds, _FEW_CLUSTERS):
            yield (
                f"The finest level has {search.main.size} clusters, nearly the {search.seeds} that "
                "the competition started with. Raise initial_clusters to see if there are more."
            )


def _stages(ensemble: _core.Ensemble, consensus: _core.Consensus) -> pd.DataFrame:
    lines = [
        (run, stage, size)
        for run, stages in enumerate(ensemble.stages(), 1)
        for stage, (size, _) in enumerate(stages, 1)
    ]
    return pd.DataFrame(lines, columns=["run", "stage", "n_clusters"]).assign(
        weight=consensus.weights
    )


def _groups_of(rows: Floats) -> str:
    sizes = listed([f"{each:,.0f}" for each in rows])
    return f"{counted(len(rows), 'small, separate group')} of about {sizes} rows"


def _facts(sample: Sample, groups: Classes, levels: Levels) -> Iterator[str]:
    if not sample.whole:
        yield (
            f"The clusters were sought in a sample of {sample.table.rows:,} distinct rows, and "
            "then fitted to all rows."
        )
    if groups.size:
        yield f"A second look found {_groups_of(groups.counts)}."
    if len(counts := [str(each.max() + 1) for each in levels.groups]) > 1:
        yield f"The levels have {listed(counts, most=10)} groups."
