"""The variant of a model that a demo page carries, and its version at each alpha step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbcore.data.example import Example
from nbcore.data.feature_kinds import FeatureKinds, get_presence_columns
from nbcore.errors import InputError
from nbcore.export.content import ReportContent
from nbcore.export.disclosure import mark_private_terms
from nbcore.export.numeric_disclosure import round_bin_edges, select_private_moments, withhold_private_moments
from nbcore.metrics.classification import ClassificationMetrics
from nbcore.model.classifier import Model
from nbcore.model.discrete import DiscreteLikelihood
from nbcore.model.encoding import EncodedFeatures
from nbcore.model.term_counts import TermCounts
from nbcore.model.transforms import QuantileBins
from nbcore.settings import ALPHA_STEPS
from nbcore.text.term_lists import TermLists
from nbcore.text.tokenizer import LINE_SEPARATOR
from nbcore.text.vocabulary import Vocabulary
from nbcore.training.cache import Cache
from nbcore.training.calibration import get_calibrated_run
from nbcore.training.project import Project
from nbcore.training.review import add_review_rule
from nbcore.training.rows import get_raw_column_values
from nbcore.training.run import Run, TrainTestData

# For a model whose calibration or review rule is fitted again at each step: 0, 0.001, 0.003, 0.01 and so on.
_REFITTED_ALPHA_STEPS = (0, *ALPHA_STEPS[1::3])
# With more training rows, finding the private terms is too slow to repeat on every page run.
_MAX_PRECHECKED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class DemoVariant:
    """The model of a demo page: that of `content`, without stemming and without what it may not disclose."""

    content: ReportContent
    model: Model
    # None for a model file without test rows.
    training: TrainTestData | None
    # The number of vocabulary terms and category values that `model` lacks because they are private.
    removed_term_count: int = 0
    removed_value_count: int = 0
    # The number of private (class, column) moments that `model` lacks, and whether its bin edges are rounded.
    withheld_moment_count: int = 0
    has_rounded_bins: bool = False

    @property
    def omits_stemming(self) -> bool:
        return bool(self.content.source_model.text_likelihood and self.content.source_model.tokenizer.stem)

    @property
    def is_source_model(self) -> bool:
        """Whether `model` gives the same scores as `content.source_model`."""
        removed_count = self.removed_term_count + self.removed_value_count + self.withheld_moment_count
        return not (self.omits_stemming or removed_count or self.has_rounded_bins)

    @property
    def has_training_rows(self) -> bool:
        return self.training is not None and self.training.has_training_rows

    @cached_property
    def run(self) -> Run | None:
        return Run(self.training, self.model) if self.training else None

    @property
    def evaluation(self) -> ClassificationMetrics | None:
        """The test metrics of `model`, or None without test rows."""
        return self.run.evaluation if self.run and self.run.has_test_rows else None

    @property
    def alphas(self) -> list[float]:
        """The values of the alpha slider, in ascending order. They include the model's own."""
        model = self.model
        if not model.has_discrete_features:
            return [model.settings.alpha]
        is_refitted = self.has_training_rows and bool(model.calibration or model.review_rule)
        return sorted({*(_REFITTED_ALPHA_STEPS if is_refitted else ALPHA_STEPS), model.settings.alpha})

    def iter_alpha_models(self) -> Iterator[Model]:
        """Yield the model at each of `alphas`. Without training rows, the review rule holds at its own alpha only."""
        cache = Cache()
        for alpha in self.alphas:
            settings = self.model.settings.with_changes(alpha=alpha)
            if alpha == self.model.settings.alpha:
                yield self.model
            elif self.training and self.has_training_rows:
                yield _refit_model(cache, self.training, replace(self.model, settings=settings))
            else:
                yield self.model.with_settings(settings.with_changes(max_error=None))


def check_demo_support(content: ReportContent) -> None:
    """Raise InputError if no page could score like the model of `content`, or if a small model is wholly private."""
    _check_reproducible_scores(content)
    if content.source_model.counts.class_counts.sum() <= _MAX_PRECHECKED_ROWS:
        _check_public_evidence(content.model)


def _check_reproducible_scores(content: ReportContent) -> None:
    model = content.source_model
    if model.text_likelihood and model.counts.origin:
        raise InputError(
            "A demo page cannot reproduce scikit-learn's analyzer and term weights exactly, so it cannot hold an "
            "imported text model; make the page from the labelled file instead."
        )
    if model.text_likelihood and model.tokenizer.stem and not content.can_retrain:
        raise InputError(
            f"A demo page cannot reproduce stemming (stem={model.tokenizer.stem!r}), and a model file has no rows to "
            "train without it; make the page from the labelled file or from saved work."
        )


def _check_public_evidence(model: Model) -> None:
    likelihoods = [*filter(None, [model.text_likelihood]), *model.category_likelihoods.values()]
    if not (model.counts.number_columns or any(_compute_public_mask(item).any() for item in likelihoods)):
        raise InputError(
            "Every word and value of this model is rare, so a demo page would hold none; "
            "name rare words and values too (--all-terms)."
        )


def build_demo_variant(content: ReportContent) -> DemoVariant:
    """Return the variant of `content.source_model` for a demo page. Raise InputError as `check_demo_support` does."""
    _check_reproducible_scores(content)
    _check_public_evidence(content.model)
    model, run = content.model, content.run
    if model.text_likelihood and model.tokenizer.stem and content.project:
        run = _train_without_stemming(content.project)
        model = run.model if content.includes_all_terms else mark_private_terms(run.model, run)
    variant = DemoVariant(content, model, run.training if run else None)
    if content.includes_all_terms:
        return variant
    variant = _remove_private_terms(variant)
    if content.masks_numbers:
        variant = _round_bins(_withhold_moments(variant))
    if variant.training and variant.has_training_rows and not variant.is_source_model:
        variant = replace(variant, model=_refit_model(Cache(), variant.training, variant.model))
    return variant


