import importlib.util
import sys
from pathlib import Path

# `training` is no part of the package. Putting the checkout on the path would hide the installed kbuild.
_spec = importlib.util.spec_from_file_location(
    "training", Path(__file__).parents[2] / "training" / "__init__.py"
)
sys.modules["training"] = importlib.util.module_from_spec(_spec)
