"""The settings that a URL encodes."""

from urllib.parse import parse_qsl, urlencode

from hypothesis import given
from hypothesis import strategies as st

from nbcore.data.example import Example
from nbcore.datasets import SAMPLE_DATASETS
from nbcore.persistence.url_state import UrlState
from nbcore.settings import Settings

NAMES = st.text(max_size=8) | st.sampled_from(["null", "1", "true", '"x"', "NaN", "[]", "a&b=c", " 1"])
PRIVATE_SETTINGS = Settings(
    label="secret",
    features=("secret 2",),
    kinds={"secret 2": "number"},
    sheet="secret",
    banned=("secret",),
    priors={"secret": 0.5, "secret too": 0.5},
    shapes={"secret 2": "log"},
    catch="secret",
    class_names={"secret": "secret name"},
    threshold=0.9,
    alpha=0.5,
)


def round_trip_state(state):
    query = urlencode(state.query_parameters)
    return UrlState.from_query_parameters(dict(parse_qsl(query, keep_blank_values=True)))


@given(
    st.sampled_from(list(SAMPLE_DATASETS)),
    st.builds(
        Settings,
        label=st.none() | NAMES,
        alpha=st.floats(0, 1e12),
        seed=st.integers(0, 2**32 - 1),
        pairs=st.booleans(),
        ngrams=st.sampled_from([(), (3, 4)]),
        banned=st.lists(NAMES, max_size=2).map(tuple),
        class_names=st.dictionaries(NAMES, NAMES, max_size=2),
    ),
    st.none() | st.builds(Example, NAMES, st.dictionaries(NAMES, st.none() | NAMES | st.floats(-9, 9), max_size=2)),
)
def test_url_state_round_trips_every_setting(sample, settings, example):
    state = round_trip_state(UrlState.from_settings(sample, settings, example=example))
    assert state.sample == sample
    assert state.resolve_settings(SAMPLE_DATASETS[sample].settings) == settings
    assert state.example == example


def test_url_state_omits_names_in_uploaded_file_by_default():
    assert UrlState.from_settings(None, PRIVATE_SETTINGS).query_parameters == {"sample": "own", "alpha": "0.5"}
    without_positive_class = PRIVATE_SETTINGS.with_changes(catch=None)
    assert UrlState.from_settings(None, without_positive_class).query_parameters["threshold"] == "0.9"


def test_url_state_includes_names_on_request():
    state = round_trip_state(UrlState.from_settings(None, PRIVATE_SETTINGS, include_names=True))
    assert state.resolve_settings(Settings()) == PRIVATE_SETTINGS
