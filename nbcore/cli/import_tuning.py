"""Import work that the short commands skip. On most files, imports take longer than the model does."""

import importlib.util
import sys
from importlib.machinery import PathFinder
from types import ModuleType

_UNUSED_NUMPY_SUBMODULES = ("testing", "f2py", "polynomial", "fft", "ctypeslib")
# The later Unicode planes hold no punctuation.
_PUNCTUATION_CODE_POINTS = range(0x20000)


class _PandasImportBlocker:
    """A `sys.meta_path` finder that makes pandas appear not to be installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("importing pandas is disabled for this command")


def block_pandas_import() -> None:
    """Arrow imports pandas only for isinstance checks."""
    sys.meta_path.insert(0, _PandasImportBlocker())


def defer_numpy_submodules() -> None:
    """Importing SciPy reads every attribute of `numpy`, which would load these unused submodules (about 0.15 s)."""
    import numpy

    for name in _UNUSED_NUMPY_SUBMODULES:
        setattr(numpy, name, _register_lazy_module("numpy", name))


def narrow_clevercsv_scan() -> None:
    """Importing `clevercsv.escape` scans `range(sys.maxunicode + 1)` for punctuation, which takes about 0.1 s."""
    module = _register_lazy_module("clevercsv", "escape")
    module.range = lambda _: _PUNCTUATION_CODE_POINTS  # type: ignore[attr-defined]


def _register_lazy_module(package: str, name: str) -> ModuleType:
    """Add the submodule `name` to `sys.modules` without importing `package`. Its code runs on first use."""
    package_spec = importlib.util.find_spec(package)
    spec = package_spec and PathFinder.find_spec(f"{package}.{name}", package_spec.submodule_search_locations)
    if spec is None or spec.loader is None:
        return ModuleType(name)
    spec.loader = importlib.util.LazyLoader(spec.loader)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
