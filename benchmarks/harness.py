"""Timing against a peer in the same run."""

import gc
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import psutil

REAL_DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"
_SAMPLE_INTERVAL_SECONDS = 0.02
_MEASURE_PROCESS_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure_min_time(function: Callable[[], object], repeat_count: int = 3) -> float:
    """Return the minimum seconds over `repeat_count` calls of `function`."""
    times = []
    for _ in range(repeat_count):
        gc.collect()
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def measure_interleaved(
    our_function: Callable[[], object], peer_function: Callable[[], object], repeat_count: int = 3
) -> tuple[float, float]:
    """Return the minimum seconds of each function. Calls alternate, because CPU speed drifts."""
    times = [(measure_min_time(our_function, 1), measure_min_time(peer_function, 1)) for _ in range(repeat_count)]
    return min(pair[0] for pair in times), min(pair[1] for pair in times)


def measure_process(command: Sequence[object], repeat_count: int = 3) -> tuple[float, float]:
    """Return the seconds and peak megabytes of `command`. A small parent process keeps our own peak RSS out."""
    runs = [
        subprocess.check_output([sys.executable, "-c", _MEASURE_PROCESS_SCRIPT, *map(str, command)])
        for _ in range(repeat_count)
    ]
    seconds, peak = min(tuple(map(float, run.split())) for run in runs)
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure_peak_megabytes(process_id: int, function: Callable[[], object]) -> float:
    """Return the peak resident memory of the process `process_id`, sampled while `function` runs."""
    process = psutil.Process(process_id)
    is_finished = Event()

    def sample_peak_bytes() -> int:
        peak_bytes = 0
        while not is_finished.wait(_SAMPLE_INTERVAL_SECONDS):
            peak_bytes = max(peak_bytes, process.memory_info().rss)
        return peak_bytes

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(sample_peak_bytes)
        try:
            function()
        finally:
            is_finished.set()
    return future.result() / 1e6


def report_speedup(name: str, our_value: float, peer_value: float, min_speedup: float | None = None) -> float:
    """Print and return the peer's time over ours, flagged if below `min_speedup`."""
    _print_result(
        name,
        f"{peer_value / our_value:.1f}× faster",
        our_value,
        peer_value,
        min_speedup and f"at least {min_speedup:g}×",
        peer_value / our_value >= (min_speedup or 0),
    )
    return peer_value / our_value


def report_mean_speedup(name: str, ratios: Sequence[float], goal: float) -> None:
    mean = statistics.geometric_mean(ratios)
    print(f"{name:58} {f'{mean:.1f}× faster':>15}  goal: at least {goal:g}×{'' if mean >= goal else '  MISSED'}")


def report_cost_ratio(
    name: str, our_value: float, baseline_value: float, max_ratio: float | None = None, unit: str = "s"
) -> None:
    """Print our time or memory over the baseline's, flagged if above `max_ratio`."""
    is_met = max_ratio is None or our_value / baseline_value <= max_ratio
    _print_result(
        name,
        f"{our_value / baseline_value:.2f}× as much",
        our_value,
        baseline_value,
        max_ratio and f"at most {max_ratio:g}×",
        is_met,
        unit,
    )


def _print_result(
    name: str, ratio: str, our_value: float, baseline_value: float, goal: object, is_met: bool, unit: str = "s"
) -> None:
    goal_text = f"  goal: {goal}{'' if is_met else '  MISSED'}" if goal else ""
    print(f"{name:58} {ratio:>15}  ({our_value:.4g} {unit} against {baseline_value:.4g} {unit}){goal_text}", flush=True)
