"""Holds the reader's lines and callees against this Python's own compiler, on its standard library.

Arguments: python_probe, then modules' names or files. Prints the figures and the disagreements as JSON.
"""

import ast
import dis
import json
import os
import re
import subprocess
import sys
from pathlib import Path

MINOR = sys.version_info.minor
IS_CALL = re.compile("(PRE)?CALL(_FUNCTION)?(_KW|_EX|_METHOD)?").fullmatch


def spelling(node):
    if isinstance(node, ast.Attribute):
        return f"{spelling(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def unmangled(name):
    return re.sub(r"\b_[A-Za-z]\w*?(?=__\w*[^\W_]_?\b)", "", name)


def spelled_calls(tree):
    """Each as its first and last line, the column where it ends, and its name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            yield node.lineno, node.end_lineno, node.end_col_offset, unmangled(spelling(node.func))
        if isinstance(getattr(node, "op", None), ast.MatMult):
            yield node.lineno, node.end_lineno, node.end_col_offset, "@"
        for decorator in getattr(node, "decorator_list", []):
            yield decorator.lineno, node.lineno, None, unmangled(spelling(decorator))


def codes_in(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from codes_in(constant)


def question(code, bytecode, offsets):
    cells = code.co_cellvars + code.co_freevars
    own = code.co_varnames
    if MINOR >= 11:
        own = cells = own + tuple(name for name in cells if name not in own)
    return {
        "minor": MINOR,
        "first_line": code.co_firstlineno,
        "bytecode": list(bytecode),
        "line_table": list(code.co_linetable if MINOR >= 10 else code.co_lnotab),
        "names": [code.co_names, own, cells],
        "instructions": [offset // 2 for offset in offsets],
    }


def ask(questions):
    text = "".join(json.dumps(question) + "\n" for question in questions)
    answers = subprocess.check_output([sys.argv[1], "bytecode"], input=text, text=True)
    return [json.loads(line) for line in answers.splitlines()]


def line_at(code, offset):
    if MINOR >= 10:
        return next(line for start, end, line in code.co_lines() if start <= offset < end)
    return [line for start, line in dis.findlinestarts(code) if start <= offset][-1]


def is_of_interest(instruction):
    return IS_CALL(instruction.opname) or "MATRIX" in instruction.opname or instruction.argrepr in ("@", "@=")


def check(path, found):
    source = Path(path).read_bytes()
    spelled = set(spelled_calls(ast.parse(source)))
    calls = {
        id(code): (code, list(filter(is_of_interest, dis.get_instructions(code))))
        for code in codes_in(compile(source, path, "exec"))
    }.values()
    answers = ask(question(code, code.co_code, [call.offset for call in own]) for code, own in calls)
    by_name, seen = {}, set()
    for call in spelled:
        by_name.setdefault(call[3], []).append(call)
    for (code, own), read in zip(calls, answers):
        for call, (line, callee) in zip(own, read):
            end = (call.positions.end_lineno, call.positions.end_col_offset) if MINOR >= 11 else None
            fits = [
                (first, last, column, name)
                for first, last, column, name in by_name.get(unmangled(callee), [])
                if first <= line <= last and (end in (None, (last, column)) or column is None)
            ]
            seen.update(fits)
            if line != (line_at(code, call.offset) or line) or (callee and not fits):
                found["wrong"].append(f"{path}:{line} {callee}")
    found["right"] += len(seen)
    # From 3.12 on, `super().name` makes no call of `super`.
    found["missed"] += [
        f"{path}:{call[0]} {call[3]}" for call in spelled - seen if call[3] not in ("", "super")
    ]


def check_specialised(found):
    """The functions that have done the work above are hot by now."""
    functions = [value for module in list(sys.modules.values()) for value in vars(module).values()]
    functions += [value for owner in functions if isinstance(owner, type) for value in vars(owner).values()]
    codes = {function.__code__ for function in functions if type(function) is type(check)}
    hot = [(code, code._co_code_adaptive) for code in codes if len(code.co_code) < 1000]
    hot = [(code, bytecode) for code, bytecode in hot if bytecode[::2] != code.co_code[::2]][:60]
    offsets = {code: [instruction.offset for instruction in dis.get_instructions(code)] for code, _ in hot}
    plain = ask(question(code, code.co_code, offsets[code]) for code, _ in hot)
    specialised = ask(question(code, bytecode, offsets[code]) for code, bytecode in hot)
    found["specialised"] = len(hot)
    found["wrong"] += [f"hot {code}" for (code, _), a, b in zip(hot, plain, specialised) if a != b]


def main():
    found = {"right": 0, "wrong": [], "missed": []}
    for name in sys.argv[2:]:
        check(name if name.endswith(".py") else f"{os.path.dirname(os.__file__)}/{name}.py", found)
    if MINOR >= 11:
        check_specialised(found)
    print(json.dumps(found))


main()
