import subprocess
import sys

WITHOUT_EXTRAS = """
import sys
sys.modules.update(optuna=None, xgboost=None)
from lightgbm import LGBMRegressor
from nfs_automl.integrations.boosting.boosters import library_named
from nfs_automl.integrations.optuna import NFSSearchCV
search = NFSSearchCV(LGBMRegressor())
for use in (lambda: search.fit([[1], [2]], [1, 2]), lambda: library_named("xgboost")):
    try:
        use()
    except ImportError as error:
        print(error)
"""


def test_a_missing_extra_fails_when_used_and_gives_the_install_command():
    done = subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        f"This needs {name}, which is not installed. Run: pip install 'nfs-automl[{name}]'"
        for name in ("optuna", "xgboost")
    ], done.stderr
