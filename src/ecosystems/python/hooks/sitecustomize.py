"""Python loads this at each start. It sets assay's hooks, then loads the sitecustomize that it hides, if there is one."""
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

import assay_reports  # noqa: F401

_here = os.path.dirname(__file__)
_relocated = os.path.join(_here, "assay-relocated")
# A command's own PYTHONPATH may have dropped it.
if "ASSAY_COPY" in os.environ and _relocated not in sys.path:
    sys.path.insert(sys.path.index(_here) + 1, _relocated)
_hidden = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != _here])
if _hidden and _hidden.loader:
    sys.modules["sitecustomize"] = module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules["sitecustomize"])
