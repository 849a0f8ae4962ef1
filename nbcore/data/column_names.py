"""Unique column names, and the keywords that schema inference looks for in them. Cell values take precedence."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_MAX_NAME_LENGTH = 200
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD_PATTERN = re.compile(r"[^\W\d_]+")


def _build_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


LABEL_NAMES = _build_word_set(
    "label labels class classes target y klasse classe clase etiqueta etiket rótulo étiquette метка класс 标签 ラベル"
)
LIKELY_LABEL_NAMES = _build_word_set(
    "category sentiment intent spam species outcome diagnosis survived churn churned attrition exited polarity emotion "
    "topic verdict result quality fraud toxic variety tag genre rating stars play approved decision language "
    "kategorie categoria categoría catégorie категория 类别 分类"
)
LABEL_KEYWORDS = LABEL_NAMES | LIKELY_LABEL_NAMES
TEXT_NAMES = _build_word_set(
    "text texts message messages msg sms body content review reviews comment comments tweet tweets sentence phrase "
    "title subject description headline summary question utterance document abstract email mail post query "
    "texte texto testo nachricht mensaje текст сообщение 文本 内容 评论"
)
IDENTIFIER_NAMES = _build_word_set("id ids idx index uuid guid key rowid rownames rownumber unnamed serial pk")
_SERIAL_NUMBER_NAMES = _build_word_set("number no nr num numero número numéro номер")
# Columns of digits that are not quantities.
NOMINAL_NUMBER_NAMES = _build_word_set("id zip zipcode postcode postalcode plz")
ENCODED_VALUE_NAMES = _build_word_set("id idx index num code encoded int")
PERSON_NAMES = _build_word_set("name names username user author surname firstname lastname nickname handle")
TIMESTAMP_NAMES = _build_word_set("time timestamp date datetime created updated epoch ts")
ANNOTATION_NAMES = _build_word_set("confidence conf gold annotator annotators judgments split")
VOTER_NAMES = _build_word_set("rater annotator judge coder labeler labeller reviewer vote voter worker expert")
# The first word of a flag that is observed in a text, such as `has_link`, and not assigned by an annotator.
OBSERVATION_PREFIXES = _build_word_set("has contains mentions includes")
_OTHER_COMMON_NAMES = _build_word_set(
    "type kind group value score age sex gender colour color size price count length width height weight"
)
COMMON_COLUMN_NAMES = (
    LABEL_KEYWORDS | TEXT_NAMES | IDENTIFIER_NAMES | PERSON_NAMES | TIMESTAMP_NAMES | _OTHER_COMMON_NAMES
)
# Cell values, not column names.
COMMON_CLASS_NAMES = _build_word_set("spam ham pos neg positive negative neutral good bad fake real")


def split_column_name(name: str) -> list[str]:
    """Return the case-folded words of `name`: `PassengerId`, `passenger_id` and `Passenger ID` give the same."""
    return _WORD_PATTERN.findall(_CAMEL_CASE_BOUNDARY.sub(" ", name[:_MAX_NAME_LENGTH]).casefold())


def has_name_suffix(name: str, keywords: frozenset[str]) -> bool:
    """Whether the last word of `name` is in `keywords`."""
    return not keywords.isdisjoint(split_column_name(name)[-1:])


def has_name_keyword(name: str, keywords: frozenset[str]) -> bool:
    """Whether any word of `name` is in `keywords`."""
    return not keywords.isdisjoint(split_column_name(name))


def is_name_in(name: str, keywords: frozenset[str]) -> bool:
    """Whether the whole of `name`, without digits and punctuation, is in `keywords`."""
    return " ".join(split_column_name(name)) in keywords


def is_generated_name(name: str) -> bool:
    """Whether `name` is one that the reader gives to a column without a header."""
    return re.fullmatch(r"column_\d+", name) is not None


def is_serial_number_name(name: str) -> bool:
    """Whether `name` is like `Customer No`, `Order #` or `Kundennummer`."""
    return has_name_suffix(name, _SERIAL_NUMBER_NAMES) or name.casefold().endswith(("#", "nummer", "番号", "编号"))


def generate_column_names(column_count: int) -> list[str]:
    """Return the names that `column_count` unnamed columns get."""
    return [f"column_{index + 1}" for index in range(column_count)]


def find_duplicate_names(names: Iterable[str]) -> list[str]:
    """Return those of `names` that occur more than once, in order of first occurrence."""
    return [name for name, count in Counter(names).items() if count > 1]


def deduplicate_column_names(names: Sequence[str]) -> list[str]:
    """Return unique, stripped `names`. An empty name becomes `column_<position>`; a duplicate gets a numeric suffix."""
    stripped_names = [name.strip() for name in names]
    reserved_names = set(stripped_names)
    unique_names: dict[str, None] = {}
    duplicate_counts: Counter[str] = Counter()
    for position, name in enumerate(stripped_names, 1):
        candidate = base_name = name or f"column_{position}"
        while candidate in unique_names or (candidate != name and candidate in reserved_names):
            duplicate_counts[base_name] += 1
            candidate = f"{base_name}_{duplicate_counts[base_name] + 1}"
        unique_names[candidate] = None
    return list(unique_names)
