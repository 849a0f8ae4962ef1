"""Naive Bayes that shows its arithmetic.

>>> from nbcore import NaiveBayes
>>> model = NaiveBayes().fit(["free prize", "lunch at noon"], ["spam", "ham"])
>>> model.explain("free prize, free lunch").prediction
'spam'
"""

from typing import TYPE_CHECKING

import lazy_loader

from nbcore.errors import InputError
from nbcore.version import __version__

if TYPE_CHECKING:
    from nbcore.diagnostics.next_steps import rank_next_steps
    from nbcore.diagnostics.slices import find_weak_slices, measure_slices
    from nbcore.estimator.naive_bayes import NaiveBayes
    from nbcore.model_selection.baselines import compare_baselines
    from nbcore.settings import Settings
    from nbcore.training.study import Study

__all__ = [
    "InputError",
    "NaiveBayes",
    "Settings",
    "Study",
    "__version__",
    "compare_baselines",
    "find_weak_slices",
    "measure_slices",
    "rank_next_steps",
]

# Imported on first access, so that each command loads only the libraries that it needs.
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "estimator.naive_bayes": ["NaiveBayes"],
        "settings": ["Settings"],
        "training.study": ["Study"],
        "diagnostics.next_steps": ["rank_next_steps"],
        "diagnostics.slices": ["find_weak_slices", "measure_slices"],
        "model_selection.baselines": ["compare_baselines"],
    },
)
