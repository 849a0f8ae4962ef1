"""Bayes' theorem for one hypothesis H and evidence E, in exact fractions.

>>> prior = to_exact_fraction(0.6)
>>> BayesUpdate.from_likelihoods(prior, compute_smoothed_frequency(5, 6), compute_smoothed_frequency(1, 4)).posterior
Fraction(5, 6)
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from nbcore.errors import InputError


def to_exact_fraction(value: float, denominator: int = 1) -> Fraction:
    """Return `value` / `denominator`, parsing `value` as a decimal so that 0.8 × 0.3 is exactly 0.24."""
    return Fraction(str(value)) / denominator


def compute_smoothed_frequency(event_count: int, case_count: int, alpha: float = 0) -> Fraction:
    """Return `event_count` / `case_count` after adding the pseudocount `alpha` to both outcomes."""
    if not 0 <= event_count <= case_count:
        raise InputError(
            f"Evidence cannot be seen in {event_count:,} of {case_count:,} cases; use a count from 0 to {case_count:,}."
        )
    if case_count == 0 and alpha == 0:
        raise InputError("The case count and alpha are both 0; give at least one case, or an alpha above 0.")
    pseudocount = to_exact_fraction(alpha)
    return (event_count + pseudocount) / (case_count + 2 * pseudocount)


@dataclass(frozen=True)
class BayesUpdate:
    """One application of Bayes' theorem, to the inputs P(H), P(E | H) and P(E)."""

    prior: Fraction
    likelihood_if_true: Fraction
    evidence: Fraction

    def __post_init__(self) -> None:
        _validate_probabilities(self.prior, self.likelihood_if_true, self.evidence)

    @classmethod
    def from_likelihoods(cls, prior: Fraction, if_true: Fraction, if_false: Fraction) -> Self:
        """Derive P(E) by total probability from `if_true`, P(E | H), and `if_false`, P(E | not H)."""
        _validate_probabilities(if_false)
        return cls(prior, if_true, prior * if_true + (1 - prior) * if_false)

    @property
    def joint(self) -> Fraction:
        """P(H and E)."""
        return self.prior * self.likelihood_if_true

    @property
    def joint_if_false(self) -> Fraction:
        """P(not H and E)."""
        return self.evidence - self.joint

    @property
    def likelihood_if_false(self) -> Fraction:
        """P(E | not H), as implied by the inputs. Requires `prior` < 1."""
        return self.joint_if_false / (1 - self.prior)

    @property
    def posterior(self) -> Fraction:
        """P(H | E), computed even for inconsistent inputs. Requires `evidence` > 0."""
        return self.joint / self.evidence

    @property
    def evidence_range(self) -> tuple[Fraction, Fraction]:
        """The minimum and maximum of P(E), given the other two inputs."""
        return self.joint, self.joint + 1 - self.prior

    @property
    def has_posterior(self) -> bool:
        """Whether `posterior` is defined and at most 1."""
        return self.evidence > 0 and self.joint <= self.evidence

    @property
    def is_consistent(self) -> bool:
        """Whether P(E) is within `evidence_range`."""
        minimum, maximum = self.evidence_range
        return minimum <= self.evidence <= maximum

    @property
    def is_valid(self) -> bool:
        """Whether the inputs are consistent and the posterior is defined."""
        return self.is_consistent and self.evidence > 0


def chain_bayes_updates(
    prior: Fraction,
    observations: Iterable[tuple[Fraction, Fraction]],
    create_update: Callable[[Fraction, Fraction, Fraction], BayesUpdate] = BayesUpdate.from_likelihoods,
) -> list[BayesUpdate]:
    """Call `create_update(prior, *observation)` for each of `observations`, with each posterior as the next prior.

    The chain stops after an update that has no posterior.
    """
    updates: list[BayesUpdate] = []
    for observation in observations:
        update = create_update(prior, *observation)
        updates.append(update)
        if not update.has_posterior:
            break
        prior = update.posterior
    return updates


def _validate_probabilities(*values: Fraction) -> None:
    for value in values:
        if not 0 <= value <= 1:
            raise InputError(f"A probability cannot be {float(value):g}; use a value from 0 to 1.")
