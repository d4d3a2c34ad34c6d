"""Follows assignments, conditions, loops and the project's own functions."""

import abc
import ast
import contextlib
import functools
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate.static.expressions import FAILURES, Expressions, spoil
from bazelwheel.migrate.static.values import (
    Foreign,
    Function,
    Record,
    Scope,
    Unknown,
    first_unknown,
)

_MAX_CALL_DEPTH = 20
_ONLY_PRINTS = re.compile(r"print|\blog|warn")


class Jump(Exception):  # noqa: N818
    """A return, break, continue or raise, on its way to the statement that it ends."""

    def __init__(self, kind: type[ast.stmt], value: Any = None) -> None:
        self.kind, self.value = kind, value


class _DoubtfulBreak(Exception):  # noqa: N818
    """A break or continue under a condition that is not known."""

    def __init__(self, reason: Unknown) -> None:
        self.reason = reason


@functools.lru_cache(256)
def parse(text: str, file: Path) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body
    except (SyntaxError, ValueError) as error:
        cause = f"cannot be parsed: {error}".replace("<unknown>, ", "")
        raise BazelwheelError(file, cause, "Correct it there.") from error
    except (MemoryError, RecursionError) as error:
        raise BazelwheelError(file, "is nested too deeply", "Flatten it.") from error


