"""Content shared by slides, reports and workbooks, with row redaction."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import PurePath

import numpy as np

from nbcore.data.briefing import BriefingEdits
from nbcore.data.diagnostics.base import Diagnostic, apply_column_names, redact_cell_values
from nbcore.data.example import Example
from nbcore.diagnostics.column_ranking import rank_feature_columns
from nbcore.diagnostics.data_quality import check_data_quality
from nbcore.export.disclosure import MIN_PUBLIC_ROW_COUNT, mark_private_terms
from nbcore.export.numeric_disclosure import round_bin_edges, select_private_moments, withhold_private_moments
from nbcore.export.synthetic_example import WorkedExample, create_synthetic_example
from nbcore.formatting.numbers import format_exact_percent
from nbcore.formatting.strings import (
    format_count,
    format_list,
    get_row_noun,
    isolate_bidi_text,
    truncate_name,
)
from nbcore.inspection.explanation import Explanation, explain_example
from nbcore.model.classifier import Model
from nbcore.presentation.deck_naming import format_default_title, infer_class_noun, infer_row_noun
from nbcore.setting_specs import Stage
from nbcore.settings import SETTING_SPECS, get_setting_names
from nbcore.training.cache import Cache, cached_query
from nbcore.training.project import Project
from nbcore.training.run import Run, TrainTestData
from nbcore.version import __version__

GENERATOR_CREDIT = f"Made with Naive Bayes Explainer {__version__}"
# The values of these settings may be private, so `ReportContent.setting_rows` abridges them.
REDACTED_SETTINGS = ("banned", "test_file")


@dataclass(frozen=True, eq=False)
class ReportContent:
    """The inputs of an export. Rows of the dataset appear in it only if `includes_rows` is set."""

    # The name of the data file or of the sample.
    title: str
    source_model: Model
    # None for a model that was loaded without a dataset.
    run: Run | None
    # The row to explain. If None, the presenter's message or else a synthetic one is used.
    example: Example | None = None
    includes_rows: bool = False
    # The provenance of a sample dataset.
    description: str = ""
    # Whether rare and identifier-like terms and category values may be shown.
    includes_all_terms: bool = False
    # The source of `run`. It provides the presenter's edits, the cache, and the slides that retrain the model.
    project: Project | None = None
    # Called before each slide is built, with the fraction of the slides that precede it.
    on_progress: Callable[[float], None] | None = None

    @property
    def briefing(self) -> BriefingEdits:
        return self.project.briefing if self.project else BriefingEdits()

    @cached_property
    def cache(self) -> Cache:
        """The study's cache. It must not hold this instance, which would form a reference cycle."""
        return self.project.study.cache if self.project else Cache()

    @cached_property
    def model(self) -> Model:
        """`source_model`, with its private terms marked unless `includes_all_terms` is set."""
        return self.source_model if self.includes_all_terms else mark_private_terms(self.source_model, self.run)

    @property
    def masks_numbers(self) -> bool:
        """Whether the export omits the parameters that are values of single rows."""
        return not (self.includes_all_terms or self.includes_rows)

    @cached_property
    def masked_model(self) -> Model:
        """The model for whatever displays means, variances or bin edges. Its scores may differ from `model`'s."""
        return withhold_private_moments(self.explanation.model) if self.masks_numbers else self.model

    @cached_property
    def masked_explanation(self) -> Explanation:
        """`explanation` under `masked_model`."""
        return self.explanation.recompute_with_model(self.masked_model)

    @property
    def chosen_example(self) -> Example | None:
        """`example`, or else the presenter's message."""
        message = self.briefing.example_message
        return self.example or (Example(message) if message and self.source_model.text_likelihood else None)

    @cached_property
    def worked_example(self) -> WorkedExample:
        """`chosen_example`, or else one that discloses no row."""
        if example := self.chosen_example:
            return WorkedExample(example)
        return create_synthetic_example(withhold_private_moments(self.model), self.run)

    @cached_property
    def explanation(self) -> Explanation:
        """The explanation of `worked_example`, with the scores of `source_model`."""
        example = self.worked_example.example
        model = round_bin_edges(self.model, example) if self.masks_numbers else self.model
        return self.cache.query(_explain_slide_example, model, example)

    @cached_property
    def deck_row_noun(self) -> str:
        """The noun that replaces `row_noun` on the slides."""
        return self.briefing.row_noun or infer_row_noun(self.source_model, self.title)

    @property
    def deck_class_noun(self) -> str:
        """The noun that replaces "class" on the slides."""
        return self.briefing.class_noun or infer_class_noun(self.source_model)

    @property
    def deck_title(self) -> str:
        """The presenter's title, or else one that names the task."""
        return self.briefing.title or format_default_title(self.source_model, self.deck_row_noun, self.deck_class_noun)

    @cached_property
    def column_ranking(self) -> list[tuple[str, float]]:
        """The result of `rank_feature_columns`."""
        return rank_feature_columns(self.cache, self.source_model, self.run)

    @property
    def row_noun(self) -> str:
        return get_row_noun(self.source_model.kinds)

    @property
    def can_retrain(self) -> bool:
        """Whether there is a `project` with training rows."""
        return self.project is not None and self.project.study.has_training_rows

    @property
    def evaluated_run(self) -> Run | None:
        """`run`, if it has test rows."""
        return self.run if self.run and self.run.evaluation.row_count else None

    @property
    def threshold_description(self) -> str:
        """A sentence that states the `threshold` setting, or "" if it is unset."""
        model = self.source_model
        threshold = model.settings.threshold
        if threshold is None:
            return ""
        class_name = isolate_bidi_text(truncate_name(model.display_names[model.positive_class_index]))
        return f"Threshold: {class_name} is called from {format_exact_percent(threshold)} up."

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """The data quality diagnostics by descending severity, with cell values redacted unless `includes_rows`."""
        if self.run is None:
            return []
        column_names = self.source_model.settings.column_names
        diagnostics = [
            apply_column_names(item, column_names) for item in self.cache.query(check_data_quality, self.run)
        ]
        if self.includes_rows:
            return diagnostics
        dataset = self.run.training.dataset
        public_values = {*dataset.cells.column_names, *dataset.classes}
        return [redact_cell_values(diagnostic, public_values) for diagnostic in diagnostics]

    @property
    def setting_rows(self) -> list[tuple[str, str]]:
        """(name, formatted value) for each non-empty setting, named as in a settings file, and for the row edits."""
        values = asdict(self.model.settings)
        # Only a model loaded from an older file format needs this setting to be reproduced.
        if values["reader_version"] == SETTING_SPECS["reader_version"].default:
            del values["reader_version"]
        if values["test_file"]:
            values["test_file"] = PurePath(values["test_file"]).name
        if values["banned"]:
            # A term may have been banned because it is private.
            values["banned"] = f"{format_count(len(values['banned']), 'word')}, not listed here"
        if origin := self.model.counts.origin:
            # The original's own steps chose its rows and its terms.
            unused_names = get_setting_names(Stage.SPLIT, Stage.TOKENIZER)
            values = {"imported from": ", ".join(origin.steps)} | values | dict.fromkeys(unused_names)
        if self.run:
            values["taught"] = _describe_edits(self.run.training, self.row_noun)
        values["withheld"] = _describe_masked_numbers(self) or None
        return [(name, _format_setting_value(value)) for name, value in values.items() if value not in (None, (), {})]