def _train_without_stemming(project: Project) -> Run:
    """Train `project` on whole words. A banned stem bans every word that has it."""
    stemmed_model = project.model
    study = project.study.fork()
    settings = project.settings.with_changes(stem=None)
    if banned_stems := set(stemmed_model.settings.banned):
        term_counts = study.get_train_test_data(settings, project.edits).counts.term_counts
        assert term_counts is not None
        terms = term_counts.vocabulary.terms.to_pylist()
        stems = stemmed_model.tokenizer.normalize_words(LINE_SEPARATOR.join(terms)).split(LINE_SEPARATOR)
        banned_words = [term for term, stem in zip(terms, stems, strict=True) if stem in banned_stems]
        settings = settings.with_changes(banned=(*settings.banned, *banned_words))
    return study.run(settings, project.edits)


def _refit_model(cache: Cache, training: TrainTestData, model: Model) -> Model:
    """Return `model` with the calibration and the review rule that its settings ask for, fitted on `training`."""
    run = Run(training, replace(model, calibration=None, review_rule=None))
    return add_review_rule(cache, get_calibrated_run(cache, run) if model.settings.calibrate else run).model


def _compute_public_mask(likelihood: DiscreteLikelihood) -> np.ndarray:
    private_mask = likelihood.term_counts.private_mask
    return likelihood.vocabulary_mask if private_mask is None else likelihood.vocabulary_mask & ~private_mask


class _TermFilter:
    """Restricts counts and rows that share the vocabulary of `likelihood` to its public terms."""

    def __init__(self, likelihood: DiscreteLikelihood) -> None:
        self._mask = mask = _compute_public_mask(likelihood)
        source = likelihood.term_counts
        self.term_counts = TermCounts(Vocabulary(source.vocabulary.terms.filter(mask)), source.counts[:, mask])
        self.removed_count = likelihood.vocabulary_size - len(self.term_counts.vocabulary)

    def filter_rows(self, term_lists: TermLists) -> TermLists:
        return replace(term_lists.filter_terms(self._mask), vocabulary=self.term_counts.vocabulary)


def _remove_private_terms(variant: DemoVariant) -> DemoVariant:
    """Return `variant` as if its private terms, and those that it does not score, had been in no row."""
    model, training = variant.model, variant.training
    text_filter = model.text_likelihood and _TermFilter(model.text_likelihood)
    value_filters = {
        column: _TermFilter(likelihood)
        for column, likelihood in model.category_likelihoods.items()
        if column not in model.counts.transforms
    }
    kinds = model.kinds
    if text_filter and model.has_fixed_vocabulary:
        kinds = FeatureKinds(kinds, text_filter.term_counts.vocabulary.ids, get_presence_columns(kinds))
    counts = replace(
        model.counts,
        kinds=kinds,
        term_counts=text_filter.term_counts if text_filter else None,
        category_counts=model.counts.category_counts | {name: item.term_counts for name, item in value_filters.items()},
    )
    model = replace(model, counts=counts, settings=model.settings.with_changes(banned=()))

    def filter_features(encoded: EncodedFeatures) -> EncodedFeatures:
        categories = {name: item.filter_rows(encoded.categories[name]) for name, item in value_filters.items()}
        term_lists = text_filter.filter_rows(encoded.term_lists) if text_filter and encoded.term_lists else None
        return replace(encoded, kinds=kinds, term_lists=term_lists, categories=encoded.categories | categories)

    removed_term_count = text_filter.removed_count if text_filter else 0
    removed_value_count = sum(item.removed_count for item in value_filters.values())
    if training:
        encoded, test_encoded = filter_features(training.encoded), filter_features(training.test_encoded)
        training = replace(training, counts=counts, encoded=encoded, test_encoded=test_encoded)
    return DemoVariant(variant.content, model, training, removed_term_count, removed_value_count)


def _withhold_moments(variant: DemoVariant) -> DemoVariant:
    """Return `variant` as if the training values behind its private moments had been missing."""
    is_private = select_private_moments(variant.model)
    if not is_private.any():
        return variant
    model, training = withhold_private_moments(variant.model), variant.training
    if training:
        is_withheld = is_private[training.labels].T & training.edited_split.is_train
        encoded = replace(training.encoded, numbers=np.where(is_withheld, np.nan, training.encoded.numbers))
        training = replace(training, counts=model.counts, encoded=encoded)
    return replace(variant, model=model, training=training, withheld_moment_count=int(is_private.sum()))


def _round_bins(variant: DemoVariant) -> DemoVariant:
    """Return `variant` with rounded bin edges. The training rows keep their bins; the test rows are binned again."""
    model, training = round_bin_edges(variant.model, Example()), variant.training
    transforms = model.counts.transforms
    if transforms == variant.model.counts.transforms:
        return variant
    if training:
        categories, test_categories = dict(training.encoded.categories), dict(training.test_encoded.categories)
        for column, bins in transforms.items():
            if isinstance(bins, QuantileBins):
                categories[column] = TermLists(bins.vocabulary, categories[column].rows)
                test_categories[column] = bins.transform(get_raw_column_values(training, column, training.test_rows))
        training = replace(
            training,
            counts=model.counts,
            encoded=replace(training.encoded, categories=categories, transforms=transforms),
            test_encoded=replace(training.test_encoded, categories=test_categories, transforms=transforms),
        )
    return replace(variant, model=model, training=training, has_rounded_bins=True)
