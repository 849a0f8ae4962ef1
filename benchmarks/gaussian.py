"""Number columns against scikit-learn's GaussianNB: the probability map, and a table of a million rows."""

import numpy as np
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from benchmarks.harness import measure_min_time, report_speedup
from nbcore import NaiveBayes
from nbcore.inspection.decision_surface import FeaturePair


def main() -> None:
    _benchmark_probability_map()
    _benchmark_fit_and_score()


def _benchmark_probability_map() -> None:
    flowers, species = load_iris(return_X_y=True)
    petals = flowers[:, 2:]
    model = NaiveBayes().fit(petals, species).model_
    peer = GaussianNB(var_smoothing=0).fit(petals, species)
    x, y = model.kinds
    surface = FeaturePair.from_columns(model, x, y).compute_surface(400)
    mesh = np.column_stack([grid.ravel() for grid in np.meshgrid(surface.x, surface.y)])
    our_result = measure_min_time(lambda: FeaturePair.from_columns(model, x, y).compute_surface(400).posterior, 20)
    report_speedup("Probability map, 400 × 400", our_result, measure_min_time(lambda: peer.predict_proba(mesh), 20), 5)
    _print_max_difference(surface.posterior.reshape(3, -1).T, peer.predict_proba(mesh))


def _benchmark_fit_and_score() -> None:
    generator = np.random.default_rng(0)
    labels = generator.integers(0, 3, 1_000_000)
    rows = generator.normal(1000 + 0.2 * labels[:, None], 1 + generator.random(20))
    our_result = measure_min_time(lambda: NaiveBayes().fit(rows, labels).score(rows, labels), 5)
    peer = measure_min_time(lambda: GaussianNB().fit(rows, labels).score(rows, labels), 5)
    report_speedup("Fit and score, 1,000,000 × 20", our_result, peer, 2.5)
    models = NaiveBayes(), GaussianNB(var_smoothing=0)
    _print_max_difference(*(model.fit(rows, labels).predict_proba(rows[:100_000]) for model in models))


def _print_max_difference(our_result: np.ndarray, peer: np.ndarray) -> None:
    print(f"  largest difference between the posteriors: {np.abs(our_result - peer).max():.1e}", flush=True)
