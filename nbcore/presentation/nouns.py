"""Substitution of the presenter's nouns for the generic ones in generated text."""

import re
from collections.abc import Iterable, Mapping

_IRREGULAR_PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}


def pluralize_noun(noun: str) -> str:
    """Return the English plural of `noun`, which may be a phrase that ends in its head noun."""
    prefix, separator, head = noun.rpartition(" ")
    if head in _IRREGULAR_PLURALS:
        return f"{prefix}{separator}{_IRREGULAR_PLURALS[head]}"
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    if noun.endswith("sis"):
        return f"{noun[:-2]}es"
    return f"{noun}es" if noun.endswith(("s", "x", "z", "ch", "sh")) else f"{noun}s"


def filter_names_with_nouns(names: Iterable[str], nouns: Iterable[str]) -> list[str]:
    """Return those of `names` that contain one of `nouns`; `replace_nouns` need not protect the others."""
    pattern = re.compile("|".join(nouns), re.IGNORECASE)
    return list(filter(pattern.search, names))


def replace_nouns(text: str, replacements: Mapping[str, str], protected_names: Iterable[str] = ()) -> str:
    """Replace each singular key of `replacements`, and its plural, except in quotes and in `protected_names`.

    >>> replace_nouns("A message in 3 classes: “message”.", {"message": "email", "class": "category"})
    'An email in 3 categories: “message”.'
    """
    forms = {**replacements, **{pluralize_noun(old): pluralize_noun(new) for old, new in replacements.items()}}
    if not forms:
        return text
    noun_pattern = rf"\b(?P<article>an? )?(?P<noun>{'|'.join(forms)})\b"
    names = [
        re.escape(name)
        for name in protected_names
        if name.lower() not in forms and re.search(noun_pattern, name, re.IGNORECASE)
    ]

    def replace_match(match: re.Match[str]) -> str:
        if not match["noun"]:
            return match[0]
        phrase = forms.get(match["noun"].lower(), match["noun"])
        if match["article"]:
            starts_with_vowel = re.match(r"(?!u[sn][aei]|eu)[aeiou]", phrase, re.IGNORECASE)
            phrase = f"{'an' if starts_with_vowel else 'a'} {phrase}"
        return phrase[0].upper() + phrase[1:] if match[0][0].isupper() else phrase

    return re.sub("|".join(["“[^”]*”", *names, noun_pattern]), replace_match, text, flags=re.IGNORECASE)
