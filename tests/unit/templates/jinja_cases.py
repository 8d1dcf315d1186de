"""Prints generated templates with what Jinja makes of them: jinja_cases.py SEED COUNT

Each line is JSON: [template, payload, output], with null for a template that fails.
"""

import json
import math
import numbers
import random
import sys
from collections.abc import Callable
from typing import Any

import jinja2
import jinja2.filters
import jinja2.sandbox

MISSING = object()
OBJECT = {
    "n": 7, "neg": -3, "f": 21.55, "zero": 0, "tiny": 1.5e-7, "s": "ab Cd é", "num": " 12.5",
    "on": "ON", "t": True, "nil": None, "l": [1, 2.5, "x"], "csv": "1,,b, c",
    "o": {"k": 4, "a b": "it's <ok>", "l": [{"v": 3}, []]},
}
PAYLOADS = [json.dumps(OBJECT)] * 20 + ["42", "-0.5", "off", "[3, 4]", '"7"', ""]
NUMBERS = ["0", "1", "2", "3", "10", "255", "0.5", "2.675", "1e3", "1.5E-5", "2.5", "1e16", "true",
           "value_json.n", "value_json.neg", "value_json['f']", "value_json.o.k", "value_json.tiny",
           "value_json.l[0]", "value_json.l.1", "value_json.o.l[-2].v", "value_json.zero"]
TEXTS = ["''", "'a'", '"On"', "'12'", "' 3.5 '", "'1e2'", "'ff'", "','", "' '", r"'\n\u00e9\''",
         "'Ünï Жук'", "'a' 'b'", "'}}'", "'one two three four five'", "value", "value_json.s",
         "value_json.num", "value_json.on", "value_json.csv", "value_json.o['a b']"]
OTHERS = ["None", "none", "False", "value_json", "value_json.nope", "value_json.nope.deeper",
          "value_json.nil", "value_json.l", "value_json.o", "value_json.l[9]", "x", "[]", "{}"]
NUMBER_FILTERS = ["float", "float(0)", "float(default=none)", "int", "int(-1)", "int(0, 16)",
                  "round", "round(1)", "round(2)", "round(-1)", "round(1, 'floor')", "abs",
                  "round(0, 'ceil')", "round(1, 'half')", "round(precision=3, default='?')",
                  "multiply(0.1)", "length", "is_defined", "bool", "bool(0)", "d(1)"]
TEXT_FILTERS = ["string", "lower", "upper", "trim", "replace('a', 'xy')", "replace('', '-')",
                "replace(' ', '', 1)", "truncate(9)", "truncate(4, true, '', 0)", "join",
                "truncate(8, leeway=0)", "join(', ')", "tojson", "default", "default('-', true)"]
METHODS = ["split()", "split(',')", "split(' ', 1)", "split(none, 1)", "lower()", "upper()"]
GETTERS = ["get('k')", "get('n', 5)", "get(1, 'no')"]


class Incomparable(BaseException):
    """The template meets a documented difference from Jinja."""


def within_64_bits(value: Any) -> Any:
    if isinstance(value, int) and abs(value) >= 2**53:
        raise Incomparable
    return value


def converting(convert: Callable[[], Any], default: Any) -> Any:
    try:
        return within_64_bits(convert())
    except (ValueError, TypeError, OverflowError):
        if default is MISSING:
            raise
        return default


def to_float(value: Any, default: Any = MISSING) -> Any:
    return converting(lambda: float(value), default)


def to_int(value: Any, default: Any = MISSING, base: int = 10) -> Any:
    # Jinja's own filter gives its default, here None, for what is not a number.
    lenient: Any = jinja2.filters.do_int
    return converting(lambda: int(lenient(value, None, base)), default)


def rounded(value: Any, precision: int = 0, method: str = "common", default: Any = MISSING) -> Any:
    def convert() -> float:
        number, scale = float(value), 10.0**precision
        methods: dict[str, Callable[[], float]] = {
            "common": lambda: round(number, precision),
            "floor": lambda: math.floor(number * scale) / scale,
            "ceil": lambda: math.ceil(number * scale) / scale,
            "half": lambda: round(number * 2) / 2,
        }
        result = methods[method]()
        within_64_bits(int(result))
        return result if precision else int(result)

    return converting(convert, default)


def to_bool(value: Any, default: Any = MISSING) -> Any:
    words = dict.fromkeys(["1", "true", "yes", "on", "enable"], True)
    words |= dict.fromkeys(["0", "false", "no", "off", "disable"], False)
    if isinstance(value, numbers.Number):
        return bool(value)
    word = str(value).strip().lower()
    return words[word] if default is MISSING else words.get(word, default)


def defined(value: Any) -> Any:
    if isinstance(value, jinja2.Undefined):
        raise ValueError
    return value


class Reference(jinja2.sandbox.SandboxedEnvironment):
    """Jinja with the filters that Home Assistant changes or adds."""

    intercepted_binops = frozenset(["%", "*", "+", "-"])

    def __init__(self) -> None:
        super().__init__(optimized=False)
        tojson = self.filters["tojson"]
        self.filters.update(
            float=to_float, int=to_int, round=rounded, bool=to_bool, is_defined=defined,
            multiply=lambda value, amount: float(value) * amount,
            # As plain text: Jinja's result would escape whatever is added to it, for HTML.
            tojson=jinja2.pass_eval_context(lambda context, value: str(tojson(context, value))))
        self.globals.update(float=to_float, int=to_int,
                            is_number=lambda value: math.isfinite(to_float(value, math.nan)))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        repeats = operator == "*" and any(isinstance(side, (str, list)) for side in (left, right))
        if repeats and any(isinstance(side, int) and side > 20 for side in (left, right)):
            raise Incomparable
        if operator == "%" and isinstance(left, str):
            raise Incomparable
        return within_64_bits(super().call_binop(context, operator, left, right))


