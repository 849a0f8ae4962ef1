"""Locations of the checkout and of the test inputs."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
REAL_DATA = ROOT.parent / "shared" / "data"


PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))
