"""Columns that leak the label together are excluded, and real predictors are not."""

import numpy as np
import pandas as pd
import pytest

from nbcore.data.diagnostics.schema import LabelAmbiguous, LeakingColumnUsed
from nbcore.data.role_reasons import RoleReason
from tests.support.diagnostics import get_diagnostic
from tests.support.tables import build_dataset_from_columns, encode_one_hot, generate_noise_texts

ROW_COUNT = 600
RNG = np.random.default_rng(0)
TEXTS = generate_noise_texts(ROW_COUNT)
CLASS_INDICES = RNG.integers(3, size=ROW_COUNT)
TEAMS = np.array(["billing", "delivery", "login"])[CLASS_INDICES]
SIZES = RNG.normal(size=ROW_COUNT).round(3)


def draw_flags(probabilities):
    return (RNG.random(ROW_COUNT) < probabilities) * 1


def draw_votes(max_voter_count):
    voter_counts = RNG.integers(3, max_voter_count + 1, ROW_COUNT)
    return RNG.multinomial(voter_counts, np.eye(3)[CLASS_INDICES] * 0.7 + 0.1)


def get_excluded_columns(dataset, reason):
    return [role.column for role in dataset.roles if role.reason is reason]


SUB_LABELS = {name: draw_flags(0.12) for name in ("rude", "threat", "slur")}
ANY_SUB_LABEL = np.max(list(SUB_LABELS.values()), axis=0)


@pytest.mark.parametrize(
    "copies",
    [
        encode_one_hot(TEAMS),
        encode_one_hot(CLASS_INDICES, "c"),
        dict(list(encode_one_hot(CLASS_INDICES, "c").items())[1:]),
        {name: flags.astype(bool) for name, flags in encode_one_hot(TEAMS, "is_").items()},
        {"is_login": np.where(TEAMS == "login", "yes", "no")},
    ],
)
@pytest.mark.parametrize("feature", [{"text": TEXTS}, {"size": SIZES}])
def test_one_hot_copy_is_excluded(copies, feature):
    dataset = build_dataset_from_columns({**feature, "label": TEAMS, **copies})
    assert (dataset.label_column, list(dataset.features.kinds)) == ("label", list(feature))
    assert get_excluded_columns(dataset, RoleReason.ONE_HOT_COPY) == list(copies)


def test_label_without_a_label_name_takes_precedence_over_its_one_hot_copy():
    dataset = build_dataset_from_columns({"text": TEXTS, "team": TEAMS, **encode_one_hot(TEAMS)})
    assert (dataset.label_column, list(dataset.features.kinds)) == ("team", ["text"])
    assert not any(isinstance(item, LabelAmbiguous) for item in dataset.notes)


@pytest.mark.parametrize("feature", [{"text": TEXTS}, {"size": SIZES}])
@pytest.mark.parametrize("is_label_first", [True, False])
def test_sub_labels_are_excluded_and_their_union_is_the_label(feature, is_label_first):
    label = {"abusive": ANY_SUB_LABEL}
    dataset = build_dataset_from_columns(feature | (label | SUB_LABELS if is_label_first else SUB_LABELS | label))
    assert (dataset.label_column, list(dataset.features.kinds)) == ("abusive", list(feature))
    assert get_excluded_columns(dataset, RoleReason.SUB_LABEL) == list(SUB_LABELS)
    assert not any(isinstance(item, LabelAmbiguous) for item in dataset.notes)


@pytest.mark.parametrize("label", [None, "insult"])
def test_independently_annotated_sibling_flags_are_excluded(label):
    is_toxic = draw_flags(0.25)
    siblings = {name: draw_flags(np.where(is_toxic, 0.45, 0.008)) for name in ("obscene", "insult", "hate")}
    dataset = build_dataset_from_columns({"comment": TEXTS, "toxic": is_toxic, **siblings}, label=label)
    assert (dataset.label_column, list(dataset.features.kinds)) == (label or "toxic", ["comment"])


def test_one_hot_finer_label_is_excluded():
    finer = encode_one_hot(2 * CLASS_INDICES + draw_flags(0.5), "reason_")
    assert list(build_dataset_from_columns({"text": TEXTS, "label": TEAMS, **finer}).features.kinds) == ["text"]


@pytest.mark.parametrize("feature", [{"text": TEXTS}, {"size": SIZES}])
@pytest.mark.parametrize("as_fractions", [True, False])
@pytest.mark.parametrize("max_voter_count", [3, 9])
def test_vote_counts_are_excluded_and_their_argmax_is_the_label(feature, as_fractions, max_voter_count):
    votes = draw_votes(max_voter_count)
    values = votes / votes.sum(axis=1, keepdims=True) if as_fractions else votes
    columns = dict(zip(("hate", "rude", "neither"), values.T.round(3), strict=True))
    dataset = build_dataset_from_columns({**columns, "final": votes.argmax(axis=1), **feature})
    assert (dataset.label_column, list(dataset.features.kinds)) == ("final", list(feature))
    assert get_excluded_columns(dataset, RoleReason.LABEL_VOTES) == list(columns)


