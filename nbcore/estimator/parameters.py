"""The estimator's parameters: conversion to `Settings`, attribute access and `repr`."""

import reprlib
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from nbcore.data.conversion import build_string_array
from nbcore.errors import InputError
from nbcore.settings import SETTING_SPECS, Settings

_MAX_REPR_ARGUMENTS_LENGTH = 64


def build_settings(values: dict[str, Any], classes: Sequence[str]) -> Settings:
    """Accept what scikit-learn does: NumPy values, labels of any type, and priors listed in the order of `classes`."""
    values = {
        name: value.tolist() if isinstance(value, np.generic | np.ndarray) else value for name, value in values.items()
    }
    if (positive_class := values.get("catch")) is not None:
        values["catch"] = build_string_array([positive_class])[0].as_py()
    if isinstance(class_map := values.get("class_map"), Mapping):
        names, targets = (build_string_array(items).to_pylist() for items in (class_map, class_map.values()))
        values["class_map"] = dict(zip(names, targets, strict=True))
    priors = "learnt" if values.get("priors") is None else values["priors"]
    if not isinstance(priors, str | Mapping):
        if len(priors) != len(classes):
            raise InputError(f"priors has {len(priors)} values for {len(classes)} classes; give one for each class.")
        priors = dict(zip(classes, priors, strict=True))
    if isinstance(priors, Mapping):
        priors = dict(zip(build_string_array(priors).to_pylist(), map(float, priors.values()), strict=True))
    return Settings.from_dict(values | {"priors": priors})


def build_settings_without_priors(values: dict[str, Any]) -> Settings:
    """Like `build_settings`, but ignore the priors, whose validation may need the classes."""
    return build_settings(values | {"priors": None}, classes=())


def add_parameter_attributes[T: type](estimator_class: T) -> T:
    """Give `estimator_class` a property for each setting. Assigning to one calls `set_params`."""

    def build_property(name: str, default: Any) -> property:
        return property(
            fget=lambda estimator: estimator.get_params().get(name, copy(default)),
            fset=lambda estimator, value: estimator.set_params(**{name: value}),
            doc=f"The {name} setting.",
        )

    for name, spec in SETTING_SPECS.items():
        setattr(estimator_class, name, build_property(name, spec.default))
    return estimator_class


def format_parameters(parameters: Mapping[str, Any]) -> str:
    """Format `parameters` as keyword arguments on one short line. `...` replaces those that do not fit."""
    arguments = [f"{name}={' '.join(reprlib.repr(value).split())}" for name, value in parameters.items()]
    kept_arguments: list[str] = []
    for argument in arguments:
        if len(", ".join([*kept_arguments, argument])) <= _MAX_REPR_ARGUMENTS_LENGTH:
            kept_arguments.append(argument)
    return ", ".join(kept_arguments if kept_arguments == arguments else [*kept_arguments, "..."])
