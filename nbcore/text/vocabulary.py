"""Mapping between distinct terms and integer ids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct terms; a term's id is its index."""

    terms: pa.Array

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, term_id: int) -> str:
        return self.terms[term_id].as_py()

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each term."""
        return {term: term_id for term_id, term in enumerate(self.terms.to_pylist())}

    def lookup_ids(self, other: Vocabulary) -> np.ndarray:
        """Return the id in this vocabulary of each term of `other`, or -1 if it is absent."""
        if other is self:
            return np.arange(len(self))
        if len(self) <= len(other):
            return pc.index_in(other.terms, value_set=self.terms).fill_null(-1).to_numpy()
        # Building the hash table costs more than probing it, so build it from the smaller vocabulary.
        inverse_ids = other.lookup_ids(self)
        shared_ids = np.flatnonzero(inverse_ids >= 0)
        ids = np.full(len(other), -1, np.int32)
        ids[inverse_ids[shared_ids]] = shared_ids
        return ids

    def find_pair_ids(self, words: tuple[str, ...]) -> np.ndarray:
        """Return the ids of the terms that contain one of `words` between spaces or at either end."""
        term_words = pc.split_pattern(self.terms, " ")
        is_match = pc.is_in(pc.list_flatten(term_words), pa.array(words, self.terms.type))
        return np.unique(pc.list_parent_indices(term_words).filter(is_match).to_numpy())

    def rank_ids(self, ids: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Sort `ids` by descending `values`. Ties are alphabetical, because id order would disclose the rows' text."""
        table = pa.table({"value": values, "term": self.terms.take(ids)})
        return ids[pc.sort_indices(table, [("value", "descending"), ("term", "ascending")]).to_numpy()]

    def merge_terms(self, other: Vocabulary) -> tuple[Vocabulary, np.ndarray]:
        """Return this vocabulary with the new terms of `other` appended, and the merged id of each term of `other`."""
        if other is self:
            return self, np.arange(len(self))
        ids = self.lookup_ids(other).copy()
        new_indices = np.flatnonzero(ids < 0)
        ids[new_indices] = len(self) + np.arange(len(new_indices))
        return Vocabulary(pa.concat_arrays([self.terms, other.terms.take(new_indices)])), ids
