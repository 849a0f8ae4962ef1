"""Helpers for assertions on diagnostics."""


def get_diagnostic(diagnostics, diagnostic_type):
    """Return the only item of `diagnostic_type` in `diagnostics`."""
    matches = [item for item in diagnostics if isinstance(item, diagnostic_type)]
    assert len(matches) == 1, f"Expected one {diagnostic_type.__name__} in {diagnostics}"
    return matches[0]
