"""The train/test split and the cached pipeline from a file to a `Run`."""
