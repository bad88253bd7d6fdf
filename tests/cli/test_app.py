import subprocess
import sys

import pytest


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "nfs_automl", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--time-budget" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "sklearn", "torch"}


@pytest.mark.parametrize("command", ["fit", "transform", "tune", "predict"])
def test_every_command_offers_the_remedies_that_errors_name(nfs, command):
    offered = set(nfs(f"{command} --help").output.split())
    assert {
        "--encoding",
        "--decimal",
        "--date-order",
        "--missing",
        "--skip-row",
        "--unit",
    } <= offered


def test_a_fault_of_our_own_is_one_line_unless_debugging(nfs, few, monkeypatch):
    monkeypatch.setattr("nfs_automl.cli.training.read_whole", lambda *_, **__: 1 / 0)
    result = nfs("fit few.csv --target risk --out f.json")
    assert result.exit_code == 1
    assert "Error: Unexpected ZeroDivisionError" in result.output
    monkeypatch.setenv("NFS_DEBUG", "1")
    assert isinstance(nfs("fit few.csv --target risk --out f.json").exception, ZeroDivisionError)
