"""Open a study that may be new, left by a killed process, or in use by others."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import optuna
from optuna.storages import JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import FrozenTrial, TrialState

from nfs_automl.errors import InputError

_STALE_LOCK_SECONDS = 5  # a process killed as it writes leaves the journal locked
_ATTEMPTS, _PAUSE_SECONDS = 5, 0.2
_verbosity_lock = threading.Lock()


def open_study(
    storage: Any, name: str, sampler: optuna.samplers.BaseSampler, problem: str
) -> optuna.Study:
    """Create or join a study. `problem` is a digest of all that its scores depend on."""
    with _unannounced() if storage is None else nullcontext():
        study = optuna.create_study(
            storage=_opened(storage),
            study_name=name,
            sampler=sampler,
            pruner=optuna.pruners.MedianPruner(),
            direction="maximize",
            load_if_exists=True,
        )
    if "problem" not in study.user_attrs and not study.get_trials(deepcopy=False):
        study.set_user_attr("problem", problem)
    if study.user_attrs.get("problem") != problem:
        raise InputError(
            f"The study {name!r} in {storage} was run with other data, folds, scoring or settings, "
            "so its scores do not compare. Use another storage or study_name; if cv shuffles, "
            "give it a random_state. On a large table, a time_budget thins the folds."
        )
    return study


@contextmanager
def _unannounced() -> Iterator[None]:
    """Optuna logs each new study, which is no news if it cannot be resumed."""
    with _verbosity_lock:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        try:
            yield
        finally:
            optuna.logging.set_verbosity(verbosity)


def best_trial(study: optuna.Study) -> FrozenTrial | None:
    return study.best_trial if study.get_trials(False, [TrialState.COMPLETE]) else None


def count_finished(study: optuna.Study) -> int:
    """The trials that were scored or pruned. One whose process was killed is neither."""
    return len(study.get_trials(False, [TrialState.COMPLETE, TrialState.PRUNED]))


def _opened(storage: Any) -> Any:
    if not isinstance(storage, (str, os.PathLike)):
        return storage
    if "://" in str(storage):
        return _database(str(storage))
    path = Path(storage).resolve()
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot keep a study in {storage}. Name a file in a folder that exists.")
    if path.exists():
        with path.open("rb") as journal:
            if not b'{"op_code":'.startswith(journal.read(11)):
                raise InputError(
                    f"{storage} is not an Optuna journal, and is left alone. Name a new file or, "
                    f"if it is an SQLite database, sqlite:///{storage}."
                )
    lock = JournalFileOpenLock(str(path), grace_period=_STALE_LOCK_SECONDS)
    return JournalStorage(JournalFileBackend(str(path), lock))


def _database(url: str) -> RDBStorage:
    """Processes that start together race to create the tables, and the losers must try again."""
    from sqlalchemy.exc import DBAPIError

    for _ in range(_ATTEMPTS - 1):
        try:
            return RDBStorage(url)
        except DBAPIError:
            time.sleep(_PAUSE_SECONDS)
    return RDBStorage(url)
