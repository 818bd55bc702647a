"""Loading the Python in a user's project, afresh once it has been edited."""

import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.code_files import rests_on
from runthrough.spec.hashes import digest

# Installed packages have these names too (`agents` is the OpenAI Agents SDK), so ours load under others.
_RESERVED = ("agents", "tools")


class _Loaded:
    """The project whose modules are in `sys.modules`, and the source of each."""

    def __init__(self) -> None:
        self.root: Path | None = None
        self.sources: dict[str, tuple[Path, bytes]] = {}
        self.hashed: dict[Path, bytes] = {}

    def switch_to(self, root: Path) -> None:
        known = [*self.sources.values(), *self.hashed.items()]
        edited = any(not file.is_file() or file.read_bytes() != source for file, source in known)
        if root == self.root and not edited:
            return
        self.remember()
        for name in self.sources:
            sys.modules.pop(name, None)
        if str(self.root) in sys.path:
            sys.path.remove(str(self.root))
        sys.path.append(str(root))
        self.root, self.sources, self.hashed = root, {}, {}

    def remember(self) -> None:
        """Note the modules that came from the project's own folder, not from an environment kept inside it."""
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if name in self.sources or name == "__main__" or not str(file).startswith(str(self.root)):
                continue
            top = Path(self.root or "", name.removeprefix("_runthrough_").partition(".")[0])
            if (path := Path(str(file))).is_file() and (path.with_suffix("") == top or top in path.parents):
                self.sources[name] = path, path.read_bytes()


_loaded = _Loaded()


def load_module(root: Path, name: str) -> ModuleType:
    """The module of that name: the project's own file if there is one, else an installed one."""
    _loaded.switch_to(root)
    file = root / f"{name}.py"
    own_name = f"_runthrough_{name}" if name in _RESERVED and file.is_file() else name
    if own_name in _loaded.sources:
        return sys.modules[own_name]
    # Cached bytecode is told from its source by size and whole seconds, which a quick edit defeats.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    importlib.invalidate_caches()
    try:
        return _execute(own_name, file) if file.is_file() else importlib.import_module(name)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{_where(error, root) or name}: {type(error).__name__}: {error}") from error
    finally:
        sys.dont_write_bytecode = writes_bytecode
        _loaded.remember()


def load_function(root: Path, address: str) -> Callable[..., Any]:
    """The function at `module:function`."""
    module_name, _, name = address.rpartition(":")
    if not module_name or not name:
        raise InputError(f'"{address}" should be written module:function.')
    module = load_module(root, module_name.removesuffix(".py"))
    function = getattr(module, name, None)
    if not callable(function):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        public = [key for key in own if not key.startswith("_")]
        raise InputError(f'{module_name} has no function "{name}".{did_you_mean(name, public)}')
    return function  # type: ignore[no-any-return]


def code_hash(root: Path, module: ModuleType) -> str:
    """A hash of the module's source and of the project's other files that it imports or names, at any remove."""
    _loaded.switch_to(root)
    found, queue = {module.__name__: module}, [module]
    for importer in queue:
        for value in vars(importer).values():
            name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
            if name in _loaded.sources and name not in found:
                found[name] = sys.modules[name]
                queue.append(found[name])
    own = Path(getattr(module, "__file__", None) or "")
    loaded = filter(Path.is_file, (Path(getattr(each, "__file__", None) or "") for each in found.values()))
    folders = getattr(sys.modules.get(module.__name__.partition(".")[0]), "__path__", [])
    package = next(map(Path, folders), None)
    files = {}
    # The others go by their paths, which are the same whether or not a lazy import has loaded them yet.
    for file in rests_on(root, list(loaded), package):
        base = package.parent if package and package in file.parents else root
        files[module.__name__ if file == own else Path(os.path.relpath(file, base)).as_posix()] = file
    held = {file: file.read_bytes() for file in files.values()}
    _loaded.hashed |= held  # so that an edit loads the code afresh, which may have read the file as it was imported
    return digest({name: held[file].replace(b"\r\n", b"\n") for name, file in files.items()})


def _execute(name: str, file: Path) -> ModuleType:
    if name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(file):
        name = f"_runthrough_{name}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _where(error: BaseException, root: Path) -> str | None:
    """The last line of the project's own code that the error came through."""
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
    own = [f"{Path(file).relative_to(root).as_posix()}:{line}" for file, line in frames if root in Path(file).parents]
    return own[-1] if own else None
