"""The search on a sample: competitions, their consensus, and latent class models from both."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyclust import _core
from pyclust.base.arrays import Flags, Floats
from pyclust.base.execution import workers
from pyclust.methods.mcdc.classes import Classes
from pyclust.methods.mcdc.coding import LevelCoding
from pyclust.methods.mcdc.options import McdcOptions
from pyclust.table.sample import Sample

_SMOOTHING_TRIES, _SMOOTHING_STEP = 4, 4
_CRUMB_RATIO = 10


@dataclass(frozen=True)
class Search:
    ensemble: _core.Ensemble
    sample: Sample
    view: _core.CodedTable
    weights: Floats  # as evidence
    evidence_per_row: float
    starts: list[int]
    smoothing: float
    seeds: int

    @classmethod
    def run(cls, sample: Sample, coding: LevelCoding, options: McdcOptions) -> Self:
        """The sample's table is binned."""
        evidence_per_row = sample.evidence_per_row(options.sample_rows)
        view, weights = coding.view(sample.table), sample.weights * evidence_per_row
        seeds = options.seeds_for(float(weights.sum()))
        rules = _core.CompetitionOptions(
            seeds, options.max_passes, options.learning_rate, not options.refine
        )
        stage = workers("Letting clusters compete")
        ensemble = _core.Ensemble(
            view, weights, coding.starts, rules, options.runs, options.seed, stage
        )
        return cls(
            ensemble,
            sample,
            view,
            weights,
            evidence_per_row,
            coding.starts,
            options.smoothing,
            seeds,
        )

    @cached_property
    def finest(self) -> Classes:
        """The model with the most evidence, less the clusters that win no row."""
        fields = self.ensemble.finest_level(self.smoothing, workers("Finding levels"))
        classes = self._classes(fields)
        return classes.take(np.unique(classes.best(self.view)))

    @property
    def main(self) -> Classes:
        return self.finest.take(np.flatnonzero(~self.is_light))

    @property
    def is_light(self) -> Flags:
        """Such a cluster is a crumb that EM swept together, or else a small, separate group."""
        return self.finest.counts < self.finest.counts.mean() / _CRUMB_RATIO

    def consensus(self, count: int) -> _core.Consensus:
        return self.ensemble.consensus(count, workers("Combining the runs"))

    def refined(self, consensus: _core.Consensus, count: int) -> Classes:
        """The best model in which each cluster wins a row. Less smoothing keeps more alive."""
        best = self.finest.take(np.arange(1))
        for smoothing in self.smoothing / _SMOOTHING_STEP ** np.arange(_SMOOTHING_TRIES):
            stage = workers("Refining clusters")
            for fields in self.ensemble.refined(consensus, self.finest, count, smoothing, stage):
                classes = self._classes(fields).replace(smoothing=float(smoothing))
                winners = np.unique(classes.best(self.view))
                if len(winners) == count:
                    return classes
                if len(winners) > best.size:
                    best = classes.take(winners)
        return best

    def in_rows(self, classes: Classes) -> Classes:
        """With counts of the table's rows."""
        return classes.scaled(1 / self.evidence_per_row)

    def _classes(self, fields: dict[str, Any]) -> Classes:
        return Classes(**fields, starts=self.starts, smoothing=self.smoothing)
