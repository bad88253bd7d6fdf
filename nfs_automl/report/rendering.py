"""Fill the templates. Every value is escaped, so a user's text stays text."""

from __future__ import annotations

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nfs_automl.formulas.features import FeatureSet
from nfs_automl.formulas.printing import to_text
from nfs_automl.report.summary import Summary


def render(template: str, title: str, fitted: FeatureSet, summary: Summary, **more: Any) -> str:
    page = _environment().get_template(template)
    return page.render(title=title, fitted=fitted, summary=summary, **more)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("nfs_automl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=to_text,
        count=lambda n, noun: f"{n:,} {noun}{'s' * (n != 1)}",
        percent=lambda share: f"{share:.0%}" if not 0 < share < 0.005 else "<1%",
    )
    return environment
