"""Operators on multi-value cells."""

from __future__ import annotations

import numpy as np

from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.values import Kind, Tokens, hash_texts


def _size(tokens: Tokens) -> np.ndarray:
    return tokens.counts @ np.ones(len(tokens.names))


def _occurrences(tokens: Tokens, token: str) -> np.ndarray:
    return tokens.counts @ (tokens.names == token).astype(float)


def token_totals(tokens: Tokens) -> np.ndarray:
    """How often each of `tokens.names` occurs."""
    return tokens.counts.T @ np.ones(tokens.counts.shape[0])


def _token_counts(tokens: Tokens) -> Tally:
    return Tally.of_levels(hash_texts(tokens.names), [token_totals(tokens)])


def _token_count(counts: Tally, tokens: Tokens) -> np.ndarray:
    """How common the cell's tokens were in training, on average."""
    return tokens.counts @ counts.lookup(hash_texts(tokens.names))[0] / _size(tokens)


_CELLS = (Kind.TOKENS,)

SIZE = Operator("size", _size, _CELLS)
OCCURRENCES = Operator("occurrences", _occurrences, _CELLS, constants=(str,))
TOKEN_COUNT = Operator("token_count", _token_count, _CELLS, summarise=_token_counts)
