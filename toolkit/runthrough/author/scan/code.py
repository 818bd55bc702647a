"""Python source as syntax trees, and following a name to where it was defined."""

import ast
import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from runthrough.author.openapi_schemas import SECRET_NAME, as_dict, as_list

Function = ast.FunctionDef | ast.AsyncFunctionDef
_FARTHEST = 12


@dataclass
class Sources:
    """The files of one scan, and the calls and base classes in them, each by its last name."""

    modules: dict[str, list[Module]] = field(default_factory=dict)
    calls: dict[str, list[Node]] = field(default_factory=dict)
    bases: dict[str, list[Node]] = field(default_factory=dict)


class Module:
    """One file. `bound` has what each name was given, by the function or class that it was given in."""

    def __init__(self, path: Path, label: str, text: str, sources: Sources) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(_cells(text) if path.suffix == ".ipynb" else text)
        self.path, self.label, self.sources = path, label, sources
        self.parts = path.parent.parts if path.stem == "__init__" else (*path.parent.parts, path.stem)
        sources.modules.setdefault(self.parts[-1], []).append(self)
        self.imports: dict[str, str] = {}
        self.parent: dict[ast.AST, ast.AST] = {}
        self.bound: dict[tuple[ast.AST, str], list[ast.AST]] = defaultdict(list)
        self.methods: dict[str, list[ast.Call]] = defaultdict(list)
        self.nodes: list[Node] = []
        self.origins: dict[ast.AST, Node] = {}
        self._references: dict[str, ast.Name] = {}
        for node in ast.walk(self.tree):
            self.parent |= dict.fromkeys(ast.iter_child_nodes(node), node)
            self._note(node)
        self.nodes.sort(key=lambda node: node.line)
        for each in self.nodes:
            if isinstance(each.tree, ast.Call):
                sources.calls.setdefault(each.name, []).append(each)
            for base in map(each.at, getattr(each.tree, "bases", ())):
                sources.bases.setdefault(base.name, []).append(base)

    def scopes(self, node: ast.AST) -> Iterator[ast.AST]:
        """From the innermost outwards."""
        while node in self.parent:
            node = self.parent[node]
            if isinstance(node, Function | ast.ClassDef | ast.Module):
                yield node

    def imported(self, dotted: str) -> Node | None:
        """What a name imported here is, if it is in a file of the scan. Of several such files, the nearest."""
        names = dotted.lstrip(".").split(".")
        above = self.path.parts[: -(len(dotted) - len(dotted.lstrip(".")))]
        for length in range(len(names), -bool(above), -1):
            parts, rest = (*above, *names[:length]), names[length:]
            fitting = [each for each in self.sources.modules.get(parts[-1], ()) if each.parts[-len(parts) :] == parts]
            for module in sorted(fitting, key=lambda each: -len(set(each.path.parents) & set(self.path.parents))):
                if not rest:
                    return Node(module, module.tree)
                if len(rest) == 1 and module is not self and (found := module.top(rest[0])):
                    return found
        return None

    def top(self, name: str) -> Node | None:
        if given := self.bound.get((self.tree, name)):
            return Node(self, given[-1])
        return Node(self, self._references.setdefault(name, ast.Name(name))) if name in self.imports else None

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Import():
                for each in node.names:
                    package = each.name.partition(".")[0]
                    self.imports[each.asname or package] = each.name if each.asname else package
            case ast.ImportFrom():
                start = "." * node.level + (f"{node.module}." if node.module else "")
                self.imports |= {each.asname or each.name: start + each.name for each in node.names}
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.bound[next(self.scopes(node)), node.name].append(node)
            case ast.Assign():
                for target in node.targets:
                    self._bind(target, node.value)
            case ast.AnnAssign(target=name, value=value) | ast.withitem(optional_vars=name, context_expr=value):
                if name and value:
                    self._bind(name, value)
            case ast.Call(func=ast.Attribute(attr=method)):
                self.methods[method].append(node)
        if isinstance(node, Function | ast.ClassDef | ast.Call | ast.Dict):
            self.nodes.append(Node(self, node))

    def _bind(self, target: ast.AST, value: ast.AST) -> None:
        if isinstance(target, ast.Name):
            self.bound[next(self.scopes(target)), target.id].append(value)
        elif isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == "self":
            owner = next((each for each in self.scopes(target) if isinstance(each, ast.ClassDef)), self.tree)
            self.bound[owner, target.attr].append(value)
        elif isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
            for pair in zip(target.elts, value.elts, strict=True):
                self.parent[pair[0]] = target  # the walk has not come this far down yet
                self._bind(*pair)


