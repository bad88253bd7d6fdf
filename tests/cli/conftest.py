import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import nfs_automl
from nfs_automl.cli import app


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NFS_DEBUG", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(nfs_automl.__file__).parents[1]))


@pytest.fixture
def nfs():
    """Run a command in this process."""
    return lambda line, *more: CliRunner().invoke(app, [*line.split(), *more])


@pytest.fixture
def start():
    """Start a command in a process of its own, after some Python that prepares it."""
    started = []

    def start(preparation, line):
        script = f"{preparation}\nfrom nfs_automl.cli import app\napp()"
        command = [sys.executable, "-u", "-c", script, *line.split()]
        started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def people():
    rng, rows = np.random.default_rng(0), 400
    frame = pd.DataFrame(
        {
            "weight": rng.uniform(50, 120, rows).round(1),
            "height": rng.uniform(1.5, 2, rows).round(2),
            "zip": rng.choice(["007", "07", "7"], rows),
            "clinic": rng.choice(list("abcdefgh"), rows),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
        }
    )
    return frame.assign(risk=frame.weight / frame.height**2)


@pytest.fixture
def few(people):
    """few.csv: too short to search, so that `fit` is quick."""
    people[:30].to_csv("few.csv", index=False)
    return people[:30]
