"""The Mantel-Haenszel z of every trait, alone and together with another: the inner loop of the search."""

import numpy as np

from misstep.stats import Flags, Floats, Indices


class Scores:
    """As `Strata.scores`, with the work that many calls would repeat done once."""

    def __init__(self, group: Indices, failed: Flags, traits: Flags) -> None:
        """`group` numbers each row's group, and must be sorted."""
        self._group, self._traits = group, traits
        self._sizes = np.bincount(group)
        share = np.bincount(group, weights=failed) / np.maximum(self._sizes, 1)
        self._spread = share * (1 - share) / np.maximum(self._sizes - 1, 1)
        self._surprise = (failed - share[group]).astype(np.float32)
        self._as_numbers = traits.astype(np.float32)

    def alone(self) -> Floats:
        scores: Floats = self._among(np.ones((1, len(self._group)), dtype=bool))[0]
        return scores

    def together_with(self, columns: list[int]) -> Floats:
        """A row for each of these columns."""
        return self._among(self._traits[:, columns].T)

    def _among(self, chosen: Flags) -> Floats:
        excess = (chosen * self._surprise) @ self._as_numbers
        variance = np.array([self._variance(np.flatnonzero(rows)) for rows in chosen]).reshape(excess.shape)
        return np.where(variance > 0, excess / np.sqrt(np.maximum(variance, 1e-12)), 0.0)

    def _variance(self, rows: Indices) -> Floats:
        groups, starts, counts = np.unique(self._group[rows], return_index=True, return_counts=True)
        hits = np.empty((len(groups), self._traits.shape[1]), dtype=np.float32)
        # Groups with equally many rows are summed as one block of bytes, which is far quicker than `reduceat`.
        for count in set(counts.tolist()):
            alike = np.flatnonzero(counts == count)
            block = self._traits.view(np.uint8)[rows[starts[alike, None] + np.arange(count)]]
            hits[alike] = block.sum(axis=1, dtype=np.min_scalar_type(count))
        hits *= self._sizes[groups, None].astype(np.float32) - hits
        return np.asarray(self._spread[groups].astype(np.float32) @ hits, dtype=float)
