"""A model's features by kind, including those that do not correspond to one column with one kind."""

from collections.abc import Iterable, Mapping

from nbcore.settings import ColumnKind

# The name under which all count columns form one feature. To the model, that feature is text.
COUNT_BLOCK_NAME = "(word counts)"
# The category of a missing cell in a present-or-absent column.
ABSENT_CATEGORY = "no"


class FeatureKinds(dict[str, ColumnKind]):
    """The kind of each feature, and the additional facts that are needed to parse rows.

    `count_columns` are the columns of the feature `COUNT_BLOCK_NAME`. `presence_columns` are the categorical features
    in which a missing cell means `ABSENT_CATEGORY`. A plain mapping is equivalent to an instance with neither.
    If `accepts_fractions`, a count may be any number from 0, such as a TF-IDF weight; if
    `requires_binary_counts`, only 0 or 1. The cells of the categorical `exact_columns` are not normalized.
    """

    def __init__(
        self,
        kinds: Mapping[str, ColumnKind] | Iterable[tuple[str, ColumnKind]] = (),
        count_columns: Iterable[str] = (),
        presence_columns: Iterable[str] = (),
        *,
        accepts_fractions: bool = False,
        requires_binary_counts: bool = False,
        exact_columns: Iterable[str] = (),
    ) -> None:
        super().__init__(kinds)
        self.accepts_fractions = accepts_fractions
        self.requires_binary_counts = requires_binary_counts
        self.exact_columns = frozenset(exact_columns)
        self.count_columns = tuple(count_columns) if COUNT_BLOCK_NAME in self else ()
        self.presence_columns = tuple(name for name in presence_columns if self.get(name) == "category")


def get_count_columns(kinds: Mapping[str, ColumnKind]) -> tuple[str, ...]:
    """Return the columns of the count block of `kinds`; empty if it has none."""
    return kinds.count_columns if isinstance(kinds, FeatureKinds) else ()


def get_presence_columns(kinds: Mapping[str, ColumnKind]) -> tuple[str, ...]:
    """Return the present-or-absent columns of `kinds`."""
    return kinds.presence_columns if isinstance(kinds, FeatureKinds) else ()


def accepts_fractional_counts(kinds: Mapping[str, ColumnKind]) -> bool:
    """Return whether the count columns of `kinds` may hold fractions."""
    return isinstance(kinds, FeatureKinds) and kinds.accepts_fractions


def get_binary_count_columns(kinds: Mapping[str, ColumnKind]) -> tuple[str, ...]:
    """Return the count columns of `kinds` that must hold 0 or 1."""
    return kinds.count_columns if isinstance(kinds, FeatureKinds) and kinds.requires_binary_counts else ()


def get_exact_columns(kinds: Mapping[str, ColumnKind]) -> frozenset[str]:
    """Return the categorical columns of `kinds` whose cells are not normalized."""
    return kinds.exact_columns if isinstance(kinds, FeatureKinds) else frozenset()


def get_fixed_vocabulary(kinds: Mapping[str, ColumnKind]) -> tuple[str, ...]:
    """Return the count columns if they are the only text. Beside a text column, they are tokenized as more text."""
    count_columns = get_count_columns(kinds)
    return count_columns if count_columns and list(kinds.values()).count("text") == 1 else ()


def expand_count_block(kinds: Mapping[str, ColumnKind]) -> dict[str, ColumnKind]:
    """Return the kind of each input column: `kinds` with the count block replaced by its columns."""
    if not (count_columns := get_count_columns(kinds)):
        return dict(kinds)
    other_kinds = {name: kind for name, kind in kinds.items() if name != COUNT_BLOCK_NAME}
    count_kinds: dict[str, ColumnKind] = dict.fromkeys(count_columns, "count")
    return count_kinds | other_kinds


def merge_feature_kinds(parts: Iterable[dict[str, ColumnKind]]) -> dict[str, ColumnKind]:
    """Return the first of `parts`, which have the same features, with the count columns of all of them."""
    first, *others = parts
    if all(get_count_columns(other) == get_count_columns(first) for other in others):
        return first
    count_columns = dict.fromkeys(name for part in (first, *others) for name in get_count_columns(part))
    return FeatureKinds(first, count_columns, get_presence_columns(first))
