import subprocess
import sys
from importlib.util import find_spec, module_from_spec

import pytest
from autosklearn.regression import AutoSklearnRegressor

from nfs_automl import InputError
from nfs_automl.integrations.autosklearn import register
from nfs_automl.integrations.autosklearn.memory import strategy_within

RUN_WITHOUT_TORCH = """
import sys
import numpy as np
from autosklearn.regression import AutoSklearnRegressor
from nfs_automl.integrations.autosklearn import formulas, register

sys.path.insert(0, sys.argv[1])
register()
X = np.random.default_rng(0).normal(size=(600, 3))
automl = AutoSklearnRegressor(
    time_left_for_this_task=900,
    include={"feature_preprocessor": ["NeuralFeatureSearch"], "regressor": ["decision_tree"]},
    initial_configurations_via_metalearning=0,
    smac_scenario_args={"runcount_limit": 1},
).fit(X, X[:, 0] * X[:, 1])
assert [run.status.name for run in automl.automl_.runhistory_.data.values()] == ["SUCCESS"]
assert len(formulas(automl))
"""


@pytest.fixture
def gpu_build(tmp_path):
    """A folder with a package that describes itself as CUDA's torch does, and cannot be loaded."""
    package = tmp_path / "torch"
    package.mkdir()
    (package / "__init__.py").write_text("raise MemoryError")
    (package / "version.py").write_text("cuda: Optional[str] = '12.6'\nhip: Optional[str] = None\n")
    return tmp_path


def test_trials_search_without_a_gpu_build_after_one_warning(gpu_build):
    command = [sys.executable, "-c", RUN_WITHOUT_TORCH, gpu_build]
    run = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("This torch is a GPU build") == 1


@pytest.fixture
def import_gpu_build(gpu_build, monkeypatch):
    """Puts that package in the place of torch, and returns a function that marks it imported."""
    monkeypatch.syspath_prepend(gpu_build)
    monkeypatch.setitem(sys.modules, "torch", None)  # so that its present state is restored
    del sys.modules["torch"]
    return lambda: sys.modules.update(torch=module_from_spec(find_spec("torch")))


def test_an_imported_gpu_build_is_refused_unless_the_limit_allows_it(import_gpu_build):
    import_gpu_build()
    with pytest.raises(InputError, match=r"already imported.*memory_limit=8192"):
        register()
    assert strategy_within(8192) == strategy_within(None) == "neural"


def test_a_gpu_build_imported_after_register_is_refused_before_any_trial(import_gpu_build, loans):
    with pytest.warns(UserWarning, match="GPU build"):
        register()
    import_gpu_build()
    with pytest.raises(InputError, match="already imported"):
        AutoSklearnRegressor(time_left_for_this_task=30).fit(*loans)
