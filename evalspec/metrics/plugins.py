"""Users' own metrics. Code is loaded only when the person who runs evalspec names it, never by a spec."""

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path

from evalspec.errors import InputError, Place


def load_plugins(names: Iterable[str]) -> None:
    """Import each module, given by its name or its file, so that it registers its metrics."""
    for name in names:
        try:
            _load(name)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            remedy = "give `--plugin` a module's name or a .py file that imports without an error"
            raise InputError(f"cannot load the plugin: {type(error).__name__}: {error}", Place(name), remedy) from error


def _load(name: str) -> None:
    path = Path(name if name.endswith(".py") else f"{name}.py")
    if not name.endswith(".py") and not path.is_file():
        importlib.import_module(name)
        return
    key = f"evalspec_plugin:{path.resolve()}"
    found = importlib.util.spec_from_file_location(key, path)
    if key not in sys.modules and found is not None and found.loader is not None:
        sys.modules[key] = importlib.util.module_from_spec(found)
        try:
            found.loader.exec_module(sys.modules[key])
        except BaseException:
            del sys.modules[key]
            raise
