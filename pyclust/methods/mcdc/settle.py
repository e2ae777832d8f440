"""The passes over all rows, which end a fit."""

from dataclasses import dataclass, replace

from pyclust import _core
from pyclust.base.per_batch import PerBatch
from pyclust.methods.clustering import Culling
from pyclust.methods.mcdc.classes import Classes
from pyclust.methods.mcdc.coding import LevelCoding
from pyclust.methods.mcdc.plain import Committee
from pyclust.table.batches import Batches, Labels, group_sizes

_ROUNDS_ON_ALL_ROWS = 2


@dataclass(frozen=True)
class AllRows:
    """Each method gives the clusters that win enough rows, and each batch's clusters."""

    binned: Batches
    coding: LevelCoding
    is_sampled: bool
    culling: Culling

    @property
    def _views(self) -> PerBatch[_core.CodedTable]:
        return self.binned.tables.derive(self.coding.view)

    def settle(self, classes: Classes) -> tuple[Classes, Labels]:
        refined = classes
        for _ in range(_ROUNDS_ON_ALL_ROWS if self.is_sampled and classes.size > 1 else 0):
            refined = self._views.derive(refined.memberships_of).merged(Classes.plus)
        for each in (refined, classes):  # the rounds are dropped if they empty a cluster
            clusters = self._views.derive(each.best).kept()
            if (sizes := group_sizes(clusters, each.size)).all():
                break
        if len(kept := self.culling.survivors(sizes)) == each.size:
            return each, clusters
        # The other clusters must learn the rows of one that had any.
        return replace(self, is_sampled=bool(sizes.all())).settle(each.take(kept))

    def settle_plain(
        self, committee: Committee, like: Classes
    ) -> tuple[Committee, Classes, Labels]:
        clusters = self._views.derive(
            lambda view, table: committee.best(view, table.rows), self.binned.tables
        ).kept()
        sizes = group_sizes(clusters, len(committee.modes))
        if len(kept := self.culling.survivors(sizes)) < len(sizes):
            return self.settle_plain(committee.take(kept), like)
        level_counts = self.coding.level_counts(self.binned.summarise_groups(clusters, len(sizes)))
        return committee, like.replace(counts=sizes, level_counts=level_counts), clusters
