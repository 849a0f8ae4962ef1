"""Conversion of a vectorizer and a TF-IDF transform."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from nbcore.model.term_weighting import TermWeighting
from nbcore.persistence.sklearn_import.steps import Step
from nbcore.text.sklearn_tokenizer import DEFAULT_TOKEN_PATTERN, AnalyzerOptions, SklearnTokenizer

_CALLABLE_PARAMETERS = ("analyzer", "preprocessor", "tokenizer", "strip_accents")
_ANALYZER_METHODS = ("build_analyzer", "build_preprocessor", "build_tokenizer", "get_stop_words", "decode")


def convert_vectorizer(step: Step) -> SklearnTokenizer:
    """Return the tokenizer that gives the same terms as the vectorizer in `step`."""
    vectorizer = step.estimator
    if vectorizer.input != "content":
        raise step.build_error(f"input={vectorizer.input!r} reads files; set input='content' and pass their text")
    dtype = np.dtype(vectorizer.dtype)
    if dtype.itemsize < 2 and not vectorizer.binary:
        raise step.build_error(f"counts overflow in dtype={dtype.name}; use a wider dtype, or binary=True")
    if not all(isinstance(term, str) for term in vectorizer.vocabulary_):
        raise step.build_error("its vocabulary has a term that is not a string; make the analyzer return strings")
    if custom_code := _describe_custom_code(vectorizer):
        return SklearnTokenizer(custom_vectorizer=copy(vectorizer), custom_code=custom_code)
    has_words = vectorizer.analyzer == "word"
    min_size, max_size = map(int, vectorizer.ngram_range)
    if min_size < 1:
        raise step.build_error(f"ngram_range={vectorizer.ngram_range} gives empty terms; start it at 1 or more")
    options = AnalyzerOptions(
        analyzer=vectorizer.analyzer,
        lowercase=bool(vectorizer.lowercase),
        strip_accents=vectorizer.strip_accents or None,
        token_pattern=vectorizer.token_pattern if has_words else DEFAULT_TOKEN_PATTERN,
        stop_words=tuple(sorted(map(str, vectorizer.get_stop_words() or ()))) if has_words else (),
        ngram_range=(min_size, max_size),
    )
    return SklearnTokenizer(options=options)


def _describe_custom_code(vectorizer: Any) -> str:
    """Return the callable parameters and the overridden methods of `vectorizer`; empty if it has none."""
    parameters = [
        f"{name}={getattr(value, '__name__', type(value).__name__)}"
        for name in _CALLABLE_PARAMETERS
        if callable(value := getattr(vectorizer, name))
    ]
    methods = [
        f"{type(vectorizer).__name__}.{name}"
        for name in _ANALYZER_METHODS
        if getattr(getattr(vectorizer, name), "__func__", None) is not getattr(CountVectorizer, name)
    ]
    return ", ".join(parameters + methods)


def convert_weighting(step: Step, vectorizer_step: Step | None, term_order: np.ndarray) -> TermWeighting | None:
    """Return the weighting of the TF-IDF `step`, or None if it changes no count. `term_order` sorts its columns."""
    transformer = step.estimator
    if not (transformer.use_idf or transformer.sublinear_tf or transformer.norm):
        return None
    idf = np.asarray(transformer.idf_, float)[term_order] if transformer.use_idf else None
    if idf is not None and not (np.isfinite(idf) & (idf > 0)).all():
        raise step.build_error(
            "idf_ is infinite or not positive for a term; use smooth_idf=True if a term is in no training message"
        )
    is_float32 = vectorizer_step is not None and np.dtype(vectorizer_step.estimator.dtype) == np.float32
    return TermWeighting(idf, bool(transformer.sublinear_tf), transformer.norm, "float32" if is_float32 else "float64")
