"""Evaluates expressions, as far as that is possible without side effects."""

import abc
import ast
import io
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate.static.values import (
    External,
    Function,
    Record,
    Scope,
    Select,
    StandIn,
    Unknown,
    first_unknown,
    resolved,
)

_MAX_STEPS = 500_000
_MAX_LENGTH = 1 << 21
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# No public method of these types touches anything outside this process.
_HARMLESS_TYPES = (str, bytes, list, tuple, dict, set, re.Match, re.Pattern, io.IOBase, PurePath)
_MUTATING_METHODS = {
    "add",
    "append",
    "clear",
    "extend",
    "insert",
    "pop",
    "remove",
    "setdefault",
    "update",
}
# These functions and methods never look at the items that they handle, so an unknown item leaves
# the other items known.
_TOLERATE_UNKNOWN_ITEMS = {"append", "copy", "dict", "extend", "get", "insert", "items", "keys"}
_TOLERATE_UNKNOWN_ITEMS |= {"list", "pop", "setdefault", "tuple", "update", "values"}
_BUILT_IN: dict[str, Any] = {
    function.__name__: function
    for function in (all, any, bool, dict, enumerate, filter, int, len, list, map, max, min)
} | {function.__name__: function for function in (range, reversed, set, sorted, str, tuple, zip)}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.BitOr: operator.or_,
    ast.Div: operator.truediv,
    ast.Eq: operator.eq,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, whole: item in whole,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Mod: operator.mod,
    ast.Not: operator.not_,
    ast.NotEq: operator.ne,
    ast.NotIn: lambda item, whole: item not in whole,
    ast.Sub: operator.sub,
    ast.USub: operator.neg,
}
# An operation raises one of these for operands that it cannot take. Its result is then unknown.
EVALUATION_ERRORS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    OSError,
    TypeError,
    ValueError,
    re.error,
)


