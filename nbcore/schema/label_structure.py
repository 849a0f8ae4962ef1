"""Evidence for the label from relations between columns: runs of one type, and columns that summarize others."""

from itertools import groupby, pairwise

from nbcore.data.column_names import is_generated_name
from nbcore.data.conversion import factorize_column, match_pattern
from nbcore.data.labels import encode_labels
from nbcore.data.one_hot import read_label_column
from nbcore.schema.association import is_determined_by, mask_nested_flags
from nbcore.schema.joint_leaks import MAX_SUB_LABEL_COUNT, JointLeakDetector
from nbcore.schema.profiling import MIN_SIGNIFICANT_ROWS, ColumnProfile
from nbcore.schema.table_sample import TableSample

_MIN_RUN_LENGTH = 4
# The fraction of a flag's true rows that its sub-labels must cover, beside text and otherwise.
_MIN_ANNOTATION_COVERAGE = 0.5
_MIN_TABLE_COVERAGE = 0.9
# The search for vote counts is quadratic in the number of columns.
_MAX_VOTE_SEARCH_COLUMNS = 40


def _get_value_type(profile: ColumnProfile, sample: TableSample) -> str:
    """Return a key that is equal for all flags, and for all counts that include 0. Any other key is unique."""
    if profile.numbers is None:
        return "flag" if profile.name in sample.flags else f"column {profile.name}"
    return "count" if profile.is_integer and profile.numbers.min() == 0 else f"column {profile.name}"


def measure_same_type_runs(columns: list[ColumnProfile], sample: TableSample) -> dict[str, int]:
    """Return the run length for each of `columns` that lies strictly inside a run of one value type."""
    run_lengths: dict[str, int] = {}
    for _, members in groupby(columns, lambda profile: _get_value_type(profile, sample)):
        names = [profile.name for profile in members]
        if len(names) >= _MIN_RUN_LENGTH:
            run_lengths |= dict.fromkeys(names[1:-1], len(names))
    return run_lengths


def find_non_flag_end_column(columns: list[ColumnProfile], sample: TableSample) -> str | None:
    """Return the first or last of `columns` if it is the only one that is not a flag."""
    others = [profile for profile in columns if profile.name not in sample.flags]
    if len(others) == 1 and len(columns) > _MIN_RUN_LENGTH and others[0] in (columns[0], columns[-1]):
        return others[0].name
    return None


def find_annotated_flags(sample: TableSample) -> list[str]:
    """Return the headerless flags beside a text whose next column is filled for one value only, as a reason is."""
    if not sample.has_text or len(sample.rows) < MIN_SIGNIFICANT_ROWS:
        return []
    names = []
    for flag, detail in pairwise(sample.profiles):
        if is_generated_name(flag.name) and flag.name in sample.flags and flag.class_count == 2:
            values, codes = factorize_column(sample.cells[detail.name])
            is_filled = match_pattern(values, r"\S")[codes]
            if is_determined_by(sample.flags[flag.name].astype(int), is_filled):
                names.append(flag.name)
    return names


def find_summary_columns(sample: TableSample) -> dict[str, list[str]]:
    """Map each column that is the OR of adjacent flags, or the argmax of vote counts, to those columns."""
    if len(sample.rows) < MIN_SIGNIFICANT_ROWS:
        return {}
    summaries = {}
    min_coverage = _MIN_ANNOTATION_COVERAGE if sample.has_text else _MIN_TABLE_COVERAGE
    for run in sample.flag_runs:
        if len(run) > MAX_SUB_LABEL_COUNT + 1:
            continue
        flags = sample.stack_flags(run)
        outer_index = flags.sum(axis=1).argmax()
        is_inner = mask_nested_flags(flags, flags[outer_index])
        is_inner[outer_index] = False
        if is_inner.sum() > 1 and flags[is_inner].any(axis=0)[flags[outer_index]].mean() >= min_coverage:
            summaries[run[outer_index]] = [name for name in run if name != run[outer_index]]
    if len(sample.profiles) <= _MAX_VOTE_SEARCH_COLUMNS:
        for profile in sample.profiles:
            if 2 <= profile.class_count < len(sample.profiles) and profile.labeled_count == profile.row_count:
                classes, labels = encode_labels(sample.cells[profile.name])
                others = [other for other in sample.profiles if other is not profile]
                if labels.min() >= 0 and (
                    votes := JointLeakDetector(sample, others, profile.name, classes, labels).find_vote_counts()
                ):
                    summaries[profile.name] = votes
    return summaries


def are_labels_equivalent(first: ColumnProfile, second: ColumnProfile, sample: TableSample) -> bool:
    """Whether two columns, either of which may be a one-hot label, divide the rows into the same classes."""
    if first.class_count != second.class_count or len(sample.rows) < MIN_SIGNIFICANT_ROWS:
        return False
    _, first_codes = factorize_column(read_label_column(sample.cells, first.name))
    _, second_codes = factorize_column(read_label_column(sample.cells, second.name))
    return is_determined_by(first_codes, second_codes) and is_determined_by(second_codes, first_codes)
