"""Speed, as ratios to a peer in the same run. `python -m benchmarks [NAME…]` calls each module's `main`."""
