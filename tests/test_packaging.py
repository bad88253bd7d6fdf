import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each layer may import those after it.
LAYERS = ["cli", "integrations", "estimators", "report", "search", "files", "formulas", "table"]


def sources():
    """Each source file, by its path inside the installed package."""
    core = {path.relative_to(ROOT / "nfs_automl"): path for path in ROOT.glob("nfs_automl/**/*.py")}
    return {**core, **{path.relative_to(ROOT): path for path in ROOT.glob("integrations/**/*.py")}}


def test_the_wheel_holds_every_module_and_template(tmp_path):
    for folder in ("nfs_automl", "integrations"):
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        modules = {name for name in wheel.namelist() if name.endswith(".py")}
        templates = {Path(name).name for name in wheel.namelist() if "/report/templates/" in name}
    assert templates == {path.name for path in (ROOT / "nfs_automl/report/templates").iterdir()}
    assert modules == {f"nfs_automl/{path.as_posix()}" for path in sources()}


def test_imports_point_one_way():
    upward = [
        (str(inside), imported)
        for inside, path in sources().items()
        for imported in re.findall(r"(?:from|import) nfs_automl\.(\w+)", path.read_text("utf-8"))
        if inside.parts[0] in LAYERS and imported in LAYERS[: LAYERS.index(inside.parts[0])]
    ]
    assert not upward
