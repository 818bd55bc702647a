"""Where the example projects, notebooks and report notebooks are, in a wheel or a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]

EXAMPLES = _ROOT / "data"
NOTEBOOKS = _ROOT / "notebooks"
REPORTS = _ROOT / "reports"
