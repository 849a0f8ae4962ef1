"""Reason codes for column roles."""

from enum import Enum, auto


class RoleReason(Enum):
    """Why a column is the label, a feature or excluded."""

    # Set by the settings.
    SELECTED_BY_USER = auto()
    NOT_SELECTED = auto()
    SPLIT_COLUMN = auto()
    # Inferred as the label.
    LABEL_NAME = auto()
    DECLARED_LABEL = auto()
    ONE_HOT_LABEL = auto()
    SUMMARIZES_COLUMNS = auto()
    LOW_CARDINALITY = auto()
    LOW_CARDINALITY_FIRST_COLUMN = auto()
    LOW_CARDINALITY_LAST_COLUMN = auto()
    # Inferred as a feature.
    FREE_TEXT = auto()
    INTEGERS = auto()
    NUMBERS = auto()
    CATEGORIES = auto()
    WORD_COUNTS = auto()
    # Excluded.
    EMPTY = auto()
    NEARLY_EMPTY = auto()
    CONSTANT = auto()
    CONSTANT_WHERE_PRESENT = auto()
    ROW_NUMBER = auto()
    TIMESTAMP = auto()
    IDENTIFIER = auto()
    ANNOTATION_METADATA = auto()
    HIGH_CARDINALITY = auto()
    UNHELPFUL_CATEGORIES = auto()
    PERSON_NAMES = auto()
    PRESENT_IN_ONE_CLASS = auto()
    DUPLICATES_LABEL = auto()
    NESTED_LABEL = auto()
    ONE_HOT_COPY = auto()
    SUB_LABEL = auto()
    SIBLING_LABEL = auto()
    LABEL_VOTES = auto()
    PART_OF_LABEL = auto()
    # Excluded by the file itself.
    DECLARED_METADATA = auto()
    HIDDEN = auto()
    SPLIT_NAMES = auto()
    # Set by a trained model.
    MODEL_LABEL = auto()
    MODEL_FEATURE = auto()
    NOT_IN_MODEL = auto()


# Defined in the engine because the InputError for a table with no usable feature includes these descriptions.
EXCLUSION_DESCRIPTIONS = {
    RoleReason.SPLIT_COLUMN: "decides the split",
    RoleReason.DECLARED_METADATA: "marked in the file as not a feature",
    RoleReason.HIDDEN: "hidden in the spreadsheet",
    RoleReason.SPLIT_NAMES: "names the file's own splits",
    RoleReason.EMPTY: "empty",
    RoleReason.NEARLY_EMPTY: "nearly empty",
    RoleReason.CONSTANT: "the same in every row",
    RoleReason.CONSTANT_WHERE_PRESENT: "the same wherever it is filled in",
    RoleReason.ROW_NUMBER: "a row number",
    RoleReason.TIMESTAMP: "a date or time",
    RoleReason.IDENTIFIER: "an identifier",
    RoleReason.ANNOTATION_METADATA: "describes the labelling",
    RoleReason.HIGH_CARDINALITY: "too few values repeat",
    RoleReason.UNHELPFUL_CATEGORIES: "a great many values, which do not help",
    RoleReason.PERSON_NAMES: "names, which identify rows",
    RoleReason.PRESENT_IN_ONE_CLASS: "filled in for one class only",
    RoleReason.DUPLICATES_LABEL: "restates the label",
    RoleReason.NESTED_LABEL: "a coarser or finer form of the label",
    RoleReason.ONE_HOT_COPY: "the label again, one column for each class",
    RoleReason.SUB_LABEL: "sub-labels that together make up the label",
    RoleReason.SIBLING_LABEL: "other labels from the same labelling",
    RoleReason.LABEL_VOTES: "the votes that decide the label",
    RoleReason.PART_OF_LABEL: "one class of the label",
}
