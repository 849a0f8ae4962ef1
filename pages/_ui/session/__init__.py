"""The state of each browser tab."""
