"""The error of an unfitted estimator. It imports scikit-learn, so import this module only to raise it."""

import sklearn.exceptions

from nbcore.errors import InputError


class NotFittedError(InputError, sklearn.exceptions.NotFittedError):
    """Both an `InputError` and scikit-learn's `NotFittedError`, which is also an `AttributeError`."""