class ExpressionEvaluator(abc.ABC):
    """The half of the interpreter that evaluates expressions. `Interpreter` adds statements."""

    def __init__(self) -> None:
        self.unknown_condition: Unknown | None = None
        """The unknown condition that decides whether the current code runs, if there is one."""
        self._steps = 0

    @abc.abstractmethod
    def external(self, name: str, origin: str) -> Any:
        """Returns the value of a dotted name that the project does not define."""

    @abc.abstractmethod
    def call_function(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Runs a function that the project defines, and returns its result."""

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        """Stores a value in the variable, item or attribute that `target` names."""

    def unknown(self, node: ast.AST, scope: Scope) -> Unknown:
        """Returns an Unknown that quotes the node's source and gives its file and line."""
        text = ast.unparse(node).partition("\n")[0]
        short = text if len(text) <= 70 else f"{text[:67]}..."
        return Unknown(f"`{short}` at {scope.file.name}:{getattr(node, 'lineno', 1)}")

    def count_step(self, scope: Scope) -> None:
        """Counts one step of work, and raises an error once there have been too many."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            cause = f"takes more than {_MAX_STEPS:,} steps to read"
            raise BazelwheelError(scope.file, cause, "Comment out its longest loop for this run.")

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        """Returns an expression's value, or an Unknown if that fails or is too large."""
        self.count_step(scope)
        try:
            found = self._evaluate(node, scope)
        except EVALUATION_ERRORS:
            return self.unknown(node, scope)
        is_huge = isinstance(found, str | bytes | list | tuple) and len(found) > _MAX_LENGTH
        return self.unknown(node, scope) if is_huge else found

    def truth(self, node: ast.expr, scope: Scope) -> bool | Unknown:
        """Returns whether a condition holds, or an Unknown if that cannot be told."""
        value = self.evaluate(node, scope)
        return self.unknown(node, scope) if first_unknown(value) else bool(value)

    def _evaluate(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.Constant(str(text)) if _SURROGATE.search(text):
                return Unknown(f"{self.unknown(node, scope).origin}, which UTF-8 cannot hold")
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._variable(name, node, scope)
            case ast.List(items) | ast.Set(items):
                return self._items(items, scope)
            case ast.Tuple(items):
                return tuple(self._items(items, scope))
            case ast.Dict(keys, values):
                return self._dictionary(keys, values, scope)
            case ast.Attribute(owner, name):
                return self.attribute(self.evaluate(owner, scope), name, node, scope)
            case ast.Subscript(whole, index):
                container = self.evaluate(whole, scope)
                if _is_opaque(container):
                    return container
                return _unknown_key(container) or container[self.evaluate(index, scope)]
            case ast.Slice(lower, upper, step):
                return slice(
                    *(part and self.evaluate(part, scope) for part in (lower, upper, step))
                )
            case ast.Call():
                return self._call(node, scope)
            case ast.BinOp(left, kind, right):
                return self.apply_operator(
                    kind, self.evaluate(left, scope), self.evaluate(right, scope)
                )
            case ast.UnaryOp(kind, operand):
                return self.apply_operator(kind, self.evaluate(operand, scope))
            case ast.Compare(left, kinds, others):
                sides = [self.evaluate(side, scope) for side in (left, *others)]
                results = list(map(self.apply_operator, kinds, sides, sides[1:]))
                return first_unknown(results) or all(results)
            case ast.BoolOp(kind, operands):
                return self._short_circuit(operands, isinstance(kind, ast.Or), scope)
            case ast.IfExp(test, body, otherwise):
                if isinstance(holds := self.truth(test, scope), Unknown):
                    return holds
                return self.evaluate(body if holds else otherwise, scope)
            case ast.JoinedStr(parts):
                texts = [self.evaluate(part, scope) for part in parts]
                return first_unknown(texts) or "".join(texts)
            case ast.FormattedValue(inner, conversion, None):
                shown = self.evaluate(inner, scope)
                return first_unknown(shown) or (repr if conversion == ord("r") else str)(shown)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return list(self._comprehension(item, loops, Scope(scope.file, outer=scope)))
            case ast.DictComp(key, item, loops):
                pair = ast.copy_location(ast.Tuple([key, item], ast.Load()), node)
                return dict(self._comprehension(pair, loops, Scope(scope.file, outer=scope)))
        return self.unknown(node, scope)

    def _variable(self, name: str, node: ast.expr, scope: Scope) -> Any:
        holder: Scope | None = scope
        while holder and name not in holder.names:
            holder = holder.outer
        if not holder:
            return _BUILT_IN.get(name) or self.external(name, self.unknown(node, scope).origin)
        return resolved(holder.names[name])

    def attribute(self, owner: Any, name: str, node: ast.AST, scope: Scope) -> Any:
        """Returns `owner.name`, or an Unknown unless that attribute is known to be harmless."""
        if isinstance(owner, External):
            return self.external(f"{owner.name}.{name}", self.unknown(node, scope).origin)
        if isinstance(owner, Record) and name in owner.fields:
            return resolved(owner.fields[name])
        if (isinstance(owner, _HARMLESS_TYPES) or owner is str) and not name.startswith("_"):
            return getattr(owner, name)
        return owner if isinstance(owner, Unknown) else self.unknown(node, scope)

    def _items(self, nodes: Sequence[ast.expr], scope: Scope) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                several = self.evaluate(node.value, scope)
                items += [several] if isinstance(several, Unknown) else several
            else:
                items.append(self.evaluate(node, scope))
        return items

    def _dictionary(
        self, keys: Sequence[ast.expr | None], nodes: Sequence[ast.expr], scope: Scope
    ) -> dict[Any, Any]:
        """Evaluates a dictionary, in which an Unknown key stands for any further entries."""
        found: dict[Any, Any] = {}
        for key, node in zip(keys, nodes, strict=True):
            value = self.evaluate(node, scope)
            if key:
                found[self.evaluate(key, scope)] = value
            else:
                found |= {value: value} if isinstance(value, Unknown) else value
        return found

    def apply_operator(self, kind: ast.AST, *operands: Any) -> Any:
        """Returns the result of an operator, or the Unknown that the result depends on."""
        match kind, operands:
            case ast.Is() | ast.IsNot(), (External(name=name), None) if "." not in name:
                return isinstance(kind, ast.IsNot)  # An optional import is assumed to succeed.
        is_join = isinstance(kind, ast.Add | ast.BitOr)
        if is_join and any(isinstance(each, list) for each in operands):
            operands = tuple([each] if isinstance(each, Unknown) else each for each in operands)
        # Joining containers, and looking for a key, do not depend on the values inside.
        is_shallow = is_join or isinstance(operands[-1], dict)
        is_shallow &= not isinstance(kind, ast.Mod)
        for operand in operands:
            if is_shallow and not isinstance(operand, Unknown):
                continue
            if missing := first_unknown(operand):
                return missing
        return _OPERATORS[type(kind)](*operands)

    def _short_circuit(self, operands: Sequence[ast.expr], stops_at: bool, scope: Scope) -> Any:
        for operand in operands[:-1]:
            value = self.evaluate(operand, scope)
            if isinstance(value, Unknown) or bool(value) == stops_at:
                return value
        return self.evaluate(operands[-1], scope)

    def _comprehension(
        self, item: ast.expr, loops: Sequence[ast.comprehension], scope: Scope
    ) -> Iterator[Any]:
        if not loops:
            yield self.evaluate(item, scope)
            return
        members = self.evaluate(loops[0].iter, scope)
        for member in [members] if isinstance(members, Unknown) else members:
            self.count_step(scope)
            self.assign(loops[0].target, member, scope)
            tests = [self.truth(test, scope) for test in loops[0].ifs]
            if missing := first_unknown([member, *tests] if _is_opaque(member) else tests):
                yield missing
            elif all(tests):
                yield from self._comprehension(item, loops[1:], scope)

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        function, args = self.evaluate(node.func, scope), self._items(node.args, scope)
        keys = [ast.Constant(each.arg) if each.arg else None for each in node.keywords]
        kwargs = self._dictionary(keys, [each.value for each in node.keywords], scope)
        return self.call(function, args, kwargs, node, scope)

    def call(
        self, function: Any, args: list[Any], kwargs: dict[Any, Any], node: ast.Call, scope: Scope
    ) -> Any:
        """Calls a function with evaluated arguments, and returns its result or an Unknown."""
        if isinstance(function, Function):
            return self.call_function(function, args, kwargs)
        if isinstance(function, StandIn):
            return function.call(args, kwargs, scope)
        if not callable(function):
            return self.unknown(node, scope)
        name, owner = function.__name__, getattr(function, "__self__", None)
        missing = next((each for each in args if isinstance(each, Unknown)), None)
        # Appending an unknown item is an exact change, but extending by an unknown list is not.
        reason = self.unknown_condition or (missing if name != "append" else None)
        if name in _MUTATING_METHODS and reason:
            changed_keys = [*kwargs, *(args[0] if _starts_with_dict(args) else ())]
            return mark_unknown(owner, reason, changed_keys)
        if name == "get" and (key := _unknown_key(owner)):
            return key
        if name not in _TOLERATE_UNKNOWN_ITEMS and first_unknown([owner, args, kwargs]):
            return self.unknown(node, scope)
        return _materialize(function(*args, **kwargs))


def mark_unknown(container: Any, reason: Unknown, keys: Sequence[Any] = ()) -> Unknown:
    """Records in a container that it was changed in an unknown way, and returns `reason`.

    For a dictionary, `keys` limits the change to those entries.
    """
    if isinstance(container, list):
        container.append(reason)
    elif isinstance(container, set):
        container.add(reason)
    elif isinstance(container, dict):
        container.update(dict.fromkeys(keys or [reason], reason))
    return reason


def _unknown_key(container: Any) -> Unknown | None:
    """Returns a dictionary's Unknown key, whose entries may have replaced any of the others."""
    return first_unknown(list(container)) if isinstance(container, dict) else None


def _starts_with_dict(args: Sequence[Any]) -> bool:
    return bool(args) and isinstance(args[0], dict)


def _materialize(value: Any) -> Any:
    """Turns an iterator, range or dictionary view into a list, which can be read repeatedly."""
    if isinstance(value, range) and len(value) > _MAX_STEPS:
        raise ValueError(value)
    is_lazy = isinstance(value, Iterator | range) and not isinstance(value, io.IOBase)
    return list(value) if is_lazy or type(value).__name__.startswith("dict_") else value


def _is_opaque(value: Any) -> bool:
    return isinstance(value, Unknown | Select)