class Interpreter(Expressions):
    def __init__(self) -> None:
        super().__init__()
        self.depth = 0
        """How many calls of the project's own functions are under way."""

    @abc.abstractmethod
    def declare(self, node: ast.Import | ast.ImportFrom | ast.ClassDef, scope: Scope) -> None:
        """Follows one of the statements that only Python has."""

    def run_file(self, text: str, scope: Scope) -> None:
        """The file's own code is certain to run, even if a doubtful branch asked for it."""
        outer, self.doubt = self.doubt, None
        try:
            with contextlib.suppress(Jump, _DoubtfulBreak):
                self.run(parse(text, scope.file), scope)
        except RecursionError as error:
            raise BazelwheelError(scope.file, "is nested too deeply", "Flatten it.") from error
        finally:
            self.doubt = outer

    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        for statement in statements:
            self.count_step(scope)
            self._statement(statement, scope)

    def _statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Expr(value):
                result = self.value(value, scope)
                if isinstance(value, ast.Call) and isinstance(result, Unknown):
                    self._spoil_arguments(value, scope)
            case ast.Assign(targets, value):
                found = self.value(value, scope)
                for target in targets:
                    self.assign(target, found, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value, scope), scope)
            case ast.AugAssign():
                self._augment(node, scope)
            case ast.Delete([ast.Subscript(whole)]):
                spoil(self.value(whole, scope), self.unknown(node, scope))
            case ast.FunctionDef(name):
                scope.names[name] = Function(node, scope)
            case ast.Import() | ast.ImportFrom() | ast.ClassDef():
                self.declare(node, scope)
            case ast.Global(names):
                self._give_up_globals(names, self.unknown(node, scope), scope)
            case ast.If(test, body, otherwise):
                if isinstance(holds := self.truth(test, scope), Unknown):
                    self._perhaps([body, otherwise], holds, scope)
                else:
                    self.run(body if holds else otherwise, scope)
            case ast.For():
                self._loop(node, scope)
            case ast.While(_, body):
                with contextlib.suppress(_DoubtfulBreak):
                    self._perhaps([body], self.unknown(node, scope), scope)
            case ast.Match(_, cases):
                self._perhaps([case.body for case in cases], self.unknown(node, scope), scope)
            case ast.With(items, body):
                for item in items:
                    opened = self.value(item.context_expr, scope)
                    if item.optional_vars:
                        self.assign(item.optional_vars, opened, scope)
                self.run(body, scope)
            case ast.Try():
                self.attempt(node, scope)
            case ast.Return(value):
                raise Jump(ast.Return, value and self.value(value, scope))
            case ast.Break() | ast.Continue() | ast.Raise():
                raise Jump(type(node))

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                scope.names[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                fits = isinstance(value, list | tuple) and len(value) == len(targets)
                reason = first_unknown(value) or self.unknown(target, scope)
                parts = value if fits else [reason] * len(targets)
                for each, part in zip(targets, parts, strict=True):
                    self.assign(each, part, scope)
            case ast.Subscript(whole, index):
                with contextlib.suppress(*FAILURES):
                    self.value(whole, scope)[self.value(index, scope)] = self.doubt or value
            case ast.Attribute(owner, name):
                if isinstance(record := self.value(owner, scope), Record):
                    record.fields[name] = self.doubt or value

    def _spoil_arguments(self, call: ast.Call, scope: Scope) -> None:
        """A foreign function whose result is not used may be there to change its arguments."""
        is_foreign = isinstance(self.value(call.func, scope), Foreign)
        if is_foreign and not _ONLY_PRINTS.search(ast.unparse(call.func)):
            for argument in call.args:
                if isinstance(argument, ast.Name):
                    spoil(self.value(argument, scope), self.unknown(call, scope))

    def _augment(self, node: ast.AugAssign, scope: Scope) -> None:
        before, change = self.value(node.target, scope), self.value(node.value, scope)
        if isinstance(before, list) and isinstance(node.op, ast.Add):
            # A list grows in place, so that every name for it sees the change.
            is_plain = isinstance(change, list | tuple)
            if is_plain or isinstance(change, Unknown):
                before += [self.doubt or change] if self.doubt or not is_plain else change
                return
        try:
            after = self.operate(node.op, before, change)
        except FAILURES:
            after = self.unknown(node, scope)
        self.assign(node.target, after, scope)

    def _give_up_globals(self, names: Sequence[str], reason: Unknown, scope: Scope) -> None:
        while scope.outer:
            scope = scope.outer
            scope.names |= {name: reason for name in names if not scope.outer}

    def _perhaps(self, blocks: Sequence[Sequence[ast.stmt]], reason: Unknown, scope: Scope) -> None:
        """Follows blocks that may not run. Afterwards, whatever they set is unknown."""
        before, changed, breaks = dict(scope.names), set(), False
        outer, self.doubt = self.doubt, reason
        for block in blocks:
            try:
                self.run(block, scope)
            except _DoubtfulBreak:
                breaks = True
            except Jump as jump:
                breaks |= jump.kind in (ast.Break, ast.Continue)
                if jump.kind is ast.Return:
                    scope.doubtful_return = reason
            names = scope.names
            changed |= {name for name in names if names[name] is not before.get(name, reason)}
            names.clear()
            names |= before
        self.doubt = outer
        scope.names |= dict.fromkeys(changed, reason)
        if breaks:
            raise _DoubtfulBreak(reason)

    def _loop(self, node: ast.For, scope: Scope) -> None:
        members = self.value(node.iter, scope)
        try:
            self._each(list(members), node, scope)
            return
        except FAILURES:
            reason = first_unknown(members) or self.unknown(node.iter, scope)
        except _DoubtfulBreak as doubtful:
            reason = doubtful.reason
        self.assign(node.target, reason, scope)
        with contextlib.suppress(_DoubtfulBreak):
            self._perhaps([node.body, node.orelse], reason, scope)

    def _each(self, members: Sequence[Any], node: ast.For, scope: Scope) -> None:
        for member in members:
            self.assign(node.target, member, scope)
            try:
                self.run(node.body, scope)
            except Jump as jump:
                if jump.kind is ast.Break:
                    return
                if jump.kind is not ast.Continue:
                    raise
        self.run(node.orelse, scope)

    def attempt(self, node: ast.Try, scope: Scope) -> None:
        """Only a `raise` counts as a failure, so every optional import is taken to succeed."""
        try:
            self.run(node.body, scope)
        except Jump as jump:
            if jump.kind is not ast.Raise or not node.handlers:
                raise
            self.run(node.handlers[0].body, scope)
        else:
            self.run(node.orelse, scope)
        self.run(node.finalbody, scope)

    def call_function(self, function: Function, args: list[Any], kwargs: dict[str, Any]) -> Any:
        node, scope = function.node, Scope(function.scope.file, outer=function.scope)
        if self.depth >= _MAX_CALL_DEPTH or _is_generator(node):
            return self.unknown(node, scope)
        scope.names = self._arguments(function, args, dict(kwargs))
        self.depth += 1
        try:
            self.run(node.body, scope)
        except Jump as jump:
            if jump.kind is not ast.Return:
                raise
            return scope.doubtful_return or jump.value
        finally:
            self.depth -= 1
        return scope.doubtful_return

    def _arguments(
        self, function: Function, args: list[Any], kwargs: dict[str, Any]
    ) -> dict[str, Any]:
        declared, scope = function.node.args, function.scope
        positional = [each.arg for each in (*declared.posonlyargs, *declared.args)]
        by_keyword = [each.arg for each in declared.kwonlyargs]
        defaults = [
            *zip(reversed(positional), reversed(declared.defaults), strict=False),
            *zip(by_keyword, declared.kw_defaults, strict=True),
        ]
        names = {name: self.value(default, scope) for name, default in defaults if default}
        names |= zip(positional, args, strict=False)
        names |= {name: kwargs.pop(name) for name in (*positional, *by_keyword) if name in kwargs}
        if declared.vararg:
            names[declared.vararg.arg] = tuple(args[len(positional) :])
        if declared.kwarg:
            names[declared.kwarg.arg] = kwargs
        return names


@functools.lru_cache(1024)
def _is_generator(node: ast.FunctionDef) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
