"""Filling the templates of any page. A page extends `base.html` and uses `macros.html`."""

import re
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pyclust.base.version import __version__
from pyclust.base.wording import clipped, counted, listed
from pyclust.report.formats import colour_of, ink_on, number, percent
from pyclust.report.grid import outline
from pyclust.report.phrases import cell_text


def render(template: str, **values: Any) -> str:
    """Every value is escaped, so users' text stays text."""
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pyclust.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    environment.filters.update(
        breakable=_breakable,
        cell_text=cell_text,
        clipped=clipped,
        colour=colour_of,
        counted=counted,
        ink_on=ink_on,
        listed=listed,
        missing=pd.isna,
        number=number,
        outline=outline,
        percent=percent,
        whole="{:,.0f}".format,
    )
    return environment


def _breakable(name: str) -> Markup:
    """A line may break between the words of MonthlyCharges or monthly_charges."""
    return Markup("<wbr>").join(re.split(r"(?<=_)|(?<=[a-z])(?=[A-Z])", name))
