import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

RUN = "lifelong toy --out out --no-search --jobs 1"
FILE = "--target late --batches 3 --out out --no-search --jobs 1"


@pytest.fixture
def toy():
    """A challenge folder of four batches, and their labels."""
    rng, labels = np.random.default_rng(0), []
    Path("toy").mkdir()
    Path("toy/toy_feat.type").write_text("Categorical\nNumerical\nMulti-value\nTime\n")
    Path("toy/toy_public.info").write_text("time_budget = 900\n")
    for number, part in enumerate(["train1", "test1", "test2", "test3"]):
        keys, x = rng.integers(9, size=150), rng.normal(size=150)
        lines = (
            f"{k} {v} {k},{i % 3} {150 * number + i}\n" for i, (k, v) in enumerate(zip(keys, x))
        )
        Path(f"toy/toy_{part}.data").write_text("".join(lines))
        labels.append(x + keys % 2 > 0.5)
        np.savetxt(f"toy/toy_{part}.solution", labels[-1], "%d")
    return labels


@pytest.fixture
def trips(people):
    table = people.assign(late=np.where(people.risk > 27, "yes", "no")).drop(columns="risk")
    table.to_csv("trips.csv", index=False)
    table.to_parquet("trips.parquet")
    return table.set_axis(table.index + 2)


def predictions(name="toy", count=3, out="out"):
    return [np.loadtxt(f"{out}/{name}_test{k}.predict") for k in range(1, count + 1)]


@pytest.mark.parametrize("model", ["lightgbm", "xgboost"])
def test_a_challenge_folder(nfs, toy, model):
    result = nfs(f"{RUN} --model {model}")
    scores = [2 * roc_auc_score(y, guess) - 1 for y, guess in zip(toy[1:], predictions())]
    assert min(scores) > 0.8
    assert pd.read_csv("out/scores.csv").score[1:].tolist() == pytest.approx(scores)
    assert all(f"150   {score:.3f}" in result.output for score in scores)
    assert f"{np.mean(scores):.3f}, in " in result.output
    assert "of 900 seconds" in result.output
    assert Path("out/scores.png").read_bytes().startswith(b"\x89PNG")
    assert len(list(Path("out").iterdir())) == 5


def test_a_batch_s_solution_has_no_effect_on_its_predictions(nfs, toy):
    nfs(RUN)
    before = predictions()
    np.savetxt("toy/toy_test2.solution", ~toy[2], "%d")
    nfs(RUN)
    same = [np.array_equal(*pair) for pair in zip(before, predictions())]
    assert same == [True, True, False]


def test_with_no_time_every_batch_is_still_predicted(nfs, toy):
    result = nfs(f"{RUN} --time-budget 0")
    assert [len(guess) for guess in predictions()] == [150] * 3
    assert "no refit" in result.output
    assert "no time to draw" in result.output


def test_a_killed_run_resumes_at_the_next_batch(nfs, start, toy):
    kill_at_batch_2 = (
        "import os\n"
        "from nfs_automl.integrations.lifelong.challenge import ChallengeFolder as C\n"
        "rows = C.rows\n"
        "C.rows = lambda self, batch: os.kill(os.getpid(), 9) if batch == 2 else rows(self, batch)"
    )
    assert start(kill_at_batch_2, RUN).wait() == -signal.SIGKILL
    written = Path("out/toy_test1.predict").stat().st_mtime_ns
    assert "unfinished run on other data or with other options" in nfs(f"{RUN} --seed 1").output
    assert "Resuming at batch 2" in nfs(RUN).output
    assert Path("out/toy_test1.predict").stat().st_mtime_ns == written
    nfs(RUN.replace("out out", "out whole"))
    np.testing.assert_array_equal(predictions(), predictions(out="whole"))
    scores = (pd.read_csv(f"{out}/scores.csv").drop(columns="seconds") for out in ("out", "whole"))
    pd.testing.assert_frame_equal(*scores)


def test_a_malformed_batch_is_named_and_can_be_mended(nfs, toy):
    path = Path("toy/toy_test2.data")
    good = path.read_text()
    path.write_text(good + "1 2\n")
    result = nfs(RUN)
    assert result.exit_code == 1
    assert "toy_test2.data, line 151: there are 2 values" in result.output
    path.write_text(good)
    assert "Resuming at batch 2" in nfs(RUN).output


@pytest.mark.parametrize("name", ["trips.csv", "trips.parquet"])
def test_a_file_is_cut_into_batches(nfs, trips, name):
    assert nfs(f"lifelong {name} {FILE}").exit_code == 0
    assert roc_auc_score(trips.late[134:] == "yes", np.concatenate(predictions("trips", 2))) > 0.9


def test_a_file_is_sorted_by_time_and_its_rows_can_be_found(nfs, trips):
    nfs(f"lifelong trips.csv {FILE} --time SEEN")
    rows = np.concatenate([np.loadtxt(f"out/trips_test{k}.rows", int) for k in (1, 2)])
    assert trips.seen[rows].is_monotonic_increasing
    assert roc_auc_score(trips.late[rows] == "yes", np.concatenate(predictions("trips", 2))) > 0.9


def test_a_shorter_run_leaves_no_predictions_of_an_earlier_one(nfs, trips):
    nfs(f"lifelong trips.csv {FILE} --time seen --batches 4")
    nfs(f"lifelong trips.csv {FILE}")
    assert {p.name for p in Path("out").glob("trips*")} == {
        f"trips_test{k}.predict" for k in (1, 2)
    }


def test_an_input_named_like_the_results_is_not_overwritten(nfs, trips):
    path = Path("trips.csv").rename("scores.csv")
    before = path.read_bytes()
    assert "is an input" in nfs("lifelong scores.csv --target late --out . --no-search").output
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trips.csv --out out", "name the column to predict with --target"),
        ("nowhere --out out", "nowhere does not exist"),
        ("toy --out out --target y", "Leave out '--target'"),
        ("toy --out trips.csv", "Cannot write into trips.csv"),
        (". --out out", "Name one of 'toy'"),
        ("trips.csv --out out --target late --batches 999", "400 row(s) cannot make 999"),
    ],
)
def test_refusals(nfs, toy, trips, line, message):
    result = nfs(f"lifelong {line}")
    assert (result.exit_code, Path("out").exists()) == (1, False)
    assert message in result.output
