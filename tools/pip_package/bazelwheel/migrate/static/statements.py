"""Interprets statements: assignments, conditions, loops and the project's own functions."""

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
from bazelwheel.migrate.static.expressions import (
    EVALUATION_ERRORS,
    ExpressionEvaluator,
    mark_unknown,
)
from bazelwheel.migrate.static.values import (
    External,
    Function,
    Record,
    Scope,
    Unknown,
    first_unknown,
)

_MAX_CALL_DEPTH = 20
_ONLY_PRINTS = re.compile(r"print|\blog|warn")


class Jump(Exception):  # noqa: N818
    """Carries a return, break, continue or raise up to the statement that handles it."""

    def __init__(self, kind: type[ast.stmt], value: Any = None) -> None:
        self.kind, self.value = kind, value


class _UncertainBreak(Exception):  # noqa: N818
    """Signals a break or continue whose condition is unknown."""

    def __init__(self, reason: Unknown) -> None:
        self.reason = reason


class Interpreter(ExpressionEvaluator):
    """Runs statements on known values, and marks what it cannot work out as unknown."""

    def __init__(self) -> None:
        super().__init__()
        self._call_depth = 0

    @abc.abstractmethod
    def run_import_or_class(
        self, node: ast.Import | ast.ImportFrom | ast.ClassDef, scope: Scope
    ) -> None:
        """Runs one of the statements that Python has and Starlark lacks."""

    def run_file(self, text: str, scope: Scope) -> None:
        """Runs a whole file in `scope`.

        A file's top-level code gives the same values whoever imports it, so an unknown condition
        around the import does not apply to it.
        """
        outer, self.unknown_condition = self.unknown_condition, None
        try:
            with contextlib.suppress(Jump, _UncertainBreak):
                self.run(_parse(text, scope.file), scope)
        except RecursionError as error:
            raise BazelwheelError(scope.file, "is nested too deeply", "Flatten it.") from error
        finally:
            self.unknown_condition = outer

    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        """Runs a block of statements."""
        for statement in statements:
            self.count_step(scope)
            self._statement(statement, scope)

    def _statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Expr(value):
                result = self.evaluate(value, scope)
                if isinstance(value, ast.Call) and isinstance(result, Unknown):
                    self._mark_arguments_unknown(value, scope)
            case ast.Assign(targets, value):
                found = self.evaluate(value, scope)
                for target in targets:
                    self.assign(target, found, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.evaluate(value, scope), scope)
            case ast.AugAssign():
                self._augment(node, scope)
            case ast.Delete([ast.Subscript(whole)]):
                mark_unknown(self.evaluate(whole, scope), self.unknown(node, scope))
            case ast.FunctionDef(name):
                scope.names[name] = Function(node, scope)
            case ast.Import() | ast.ImportFrom() | ast.ClassDef():
                self.run_import_or_class(node, scope)
            case ast.Global(names):
                self._mark_globals_unknown(names, self.unknown(node, scope), scope)
            case ast.If(test, body, otherwise):
                if isinstance(holds := self.truth(test, scope), Unknown):
                    self._run_uncertain([body, otherwise], holds, scope)
                else:
                    self.run(body if holds else otherwise, scope)
            case ast.For():
                self._loop(node, scope)
            case ast.While(_, body):
                with contextlib.suppress(_UncertainBreak):
                    self._run_uncertain([body], self.unknown(node, scope), scope)
            case ast.Match(_, cases):
                self._run_uncertain([case.body for case in cases], self.unknown(node, scope), scope)
            case ast.With(items, body):
                for item in items:
                    opened = self.evaluate(item.context_expr, scope)
                    if item.optional_vars:
                        self.assign(item.optional_vars, opened, scope)
                self.run(body, scope)
            case ast.Try():
                self.run_try(node, scope)
            case ast.Return(value):
                raise Jump(ast.Return, value and self.evaluate(value, scope))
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
                with contextlib.suppress(*EVALUATION_ERRORS):
                    self.evaluate(whole, scope)[self.evaluate(index, scope)] = (
                        self.unknown_condition or value
                    )
            case ast.Attribute(owner, name):
                if isinstance(record := self.evaluate(owner, scope), Record):
                    record.fields[name] = self.unknown_condition or value

    def _mark_arguments_unknown(self, call: ast.Call, scope: Scope) -> None:
        """Marks the containers passed to an external function as changed.

        A call whose result is not used is probably there to modify its arguments.
        """
        is_external = isinstance(self.evaluate(call.func, scope), External)
        if is_external and not _ONLY_PRINTS.search(ast.unparse(call.func)):
            for argument in call.args:
                if isinstance(argument, ast.Name):
                    mark_unknown(self.evaluate(argument, scope), self.unknown(call, scope))

    def _augment(self, node: ast.AugAssign, scope: Scope) -> None:
        before, change = self.evaluate(node.target, scope), self.evaluate(node.value, scope)
        if isinstance(before, list) and isinstance(node.op, ast.Add):
            # A list grows in place, so that every name for it sees the change.
            if isinstance(change, list | tuple):
                before += [self.unknown_condition] if self.unknown_condition else change
                return
            if isinstance(change, Unknown):
                before.append(self.unknown_condition or change)
                return
        try:
            after = self.apply_operator(node.op, before, change)
        except EVALUATION_ERRORS:
            after = self.unknown(node, scope)
        self.assign(node.target, after, scope)

    def _mark_globals_unknown(self, names: Sequence[str], reason: Unknown, scope: Scope) -> None:
        while scope.outer:
            scope = scope.outer
            if not scope.outer:
                scope.names |= dict.fromkeys(names, reason)

    def _run_uncertain(
        self, blocks: Sequence[Sequence[ast.stmt]], reason: Unknown, scope: Scope
    ) -> None:
        """Runs blocks that may or may not run, and then marks whatever they set as unknown."""
        before, changed, breaks = dict(scope.names), set(), False
        outer, self.unknown_condition = self.unknown_condition, reason
        for block in blocks:
            try:
                self.run(block, scope)
            except _UncertainBreak:
                breaks = True
            except Jump as jump:
                breaks |= jump.kind in (ast.Break, ast.Continue)
                if jump.kind is ast.Return:
                    scope.unknown_return = reason
            names = scope.names
            changed |= {name for name in names if names[name] is not before.get(name, reason)}
            names.clear()
            names |= before
        self.unknown_condition = outer
        scope.names |= dict.fromkeys(changed, reason)
        if breaks:
            raise _UncertainBreak(reason)

    def _loop(self, node: ast.For, scope: Scope) -> None:
        members = self.evaluate(node.iter, scope)
        try:
            self._iterate(list(members), node, scope)
            return
        except EVALUATION_ERRORS:
            reason = first_unknown(members) or self.unknown(node.iter, scope)
        except _UncertainBreak as uncertain:
            reason = uncertain.reason
        # The number of iterations is unknown, so everything that the body sets is unknown too.
        self.assign(node.target, reason, scope)
        with contextlib.suppress(_UncertainBreak):
            self._run_uncertain([node.body, node.orelse], reason, scope)

    def _iterate(self, members: Sequence[Any], node: ast.For, scope: Scope) -> None:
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

    def run_try(self, node: ast.Try, scope: Scope) -> None:
        """Runs a try statement. Only an explicit `raise` counts as failing, so imports succeed."""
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
        if self._call_depth >= _MAX_CALL_DEPTH or _is_generator(node):
            return self.unknown(node, scope)
        scope.names = self._bind_arguments(function, args, dict(kwargs))
        self._call_depth += 1
        try:
            self.run(node.body, scope)
        except Jump as jump:
            if jump.kind is not ast.Return:
                raise
            return scope.unknown_return or jump.value
        finally:
            self._call_depth -= 1
        return scope.unknown_return

    def _bind_arguments(
        self, function: Function, args: list[Any], kwargs: dict[str, Any]
    ) -> dict[str, Any]:
        declared, scope = function.node.args, function.scope
        positional = [each.arg for each in (*declared.posonlyargs, *declared.args)]
        by_keyword = [each.arg for each in declared.kwonlyargs]
        defaults = [
            *zip(reversed(positional), reversed(declared.defaults), strict=False),
            *zip(by_keyword, declared.kw_defaults, strict=True),
        ]
        names = {name: self.evaluate(default, scope) for name, default in defaults if default}
        names |= zip(positional, args, strict=False)
        names |= {name: kwargs.pop(name) for name in (*positional, *by_keyword) if name in kwargs}
        if declared.vararg:
            names[declared.vararg.arg] = tuple(args[len(positional) :])
        if declared.kwarg:
            names[declared.kwarg.arg] = kwargs
        return names


@functools.lru_cache(256)
def _parse(text: str, file: Path) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body
    except (SyntaxError, ValueError) as error:
        cause = f"cannot be parsed: {error}".replace("<unknown>, ", "")
        raise BazelwheelError(file, cause, "Correct it there.") from error
    except (MemoryError, RecursionError) as error:
        raise BazelwheelError(file, "is nested too deeply", "Flatten it.") from error


@functools.lru_cache(1024)
def _is_generator(node: ast.FunctionDef) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
