"""Every step that a spec can name."""

from typing import Annotated

from pydantic import Field

from pyclust.prepare.formulas import Filter, Formula
from pyclust.prepare.impute import Impute
from pyclust.prepare.levels import Ordinal, Pool, TargetEncode
from pyclust.prepare.power import BoxCox, Log, YeoJohnson
from pyclust.prepare.ranges import Bin, Clip, FlagOutliers
from pyclust.prepare.reduce import DropCorrelated, Pca
from pyclust.prepare.scale import Scale

AnyStep = Annotated[
    Filter
    | Impute
    | Formula
    | Log
    | BoxCox
    | YeoJohnson
    | Clip
    | FlagOutliers
    | Scale
    | Ordinal
    | Bin
    | Pool
    | TargetEncode
    | Pca
    | DropCorrelated,
    Field(discriminator="step"),
]
