"""Schema inference: `RawTable` to `Dataset`."""