@dataclass(frozen=True)
class Node:
    """A piece of syntax, with the file that gives its names their meaning."""

    module: Module
    tree: ast.AST

    def at(self, tree: ast.AST) -> Node:
        return Node(self.module, tree)

    @property
    def line(self) -> int:
        return int(getattr(self.tree, "lineno", 1))

    @property
    def dotted(self) -> str:
        """What it names or calls, with its import spelled out: `agents.Agent`."""
        tree, names = self.tree.func if isinstance(self.tree, ast.Call) else self.tree, list[str]()
        while isinstance(tree, ast.Attribute | ast.Subscript):
            names, tree = [tree.attr, *names] if isinstance(tree, ast.Attribute) else names, tree.value
        return ".".join([self.module.imports.get(tree.id, tree.id) if isinstance(tree, ast.Name) else "", *names])

    @property
    def name(self) -> str:
        return self.tree.name if isinstance(self.tree, Function | ast.ClassDef) else self.dotted.rpartition(".")[2]

    @property
    def variable(self) -> str:
        """The name that it is kept under, else that of the function or file that it stands in."""
        tree = self.tree
        while isinstance(above := self.module.parent.get(tree), ast.Await | ast.Attribute) or (
            isinstance(above, ast.Call) and above.func is tree
        ):
            tree = above
        target = above.targets[0] if isinstance(above, ast.Assign) else getattr(above, "target", None)
        target = target or getattr(above, "optional_vars", None)
        around = (getattr(scope, "name", "") for scope in self.module.scopes(tree))
        return getattr(target, "id", "") or getattr(target, "attr", "") or next(around, "") or self.module.parts[-1]

    @property
    def callee(self) -> Node:
        return self.at(self.tree.func if isinstance(self.tree, ast.Call) else self.tree)

    @property
    def receiver(self) -> Node | None:
        """What a method is called on, as it was defined."""
        tree = self.callee.tree
        return self.at(tree.value).origin if isinstance(tree, ast.Attribute) else None

    @property
    def decorators(self) -> list[Node]:
        return [self.at(each) for each in getattr(self.tree, "decorator_list", ())]

    @property
    def doc(self) -> str:
        return (ast.get_docstring(self.tree) or "") if isinstance(self.tree, Function | ast.ClassDef) else ""

    def given(self, *keys: str | int) -> Node | None:
        """The first that there is of these arguments of a call, keys of a dict or members of a class."""
        members: dict[object, ast.AST] = {}
        match self.tree:
            case ast.Call(args=args, keywords=keywords):
                members = {**dict(enumerate(args)), **{each.arg: each.value for each in keywords}}
            case ast.Dict(keys=names, values=values):
                members = {getattr(name, "value", None): value for name, value in zip(names, values, strict=True)}
            case ast.ClassDef():
                members = {key: own[-1] for key in keys if (own := self.module.bound.get((self.tree, str(key))))}
        spread = (each.given(*keys) for each in self.spread if each.is_dict and each != self)
        return next((self.at(members[key]) for key in keys if key in members), None) or next(filter(None, spread), None)

    @property
    def spread(self) -> list[Node]:
        """What a call is given with `**`."""
        keywords = self.tree.keywords if isinstance(self.tree, ast.Call) else ()
        return [self.at(each.value).origin for each in keywords if each.arg is None]

    @property
    def is_dict(self) -> bool:
        return isinstance(self.tree, ast.Dict) or (isinstance(self.tree, ast.Call) and self.dotted == "dict")

    @property
    def calls(self) -> list[Node]:
        """The calls of this function or class, in any file."""
        return [call for call in self.module.sources.calls.get(self.name, ()) if call.callee.origin == self]

    def text(self, *keys: str | int) -> str:
        given = self.given(*keys)
        return value if given and isinstance(value := given.value(), str) else ""

    @property
    def origin(self) -> Node:
        """Where it was defined, through assignments and imports. Itself, where that cannot be told."""
        known = self.module.origins
        if self.tree not in known:
            known[self.tree] = self  # what `x = x.parent` finds when it comes back here
            known[self.tree] = earlier.origin if (earlier := self._earlier()) else self
        return known[self.tree]

    def _earlier(self) -> Node | None:
        module, tree = self.module, self.tree
        match tree:
            case ast.Await() | ast.Starred() | ast.Subscript(value=ast.Name(), slice=ast.Slice()):
                return self.at(tree.value)
            case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
                for depth, scope in enumerate(module.scopes(tree)):
                    if isinstance(tree, ast.Attribute) != isinstance(scope, ast.ClassDef) and (
                        depth or isinstance(tree, ast.Attribute)
                    ):
                        continue
                    given = module.bound.get((scope, name), [])
                    before = [each for each in given if getattr(each, "end_lineno", 0) < self.line]
                    if given:
                        return self.at(max(before or given[:1], key=lambda each: self.at(each).line))
                    if isinstance(scope, Function) and name in _parameters(scope):
                        return self._passed(scope, name)
            case ast.Attribute(value=ast.Attribute() | ast.Name() | ast.Call()) if tree.attr != "value":
                owner = self.at(tree.value).origin
                if isinstance(owner.tree, ast.Module):
                    return owner.module.top(tree.attr)
                if member := (owner.callee.origin if isinstance(owner.tree, ast.Call) else owner).given(tree.attr):
                    return member
            case ast.Attribute(attr="value"):
                return self.at(tree.value)
        is_imported = isinstance(tree, ast.Name) and tree.id in module.imports
        return module.imported(self.dotted) if is_imported or isinstance(tree, ast.Attribute) else None

    def _passed(self, function: Function, name: str) -> Node | None:
        """The argument that a parameter is given, where its function is called in one place only."""
        owner = next(self.module.scopes(function))
        if (
            name in ("self", "cls")
            or len(calls := self.at(owner if function.name == "__init__" else function).calls) != 1
        ):
            return None
        positional = [each.arg for each in function.args.args if each.arg not in ("self", "cls")]
        if any(isinstance(each, ast.Starred) for each in getattr(calls[0].tree, "args", ())) or name not in positional:
            return calls[0].given(name)
        return calls[0].given(name, positional.index(name))

    def inside(self) -> Iterator[Node]:
        return map(self.at, ast.walk(self.tree))

    def returned(self) -> list[Node]:
        """What a function returns."""
        returns = (each for each in ast.walk(self.tree) if isinstance(each, ast.Return))
        return [self.at(each.value) for each in returns if each.value and next(self.module.scopes(each)) is self.tree]

    def items(self, depth: int = 0) -> list[Node]:
        """The members of a list, with lists inside it and added to it laid flat. Anything else is one item."""
        node = self.origin
        parts: list[ast.expr]
        match node.tree:
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts) | ast.BoolOp(values=parts):
                pass
            case ast.BinOp(left=first, right=second) | ast.IfExp(body=first, orelse=second):
                parts = [first, second]
            case ast.Call(func=ast.Name(id="list" | "tuple"), args=parts):
                pass
            case ast.ListComp(generators=[ast.comprehension(iter=first)]):
                parts = [first]
            case _:
                return [] if isinstance(node.tree, ast.Constant) and node.tree.value is None else [node]
        added = (node.at(call) for method in ("append", "extend") for call in node.module.methods.get(method, ()))
        parts = parts + [arg for call in added if call.receiver == node for arg in getattr(call.tree, "args", ())]
        return [item for part in parts for item in node.at(part).items(depth + 1)] if depth < 4 else [node]

    def value(self, depth: int = 0) -> object:
        """Its value where that is written out, and None for any part that only running it would give."""
        if depth > _FARTHEST or (isinstance(self.tree, ast.Name | ast.Attribute) and SECRET_NAME.search(self.name)):
            return None
        node = self.origin

        def of(tree: ast.AST | None) -> object:
            return tree and node.at(tree).value(depth + 1)

        match node.tree:
            case ast.Constant(value=str() | int() | float() as value):
                return value
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                return [of(each) for each in parts]
            case ast.Dict(keys=keys, values=values):
                return {str(of(key)): of(value) for key, value in zip(keys, values, strict=True) if key}
            case ast.JoinedStr(values=parts):
                return "".join(str(each.value) if isinstance(each, ast.Constant) else "…" for each in parts)
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                return "".join(text if isinstance(text := of(each), str) else "…" for each in (left, right))[:20_000]
            case ast.Call(func=ast.Attribute(attr="format" | "strip" | "lstrip", value=text)):
                return of(text)
            case ast.Call(args=[text]) if node.name in ("dedent", "cleandoc", "prompt_with_handoff_instructions"):
                return of(text)
        return None


def _parameters(function: Function) -> list[str]:
    return [each.arg for each in (*function.args.args, *function.args.kwonlyargs)]


def _cells(notebook: str) -> str:
    """A notebook's code, each line at the line of the file that holds it."""
    lines: list[str] = []
    at, line = 0, 0
    for cell in map(as_dict, as_list(as_dict(json.loads(notebook)).get("cells"))):
        source = "".join(map(str, cell.get("source") or ""))
        if cell.get("cell_type") != "code" or source.startswith("%%"):
            continue
        start = max(at, notebook.find(json.dumps(source.partition("\n")[0], ensure_ascii=False)[:-1], at))
        at, line = start, line + notebook.count("\n", at, start)
        lines += [""] * (line - len(lines)) + [
            "" if each.startswith(("%", "!")) else each for each in source.split("\n")
        ]
    return "\n".join(lines)
