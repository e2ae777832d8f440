"""Formulas as users write them, in Python's syntax. They are never run: the syntax tree is walked,
and whatever is not arithmetic or a comparison on columns is refused by name."""

import ast
import warnings
from itertools import pairwise

from pyclust.base.errors import InputError
from pyclust.base.wording import suggestion
from pyclust.expression.tree import Constant, Expression, Function, call, column

MOST_CHARACTERS = 2000
_MOST_DEPTH = 40

_OPERATORS: dict[type, Function] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "modulo",
    ast.Pow: "power",
    ast.USub: "negate",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
}
_ONE_ARGUMENT: dict[str, Function] = {
    name: name for name in ("abs", "sqrt", "log", "exp", "floor", "ceil", "is_blank")
}
_SEVERAL_ARGUMENTS: dict[str, Function] = {name: name for name in ("min", "max", "coalesce")}
_ADVICE: dict[type, str] = {
    ast.BitAnd: "the operator &; write `and`",
    ast.BitOr: "the operator |; write `or`",
    ast.BitXor: "the operator ^; write ** for a power",
    ast.Invert: "the operator ~; write `not`",
    ast.Is: "`is`; write is_blank(x)",
    ast.IsNot: "`is not`; write not is_blank(x)",
    ast.Attribute: "an attribute",
    ast.Subscript: "indexing",
    ast.Lambda: "a lambda",
    ast.NamedExpr: "an assignment",
    ast.JoinedStr: "an f-string",
    **dict.fromkeys([ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp], "a comprehension"),
}


def parse_formula(text: str) -> Expression:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A formula has at most {MOST_CHARACTERS:,} characters.")
    source = " ".join(text.splitlines()).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(
            f"`{source[:60]}` is not a formula ({getattr(error, 'msg', 'too deeply nested')}). "
            'Write == to compare, and col("a name") for a name with spaces.'
        ) from None
    return _Translator(source).translate(tree.body, 0)


class _Translator:
    def __init__(self, source: str) -> None:
        self._source = source

    def translate(self, node: ast.expr, depth: int) -> Expression:
        if depth > _MOST_DEPTH:
            raise InputError(
                f"A formula may be nested at most {_MOST_DEPTH} deep. Use several steps."
            )

        def each(*nodes: ast.expr) -> list[Expression]:
            return [self.translate(child, depth + 1) for child in nodes]

        match node:
            case ast.Name():  # by its source, because Python folds full-width letters in names
                return column(self._text(node))
            case ast.Constant(value=str() as text):
                return Constant(value=text)
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                return Constant(value=float(number))
            case ast.UnaryOp(op=ast.UAdd()):
                return each(node.operand)[0]
            case ast.UnaryOp():
                return call(self._operator(node.op, node), *each(node.operand))
            case ast.BinOp():
                return call(self._operator(node.op, node), *each(*_chain(node)))
            case ast.BoolOp():
                return call(self._operator(node.op, node), *each(*node.values))
            case ast.IfExp():
                return call("if", *each(node.test, node.body, node.orelse))
            case ast.Compare():
                sides = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
                tests = [
                    self._comparison(operator, *pair, node, depth + 1) for operator, pair in sides
                ]
                return tests[0] if len(tests) == 1 else call("and", *tests)
            case ast.Call(
                func=ast.Name(id="col"), args=[ast.Constant(value=str() as name)], keywords=[]
            ):
                return column(name)
            case ast.Call(func=ast.Name(id=name)):
                return call(self._function(name, node), *each(*node.args))
            case ast.Call():
                raise self._refusal(node.func, node.func)
        raise self._refusal(node, node)

    def _comparison(
        self, operator: ast.cmpop, left: ast.expr, right: ast.expr, whole: ast.expr, depth: int
    ) -> Expression:
        if not isinstance(operator, ast.In | ast.NotIn):
            return call(
                self._operator(operator, whole),
                self.translate(left, depth),
                self.translate(right, depth),
            )
        if not (isinstance(right, ast.List | ast.Tuple | ast.Set) and right.elts):
            raise InputError(
                f"`in` needs a list of values, such as [1, 2], in `{self._text(whole)}`."
            )
        test = call("in", *(self.translate(each, depth) for each in (left, *right.elts)))
        return test if isinstance(operator, ast.In) else call("not", test)

    def _function(self, name: str, node: ast.Call) -> Function:
        known = _ONE_ARGUMENT | _SEVERAL_ARGUMENTS
        if name == "col":
            raise InputError('col takes one name in quotes, such as col("net income").')
        if name not in known:
            raise InputError(f"A formula cannot call '{name}'. {suggestion(name, known)}")
        single = name in _ONE_ARGUMENT
        if node.keywords or not node.args or single != (len(node.args) == 1):
            count = "one argument" if single else "two or more arguments"
            raise InputError(f"{name} takes {count}, without names, in `{self._text(node)}`.")
        return known[name]

    def _operator(self, operator: ast.AST, whole: ast.expr) -> Function:
        if type(operator) not in _OPERATORS:
            raise self._refusal(operator, whole)
        return _OPERATORS[type(operator)]

    def _refusal(self, part: ast.AST, whole: ast.expr) -> InputError:
        what = _ADVICE.get(type(part), type(part).__name__)
        return InputError(
            f"A formula holds only arithmetic and comparisons, but "
            f"`{self._text(whole)}` uses {what}."
        )

    def _text(self, node: ast.expr) -> str:
        return ast.get_source_segment(self._source, node) or ""


def _chain(node: ast.BinOp) -> list[ast.expr]:
    """The terms of a + b + c, so that a long sum or product is not a deep tree."""
    terms = [node.right]
    while (
        isinstance(node.op, ast.Add | ast.Mult)
        and isinstance(node.left, ast.BinOp)
        and type(node.left.op) is type(node.op)
    ):
        node = node.left
        terms.append(node.right)
    return [node.left, *reversed(terms)]
