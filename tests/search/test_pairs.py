import numpy as np
import pandas as pd

from nfs_automl.formulas.printing import to_text
from nfs_automl.search.pairs import distances, pairs


def test_only_columns_on_one_scale_are_subtracted(make_bench):
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 3)), columns=["x1", "x2", "price"])
    made = pairs(make_bench(frame.assign(price=frame.price * 100)))
    gaps = {to_text(pair) for pair in made if pair.name in ("subtract", "distance")}
    assert gaps == {"x1 - x2", "abs(x1 - x2)"}


def test_related_columns_are_paired_however_weak(make_bench):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (500, 15))).add_prefix("x")
    frame["x14"] = 5 * frame.x13 + frame.x14 / 10
    texts = {to_text(pair) for pair in pairs(make_bench(frame))}
    assert "x13 / x14" in texts
    assert "x12 / x14" not in texts


def test_distances_are_operands_only_where_twins_stand_out(make_bench):
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 8))).add_prefix("x")
    assert not distances(make_bench(frame))
    made = distances(make_bench(frame * [1, 1, 3, 9, 27, 81, 243, 729]))
    assert [*map(to_text, made)] == ["abs(x0 - x1)"]
