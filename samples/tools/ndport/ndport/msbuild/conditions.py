"""Evaluates a Condition attribute. As in MSBuild, an operand that cannot matter is not expanded."""

import operator
import re
from collections.abc import Callable

from .. import files
from ..errors import MAX_DEPTH, InputError, Place, excerpt
from .properties import end_of_group, unescape

TRUTH = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
TOKEN = re.compile(r"\s*(==|!=|<=|>=|[$@%]\(|[\w.+-]+|\S)")


def _number(text: str) -> tuple[int, ...] | None:
    """Reads a number or a version, so that 10 equals 10.0."""
    if re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}", text):
        return (int(text, 16), 0, 0, 0)
    if re.fullmatch(r"[0-9]{1,18}(\.[0-9]{1,18}){0,3}", text):
        return (*map(int, text.split(".")), 0, 0, 0)[:4]
    return None


class _Condition:
    def __init__(self, text: str, place: Place, folder: str, expand: Callable[[str], str]) -> None:
        self.text, self.place, self.folder, self.expand = text, place, folder, expand
        self.tokens = []
        index = 0
        while found := TOKEN.match(text, index):
            is_group = found[1] in ("'", "$(", "@(", "%(")
            index = end_of_group(text, found.end() - 1, place) if is_group else found.end()
            self.tokens.append(text[found.start(1) : index])
        self.tokens.reverse()

    def error(self, cause: str) -> InputError:
        return InputError(self.place, f"{cause} in the condition {excerpt(self.text)}")

    def take(self, *words: str) -> str:
        return self.tokens.pop().lower() if self.tokens and self.tokens[-1].lower() in words else ""

    def expect(self, word: str) -> None:
        if not self.take(word):
            raise self.error(f"{word} is missing")

    def any_of(self, matters: bool, depth: int) -> bool:
        result = self.all_of(matters, depth)
        while self.take("or"):
            result |= self.all_of(matters and not result, depth)
        return result

    def all_of(self, matters: bool, depth: int) -> bool:
        result = self.factor(matters, depth)
        while self.take("and"):
            result &= self.factor(matters and result, depth)
        return result

    def operand(self, matters: bool) -> str:
        if not self.tokens or not re.match(r"['$@%\w.+-]", self.tokens[-1]):
            raise self.error("a value is missing")
        token = self.tokens.pop()
        return unescape(self.expand(token[1:-1] if token[0] == "'" else token)) if matters else ""

    def factor(self, matters: bool, depth: int) -> bool:
        if depth > MAX_DEPTH:
            raise self.error(f"parentheses nest deeper than the limit of {MAX_DEPTH}")
        if self.take("!"):
            return not self.factor(matters, depth + 1)
        if self.take("("):
            result = self.any_of(matters, depth + 1)
            self.expect(")")
            return result
        if function := self.take("exists", "hastrailingslash"):
            self.expect("(")
            path = self.operand(matters).strip()
            self.expect(")")
            return (
                bool(files.find(self.folder, path))
                if function == "exists"
                else path.endswith(("/", "\\"))
            )
        return self.comparison(matters)

    def comparison(self, matters: bool) -> bool:
        left = self.operand(matters).lower()
        relation = self.take("==", "!=", *ORDERS)
        right = self.operand(matters).lower() if relation else ""
        if not matters:
            return False
        if not relation:
            if left not in TRUTH:
                raise self.error(f"{excerpt(left)} is neither true nor false")
            return TRUTH[left]
        first, second = _number(left), _number(right)
        if relation in ORDERS:
            if not first or not second:
                raise self.error(f"{excerpt(left)} and {excerpt(right)} are not both numbers")
            return bool(ORDERS[relation](first, second))
        are_equal = (
            first == second
            if first and second
            else TRUTH.get(left, left) == TRUTH.get(right, right)
        )
        return are_equal == (relation == "==")


def holds(text: str, place: Place, folder: str, expand: Callable[[str], str]) -> bool:
    """`folder` is where the relative paths of Exists start."""
    if not text.strip():
        return True
    condition = _Condition(text, place, folder, expand)
    result = condition.any_of(True, 0)
    if condition.tokens:
        raise condition.error(f"{excerpt(condition.tokens[-1])} is not expected")
    return result
