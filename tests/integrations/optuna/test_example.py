import runpy
from pathlib import Path


def test_the_example_finds_features_and_predicts_well():
    made = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "04_optuna.py"))
    assert not made["search"].features_.empty
    assert made["search"].score(made["X_test"], made["y_test"]) > 0.9
