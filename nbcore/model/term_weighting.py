"""TF-IDF: the weights that take the role of a message's term counts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True, eq=False)
class TermWeighting:
    """The transform of scikit-learn's `TfidfTransformer`. `idf` has shape (terms,), or is None without `use_idf`."""

    idf: np.ndarray | None
    sublinear_tf: bool
    norm: Literal["l1", "l2"] | None
    # scikit-learn rounds each intermediate result to this type, which changes a posterior by up to 1e-7 in float32.
    dtype: Literal["float32", "float64"] = "float64"

    def compute_weights(self, term_ids: np.ndarray, counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the weight of each entry of a count matrix. Each argument has shape (entries,).

        >>> TermWeighting(None, False, "l2").compute_weights(np.array([0, 1]), np.array([3, 4]), np.array([0, 0]))
        array([0.6, 0.8])
        """
        weights = counts.astype(self.dtype)
        if self.sublinear_tf:
            weights = np.log(weights) + 1
        if self.idf is not None:
            weights *= self.idf[term_ids].astype(self.dtype)
        if self.norm == "l1":
            weights /= np.bincount(rows, weights)[rows]
        elif self.norm == "l2":
            weights /= np.sqrt(np.bincount(rows, weights * weights))[rows]
        return weights.astype(float, copy=False)
