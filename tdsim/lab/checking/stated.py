"""The values that a script's code gives to ε and γ, as far as their names tell."""

import ast
import re
from typing import Any

_EPSILON = re.compile(r"(?i)eps(?!iod|od)|explor|^e$|ε")
_NOT_A_RATE = re.compile(r"(?i)dec|step|episode|frac|anneal|reduc|delta|factor")
_OF_A_POLICY = re.compile(r"(?i)greedy|polic|probs")
_DISCOUNT = re.compile(r"(?i)gamma|discount|γ")


def _named_values(text: str) -> list[tuple[str, Any]]:
    pairs: list[tuple[Any, Any]] = []
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Assign([ast.Tuple(names), *_], ast.Tuple(values)) | ast.Dict(names, values):
                pairs += zip(names, values, strict=False)
            case ast.Assign([name, *_], value) | ast.AnnAssign(name, _, value) | ast.keyword(name, value):
                pairs.append((name, value))
            case ast.arguments():
                pairs += zip(reversed(node.args), reversed(node.defaults), strict=False)
    return [(name if isinstance(name, str) else ast.unparse(name), value) for name, value in pairs if name and value]


def stated_discount(text: str) -> float | None:
    """The number that the code gives to a name such as `gamma`, if there is only one."""
    given = (value for name, value in _named_values(text) if _DISCOUNT.search(name))
    numbers = {each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, int | float)}
    return float(*numbers) if len(numbers) == 1 and 0 < max(numbers) <= 1 else None


def stated_epsilons(text: str) -> list[float]:
    """The numbers from 0 to 1 that the code gives to names such as `epsilon`, `eps_min` and `exploration_rate`."""
    return [
        float(node.value)
        for name, value in _named_values(text)
        if _EPSILON.search(name) and not _NOT_A_RATE.search(name)
        for node in ([value] if isinstance(value, ast.Constant) else _could_be_rates(value))
        if isinstance(node.value, int | float) and not isinstance(node.value, bool) and 0 <= node.value <= 1
    ]


def computes_epsilon(text: str) -> bool:
    """Whether the code computes a name such as `epsilon` from variables, so that it may change in later episodes."""
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.AugAssign(target, ast.Mult() | ast.Div() | ast.Sub()):
                pass
            case ast.Assign([target, *_], value) if any(map(_has_arithmetic, ast.walk(value))):
                pass
            case _:
                continue
        name = ast.unparse(target)
        if _EPSILON.search(name) and not _NOT_A_RATE.search(name) and not _OF_A_POLICY.search(name):
            return True
    return False


def _has_arithmetic(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and any(isinstance(each, ast.Name) for each in ast.walk(node))


def _could_be_rates(value: ast.AST) -> list[ast.Constant]:
    """In a list of values to try, all of them. In a formula such as 1 / episode, a 1, since ε may begin there."""
    constants = [node for node in ast.walk(value) if isinstance(node, ast.Constant)]
    return constants if isinstance(value, ast.List | ast.Tuple) else [node for node in constants if node.value == 1]