def test_annotators_whose_majority_is_the_label_are_excluded():
    choices = pd.DataFrame({name: np.where(draw_flags(0.7), TEAMS, RNG.permutation(TEAMS)) for name in "abc"})
    dataset = build_dataset_from_columns({"text": TEXTS, **choices, "label": choices.mode(axis=1)[0]})
    assert get_excluded_columns(dataset, RoleReason.LABEL_VOTES) == list("abc")


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("label_index", [1, 2])
def test_coarser_or_finer_label_beside_text_is_excluded(has_header, label_index):
    columns = {"text": TEXTS, "team": TEAMS, "problem": np.char.add(TEAMS, RNG.choice(["-a", "-b"], ROW_COUNT))}
    label = list(columns)[label_index] if has_header else f"column_{label_index + 1}"
    dataset = build_dataset_from_columns(columns, has_header=has_header, label=label)
    assert list(dataset.features.kinds.values()) == ["text"]


def test_coarser_label_in_headerless_table_is_excluded():
    columns = {"size": SIZES, "coarse": np.where(TEAMS == "login", "technical", "commercial"), "fine": TEAMS}
    assert list(build_dataset_from_columns(columns, has_header=False).features.kinds) == ["column_1"]


def test_factors_of_a_combined_label_are_excluded():
    factors = {"genotype": RNG.choice(["wild", "mutant"], ROW_COUNT), "drug": RNG.choice(["on", "off"], ROW_COUNT)}
    dataset = build_dataset_from_columns({"size": SIZES, **factors, "class": np.char.add(*factors.values())})
    assert list(dataset.features.kinds) == ["size"]


def test_selected_joint_leak_is_used_with_an_error():
    dataset = build_dataset_from_columns(
        {"text": TEXTS, "label": ANY_SUB_LABEL, **SUB_LABELS}, features=("text", "rude")
    )
    assert list(dataset.features.kinds) == ["text", "rude"]
    assert get_diagnostic(dataset.notes, LeakingColumnUsed).reason is RoleReason.SUB_LABEL


ANIMAL_TYPES = RNG.integers(7, size=ROW_COUNT)
IS_SPAM = draw_flags(0.3)
SYMPTOM_PROFILES = RNG.random((12, 60)) < 0.08
DISEASES = RNG.integers(12, size=ROW_COUNT)


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        pytest.param(
            {
                "feathers": (ANIMAL_TYPES == 1) * 1,
                "milk": (ANIMAL_TYPES == 0) * 1,
                "backbone": (ANIMAL_TYPES < 5) * 1,
                "legs": ANIMAL_TYPES % 3 * 2,
                "aquatic": draw_flags(0.3),
            },
            ANIMAL_TYPES,
            id="traits that define a class",
        ),
        pytest.param(
            {
                f"symptom{index}": draw_flags(0.02 * (index % 2) + 0.9 * SYMPTOM_PROFILES[DISEASES, index])
                for index in range(60)
                if SYMPTOM_PROFILES[:, index].any()
            },
            DISEASES,
            id="symptoms",
        ),
        pytest.param(
            {f"bill{index}": np.where(draw_flags(0.1 + 0.8 * IS_SPAM), "y", "n") for index in range(16)},
            np.where(IS_SPAM, "left", "right"),
            id="voting record",
        ),
        pytest.param(
            {"text": TEXTS, "has_link": draw_flags(0.6 * IS_SPAM + 0.01), "has_phone": draw_flags(0.5 * IS_SPAM)},
            IS_SPAM,
            id="flags observed in a text",
        ),
        pytest.param(
            {"width": SIZES + 9 * IS_SPAM, "height": SIZES[::-1] + 9 * (1 - IS_SPAM)}, IS_SPAM, id="separated clusters"
        ),
        pytest.param(encode_one_hot(CLASS_INDICES, "symptom"), TEAMS, id="no other feature"),
    ],
)
@pytest.mark.parametrize("label", ["label", "kind"])
def test_real_predictors_are_kept(features, labels, label):
    dataset = build_dataset_from_columns({**features, label: labels}, label=label)
    assert list(dataset.features.kinds) == list(features)


def test_one_hot_encoded_mushrooms_keep_their_features(real_data):
    frame = pd.read_csv(real_data / "agaricus-lepiota.data", header=None).add_prefix("trait")
    features = pd.get_dummies(frame.drop(columns=["trait0", "trait16"]), dtype=int)
    dataset = build_dataset_from_columns({"poisonous": (frame["trait0"] == "p") * 1, **features}, label="poisonous")
    assert list(dataset.features.kinds) == list(features)