class Generator(random.Random):
    """Operands mostly suit their operators, or nearly every template would fail."""

    def one_of(self, forms: list[Callable[[], str]]) -> str:
        return self.choice(forms)()

    def number(self, depth: int) -> str:
        if depth <= 0:
            return self.choice(NUMBERS)
        depth -= self.choice([1, 1, 2])
        operator = self.choice(["+", "-", "*", "/", "//", "%"])
        return self.one_of([
            lambda: f"{self.number(depth)} {operator} {self.number(depth)}",
            lambda: f"({self.number(depth)}){operator}{self.number(depth)}",
            lambda: f"-{self.number(depth)}",
            lambda: f"{self.number(depth)} | {self.choice(NUMBER_FILTERS)}",
            lambda: f"({self.any(depth)})|{self.choice(NUMBER_FILTERS)}",
            lambda: f"{self.choice(['float', 'int'])}({self.any(depth)}{self.choice(['', ', 9'])})",
        ])

    def text(self, depth: int) -> str:
        if depth <= 0:
            return self.choice(TEXTS)
        depth -= self.choice([1, 1, 2])
        return self.one_of([
            lambda: f"{self.text(depth)} ~ {self.number(depth)}",
            lambda: f"{self.text(depth)} + {self.text(depth)}",
            lambda: f"({self.any(depth)}) | {self.choice(TEXT_FILTERS)}",
            lambda: f"{self.text(depth)} | {self.choice(TEXT_FILTERS)}",
            lambda: f"({self.text(depth)}).{self.choice(METHODS)}",
            lambda: f"({self.text(depth)})[{self.randint(-3, 6)}]",
        ])

    def truth(self, depth: int) -> str:
        depth -= 1
        side = self.choice([self.number, self.text, self.any])
        operator = self.choice(["==", "!=", "<", "<=", ">", ">="])
        test = self.choice(["defined", "undefined", "none", "number", "string"])
        return self.one_of([
            lambda: f"({side(depth)}) {operator} ({side(depth)})",
            lambda: f"{self.number(depth)} {operator} {self.number(depth)} < {self.number(depth)}",
            lambda: f"({self.any(depth)}) {self.choice(['in', 'not in'])} ({self.any(depth)})",
            lambda: f"(({self.any(depth)}) is {self.choice(['', 'not '])}{test})",
            lambda: f"({self.any(depth)}) in ({self.any(0)}, {self.any(0)})",
            lambda: f"not {self.truth(depth)}",
            lambda: f"({self.any(depth)}) {self.choice(['and', 'or'])} {self.truth(depth)}",
            lambda: f"is_number({self.any(depth)})",
        ])

    def any(self, depth: int) -> str:
        if depth <= 0:
            return self.choice(self.choice([NUMBERS, TEXTS, OTHERS]))
        depth -= self.choice([1, 1, 2])
        return self.one_of([
            lambda: self.number(depth + 1),
            lambda: self.text(depth + 1),
            lambda: self.truth(depth + 1),
            lambda: f"({self.any(depth)}) {self.choice('+-*/~')} ({self.any(depth)})",
            lambda: f"[{self.any(depth)}, {self.any(depth)}{self.choice(['', ','])}]",
            lambda: f"{{{self.any(0)}: {self.any(depth)}, {self.any(0)}: {self.any(depth)} }}",
            lambda: f"({self.any(depth)})[{self.any(0)}]",
            lambda: f"({self.any(depth)}).{self.choice(METHODS + GETTERS)}",
            lambda: f"{self.choice(['value_json', 'value_json.o'])}.{self.choice(GETTERS)}",
            lambda: f"{self.text(depth)} if {self.truth(depth)} else {self.any(depth)}",
            lambda: f"({self.number(depth)} if {self.truth(depth)})",
        ])

    def tag(self, kind: str, inside: str) -> str:
        before, after = (self.choice(["", "", "-"]) for _ in range(2))
        return f"{{{kind}{before} {inside} {after}{'}' if kind == '{' else kind}}}"

    def block(self, depth: int) -> str:
        return "".join(self.statement(depth) for _ in range(self.choice([1, 1, 2, 3])))

    def statement(self, depth: int) -> str:
        kind = self.randrange(8 if depth > 0 else 6)
        if kind < 3:
            return self.tag("{", self.any(self.randint(0, 3)))
        if kind == 3:
            return self.choice([" a ", "\n", "% }", "°C", " b " + self.tag("#", "note") + " c"])
        if kind < 6:
            return self.tag("%", f"set {self.choice(['x', 'x', 'value'])} = {self.any(2)}")
        text = self.tag("%", f"if {self.truth(1)}") + self.block(depth - 1)
        for word in (f"elif {self.truth(1)}", "else"):
            text += self.choice(["", self.tag("%", word) + self.block(depth - 1)])
        return text + self.tag("%", "endif")

    def template(self) -> str:
        if self.random() < 0.7:
            return self.tag("{", self.any(self.randint(1, 3)))
        return self.block(2)


def main(seed: int, count: int) -> None:
    generator = Generator(seed)
    reference = Reference()
    while count > 0:
        source = generator.template()
        if "x" in source.replace("'xy'", ""):
            source = "{% set x = 2 %}" + source
        payload = generator.choice(PAYLOADS)
        names = {"value": payload}
        if payload not in ("off", ""):
            names["value_json"] = json.loads(payload)
        try:
            output = reference.from_string(source).render(names).strip()
        except Incomparable:
            continue
        except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError,
                jinja2.UndefinedError):
            output = None
        print(json.dumps([source, payload, output]))
        count -= 1


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
