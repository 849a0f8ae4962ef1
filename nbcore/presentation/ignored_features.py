"""Descriptions of the features that an explanation ignores."""

from dataclasses import dataclass
from typing import Any, Self

from nbcore.formatting.strings import quote_text
from nbcore.inspection.explanation import Explanation
from nbcore.inspection.feature_contributions import IgnoredFeature, IgnoreReason
from nbcore.inspection.word_attribution import group_terms_by_word

_REASON_TEMPLATES = {
    IgnoreReason.EXCLUDED: "struck out",
    IgnoreReason.BANNED: "banned",
    IgnoreReason.BELOW_MIN_COUNT: "rarer than the minimum count",
    IgnoreReason.UNSEEN_WORD: "never seen in training",
    IgnoreReason.OUT_OF_VOCABULARY: "not in the vocabulary",
    IgnoreReason.UNSEEN_CATEGORY: "{value} was never seen in training",
    IgnoreReason.MISSING_VALUE: "no value",
    IgnoreReason.CONSTANT_COLUMN: "constant in the training rows, so it tells nothing",
}


def describe_ignore_reason(ignored: IgnoredFeature) -> str:
    """Return the short phrase for `ignored.code`."""
    return _REASON_TEMPLATES[ignored.code].format(value=quote_text(ignored.value or ""))


@dataclass(frozen=True, kw_only=True)
class DescribedIgnored(IgnoredFeature):
    """An ignored feature whose `reason` is its `code` as text."""

    reason: str


class DescribedExplanation(Explanation):
    """The explanation of the Python API and the JSON output, which give each ignored feature's reason as text."""

    @classmethod
    def from_explanation(cls, source: Explanation) -> Self:
        """Copy `source`, adding a `reason` to each ignored feature."""
        ignored: list[IgnoredFeature] = [
            DescribedIgnored(
                kind=item.kind,
                feature=item.feature,
                code=item.code,
                value=item.value,
                column_name=item.column_name,
                reason=describe_ignore_reason(item),
            )
            for item in source.ignored
        ]
        return cls(
            model=source.model,
            example=source.example,
            tokens=source.tokens,
            terms=source.terms,
            ignored=ignored,
            masked_words=source.masked_words,
            masked_tokens=source.masked_tokens,
        )

    def as_dict(self) -> dict[str, Any]:
        """Return the JSON-serializable explanation, with its "words" and the reasons under "notes"."""
        notes = [f"{item.feature}: {describe_ignore_reason(item)}" for item in self.ignored]
        by_word = group_terms_by_word(self)
        words = [
            {"text": entry.feature, "kind": entry.kind, "log_likelihood": self.key_by_class(entry.log_likelihood)}
            for entry in by_word.terms
        ]
        return super().as_dict() | {"baseline": self.key_by_class(by_word.baseline), "words": words, "notes": notes}
