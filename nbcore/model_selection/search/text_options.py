"""Search over the text model and the tokenizer options."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nbcore.errors import InputError
from nbcore.model_selection.search.trials import SearchProgress, SearchStage, SearchStep, TrialRunner
from nbcore.settings import Settings, TextModel
from nbcore.text.tokenizer import STEM_LANGUAGES, Tokenizer
from nbcore.training.run import Run


class _ModelVariant(NamedTuple):
    text_model: TextModel
    # The setting `once`: whether a term counts at most once in a message.
    once: bool


class _CorpusSize(NamedTuple):
    word_count: float
    character_count: float


# Variants that count terms in the same way are adjacent, so that they share cached counts.
_MODEL_VARIANTS = (
    _ModelVariant("multinomial", once=False),
    _ModelVariant("complement", once=False),
    _ModelVariant("multinomial", once=True),
    _ModelVariant("complement", once=True),
    _ModelVariant("bernoulli", once=False),
)
_INITIAL_ALPHAS: dict[TextModel, float] = {"bernoulli": 0.03, "multinomial": 0.3, "complement": 1.0}
_NGRAM_OPTIONS = ((), (4,), (3,), (3, 4), (2, 3), (4, 5))
# The budget is in tokens, not seconds, so that the options tried do not depend on the machine's speed.
_MAX_TOTAL_TOKENS = 150_000_000
_MAX_TOKENS_PER_TRIAL = 35_000_000
_MAX_SAMPLED_MESSAGES = 300
_MAX_SAMPLED_CHARACTERS = 2000
_MIN_STOP_WORD_FRACTION = 0.1
_STEMMER_BY_LANGUAGE_CODE = {
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "tr": "turkish",
}


def search_text_options(trial_runner: TrialRunner, run: Run) -> SearchProgress:
    """Try every model variant with the current and with all tokenizer options, then vary one option at a time."""
    base_settings = trial_runner.best_textbook_trial.settings
    search = _TextOptionSearch(trial_runner, _estimate_corpus_size(run))
    if run.model.has_fixed_vocabulary:
        for index, variant in enumerate(_MODEL_VARIANTS):
            yield index / len(_MODEL_VARIANTS), SearchStep(SearchStage.TEXT_MODEL, variant.text_model)
            search.run_trial(base_settings, variant)
        return
    language = detect_stemmer_language(run)
    passes = [
        (SearchStage.TEXT_MODEL, base_settings),
        (SearchStage.TEXT_MODEL_WITH_ALL_TERMS, base_settings.with_changes(stem=language, pairs=True, ngrams=(3, 4))),
    ]
    # Each of the two loops reports half of the progress.
    for pass_index, (stage, settings) in enumerate(passes):
        for index, variant in enumerate(_MODEL_VARIANTS):
            yield (pass_index + index / len(_MODEL_VARIANTS)) / len(passes) / 2, SearchStep(stage, variant.text_model)
            search.run_trial(settings, variant)
    changes: list[tuple[SearchStage, dict[str, Any]]] = [
        *((SearchStage.NGRAMS, {"ngrams": sizes}) for sizes in _NGRAM_OPTIONS),
        *((SearchStage.WORD_PAIRS, {"pairs": pairs}) for pairs in (True, False)),
        *((SearchStage.STEMMING, {"stem": stem}) for stem in dict.fromkeys([language, None])),
        *((SearchStage.FOLDING, {"fold": fold}) for fold in (True, False)),
    ]
    for index, (stage, change) in enumerate(changes):
        settings = trial_runner.best_textbook_trial.settings.with_changes(**change)
        for variant in search.select_top_variants():
            yield 0.5 + index / len(changes) / 2, SearchStep(stage)
            search.run_trial(settings, variant)


def detect_stemmer_language(run: Run) -> str | None:
    """Return the stemmer language with the most stop words in the training messages, or None if all have few."""
    import stopwordsiso

    words = [word for message in _sample_messages(run) for word in _extract_leading_words(message)]
    stop_word_counts = {
        language: sum(map(stopwordsiso.stopwords(code).__contains__, words))
        for code, language in _STEMMER_BY_LANGUAGE_CODE.items()
        if language in STEM_LANGUAGES
    }
    language = max(stop_word_counts, key=stop_word_counts.__getitem__)
    return language if stop_word_counts[language] > _MIN_STOP_WORD_FRACTION * len(words) else None


@dataclass
class _TextOptionSearch:
    """Runs each combination of tokenizer and model variant at most once, within the token budget."""

    trial_runner: TrialRunner
    corpus_size: _CorpusSize
    processed_token_count: float = 0
    evaluated_options: set[tuple[Tokenizer, _ModelVariant]] = field(default_factory=set)
    best_utilities: dict[_ModelVariant, float] = field(default_factory=dict)
    # Each text model's latest tuned alpha, from which its next trial starts.
    alphas: dict[TextModel, float] = field(default_factory=_INITIAL_ALPHAS.copy)

    def run_trial(self, settings: Settings, variant: _ModelVariant) -> None:
        """Tune alpha for `variant` with the tokenizer options of `settings`."""
        options = Tokenizer.from_settings(settings), variant
        if options in self.evaluated_options:
            return
        self.evaluated_options.add(options)
        word_token_count = self.corpus_size.word_count * (2 if settings.pairs else 1)
        token_count = word_token_count + self.corpus_size.character_count * len(settings.ngrams)
        if token_count > min(_MAX_TOKENS_PER_TRIAL, _MAX_TOTAL_TOKENS - self.processed_token_count):
            self.trial_runner.skipped_count += 1
            return
        self.processed_token_count += token_count
        settings = settings.with_changes(
            text_model=variant.text_model, once=variant.once, alpha=self.alphas[variant.text_model]
        )
        try:
            trial = self.trial_runner.tune_alpha(settings)
        except InputError:
            # Classes × terms exceeds the model size limit.
            self.trial_runner.skipped_count += 1
            return
        self.alphas[variant.text_model] = trial.settings.alpha
        utility = trial.compute_utility(self.trial_runner.textbook_metric)
        self.best_utilities[variant] = max(utility, self.best_utilities.get(variant, utility))

    def select_top_variants(self) -> list[_ModelVariant]:
        """Return the best variant of each of the two best text models."""
        best_variants: dict[TextModel, _ModelVariant] = {}
        for variant in sorted(self.best_utilities, key=lambda variant: -self.best_utilities[variant]):
            best_variants.setdefault(variant.text_model, variant)
        return list(best_variants.values())[:2]


def _sample_messages(run: Run) -> list[str]:
    rows = run.training.train_rows
    stride = math.ceil(len(rows) / _MAX_SAMPLED_MESSAGES)
    return [run.training.get_example(row).message for row in rows[::stride].tolist()]


def _extract_leading_words(message: str) -> list[str]:
    return [token.term for token in Tokenizer().tokenize_message(message[:_MAX_SAMPLED_CHARACTERS])]


def _estimate_corpus_size(run: Run) -> _CorpusSize:
    """Extrapolate the word and character counts of all rows from a sample of the training messages."""
    messages = _sample_messages(run)
    character_count = run.training.encoded.row_count * float(np.mean([len(message) for message in messages]))
    words_per_character = np.mean(
        [len(_extract_leading_words(message)) / max(len(message[:_MAX_SAMPLED_CHARACTERS]), 1) for message in messages]
    )
    return _CorpusSize(word_count=character_count * float(words_per_character), character_count=character_count)
