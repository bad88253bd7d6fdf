from html.parser import HTMLParser

import pytest

from nfs_automl import NeuralFeatureSearch
from nfs_automl.formulas.features import Feature, FeatureSet


class Page(HTMLParser):
    """What a browser would make of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self._texts = [], set(), []
        self.feed(html)
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        if self.tags[-1:] != ["style"]:
            self._texts.append(data)


@pytest.fixture
def parse():
    return Page


@pytest.fixture
def report(tmp_path):
    """Write a search's report, and read it back."""

    def report(search, *arguments, **options):
        verdict = search.report(tmp_path / "report.html", *arguments, **options)
        page = Page((tmp_path / "report.html").read_text("utf-8"))
        page.verdict = verdict
        return page

    return report


@pytest.fixture(scope="session")
def holding():
    """Makes a fitted search that holds given formulas, with no search."""

    def holding(formulas, X, y, groups=None, **settings):
        search = NeuralFeatureSearch(time_budget=0, **settings).fit(X, y, groups=groups)
        features = tuple(Feature(f"f{i}", formula) for i, formula in enumerate(formulas))
        search.feature_set_ = FeatureSet(search.feature_set_.columns, features)
        return search

    return holding
