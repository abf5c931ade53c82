"""Where a copy lies at another path than the checkout, this points editable installs at the copy.

It is for an environment outside the repository, such as conda's or Poetry's, whose files cannot be rewritten.
"""
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

CHECKOUT = os.environ.get("ASSAY_CHECKOUT", "").splitlines()
COPY = os.environ.get("ASSAY_COPY", "")


def moved(value: object, depth: int = 3) -> object:
    """The value with each path into the checkout replaced, or the very same object if it has none."""
    if isinstance(value, str):
        return next((COPY + value[len(name) :] for name in CHECKOUT if (value + "/").startswith(name + "/")), value)
    if depth == 0 or type(value) not in (dict, list, set, tuple):
        return value
    old = list(value.items() if isinstance(value, dict) else value)
    new = [moved(item, depth - (not isinstance(value, dict))) for item in old]
    return value if all(a is b for a, b in zip(old, new)) else type(value)(new)


def listed_in_pth_files() -> list:
    """Python leaves out those that it cannot see, and a sandbox hides the checkout."""
    paths = []
    for folder in sys.path:
        if not folder.endswith("-packages") or not os.access(folder, os.R_OK):
            continue
        for name in sorted(os.listdir(folder)):
            file = os.path.join(folder, name)
            if name.endswith(".pth") and not name.startswith(".") and os.access(file, os.R_OK):
                with open(file, encoding="utf-8-sig", errors="surrogateescape") as lines:
                    paths += [os.path.normpath(os.path.join(folder, line.rstrip())) for line in lines]
    return paths


def relocate() -> None:
    sys.path[:] = moved(sys.path)
    for path in listed_in_pth_files():
        if moved(path) is not path and moved(path) not in sys.path:
            sys.path.append(moved(path))
    # setuptools, Hatch, meson-python and scikit-build each install a finder, with a table of paths in it or beside it.
    for finder in sys.meta_path:
        for holder in (finder, sys.modules.get(getattr(finder, "__module__", ""))):
            for name, value in list(getattr(holder, "__dict__", {}).items()):
                if not name.startswith("__") and moved(value) is not value:
                    setattr(holder, name, moved(value))


_here = os.path.dirname(__file__)
_later = sys.path[sys.path.index(_here) + 1 :] if _here in sys.path else []
_hidden = PathFinder.find_spec("sitecustomize", [folder for folder in _later if folder != _here])
try:
    if _hidden and _hidden.loader:
        sys.modules["sitecustomize"] = module_from_spec(_hidden)
        _hidden.loader.exec_module(sys.modules["sitecustomize"])
finally:
    relocate()