@cached_query
def _explain_slide_example(model: Model, example: Example) -> Explanation:
    return explain_example(model, example)


def describe_disclosed_data(content: ReportContent) -> str:
    """Return the sentences that list what an export of `content` discloses even when it includes no rows."""
    model = content.source_model
    disclosures = {
        "words": model.text_likelihood,
        "category values": model.category_likelihoods,
        "averages": model.counts.number_columns,
    }
    disclosed_items = [name for name, source in disclosures.items() if source]
    sentence = f"It does list {format_list(disclosed_items)} from the data, and the names of its columns and classes."
    sentences = [sentence]
    if not content.includes_all_terms and model.has_discrete_features:
        sentences.append(
            f"Words and values found in fewer than {MIN_PUBLIC_ROW_COUNT} rows, or shaped like an e-mail "
            "address, a phone number, an identifier or coordinates, are not named."
        )
    return " ".join(filter(None, [*sentences, _describe_masked_numbers(content)]))


def _describe_masked_numbers(content: ReportContent) -> str:
    if not content.masks_numbers:
        return ""
    model = content.source_model
    sentences = []
    if select_private_moments(model).any():
        sentences.append(
            "An average of only one or two rows is replaced by that of the other classes, "
            "so the formulas can give another result than the model does."
        )
    if "bins" in model.settings.shapes.values():
        sentences.append("The edges of bins are rounded.")
    return " ".join(sentences)


def _format_setting_value(value: object) -> str:
    return value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False)


def _describe_edits(training: TrainTestData, row_noun: str) -> str | None:
    """Return the counts of added, relabeled and dropped rows as a phrase, or None if there are none."""
    split = training.edited_split
    original_labels = training.dataset.labels
    is_retained, is_added = np.split(split.is_train | split.is_test, [len(original_labels)])
    is_relabeled = is_retained & (split.labels[: len(original_labels)] != original_labels)
    masks = {"added": is_added, "relabelled": is_relabeled, "dropped": ~is_retained}
    phrases = [format_count(int(mask.sum()), f"{action} {row_noun}") for action, mask in masks.items() if mask.any()]
    return format_list(phrases) or None
