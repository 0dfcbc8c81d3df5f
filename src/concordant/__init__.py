"""How well does a score rank an outcome? The AUC, the C-index and Mann-Whitney's U."""

# Names load on first use, so that `concordant --help` does not wait for Numba.
# __init__.pyi lists them, for type checkers and for this loader alike.
import lazy_loader

from concordant import migration as _migration  # noqa: F401  for `pickle.load` of old results

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
