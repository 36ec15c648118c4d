"""Prints src/sources/python/interpreter/opcode_table.h.

Arguments: a Python of each version, the oldest first. Each runs this file again, and describes its own
opcodes from its `opcode` and `dis` modules.
"""

from __future__ import annotations

import dis
import itertools
import json
import opcode
import re
import subprocess
import sys
import textwrap

MINOR = sys.version_info.minor
# The first pattern that matches an opcode's name gives its Action. That of any other is kStatement.
ACTIONS = {
    "kHidden": "CACHE|RESERVED|ENTER_EXECUTOR|TRACE_RECORD|LINE|INSTRUCTION",
    "kReturn": "RETURN_(VALUE|CONST|GENERATOR)",
    "kPrefix": "EXTENDED_ARG",
    "kConsume": "NOP|NOT_TAKEN|RESUME|KW_NAMES|POP_TOP|POP_ITER|END_FOR|(POP_)?JUMP_(?!IF_NOT_EXC).*|"
    "STORE_(FAST|DEREF|NAME|GLOBAL|FAST_STORE_FAST)|(LIST|SET|DICT|MAP)_(APPEND|EXTEND|ADD|UPDATE|MERGE)|"
    "MAKE_CELL",
    "kBinary": "BINARY_OP",
    "kMatrixProduct": ".*_MATRIX_MULTIPLY",
    "kSwap": "SWAP",
    "kRotateTwo": "ROT_TWO",
    "kRotateThree": "ROT_THREE",
    "kPushNull": "PUSH_NULL",
    "kPrecall": "PRECALL",
    "kCall": "CALL(_FUNCTION)?(_KW|_EX|_METHOD)?",
    "kName": "LOAD_NAME" if MINOR >= 11 else "LOAD_NAME|LOAD_GLOBAL",
    "kGlobal": "LOAD_GLOBAL",
    "kLocal": "LOAD_FAST(_CHECK|_BORROW)?",
    "kCell": "LOAD_(CLASS|FROM_DICT_OR_)?DEREF",
    "kTwoLocals": "LOAD_FAST(_BORROW)?_LOAD_FAST(_BORROW)?",
    "kStoreThenLocal": "STORE_FAST_LOAD_FAST",
    "kAttribute": "LOAD_METHOD" if MINOR >= 12 else "LOAD_METHOD|LOAD_ATTR",
    "kFlaggedAttribute": "LOAD_ATTR",
    "kSuperAttribute": "LOAD_SUPER_ATTR",
    "kCompute": "(UNARY|BINARY|INPLACE|BUILD|FORMAT|CALL_INTRINSIC|LOAD(?!_SPECIAL))_.*|COPY|DUP_TOP|"
    "(COMPARE|IS|CONTAINS)_OP|TO_BOOL|CONVERT_VALUE|LIST_TO_TUPLE|MAKE_FUNCTION|SET_FUNCTION_ATTRIBUTE|"
    "FOR_ITER|GET_(ITER|AWAITABLE|YIELD_FROM_ITER)|SEND|END_SEND|YIELD_(VALUE|FROM)|ASYNC_GEN_WRAP",
}
ENDS_A_BLOCK = "RETURN_(VALUE|CONST)|RAISE_VARARGS|RERAISE|JUMP_(FORWARD|ABSOLUTE|BACKWARD.*)"


def plain_names() -> dict[int, str]:
    """By number. A specialised or instrumented opcode has the name of the one that it stands for."""
    families = getattr(opcode, "_specializations", {})
    plain = {member: name for name, members in families.items() for member in members}
    numbers = getattr(dis, "_all_opmap", opcode.opmap)
    return {number: plain.get(name, name).removeprefix("INSTRUMENTED_") for name, number in numbers.items()}


def stack_effect(number: int, argument: int, jump: bool = False) -> int:
    takes_one = MINOR >= 13 or number >= opcode.HAVE_ARGUMENT
    return dis.stack_effect(number, argument if takes_one else None, jump=jump)


def fitted_effect(name: str) -> tuple[int, int, int, int]:
    """The effect, per_argument, per_flag and flags that give Python's own figure for each argument."""
    arguments = (2, 3) if name == "BUILD_SLICE" else range(16)
    effects = [stack_effect(opcode.opmap[name], argument) for argument in arguments]
    for flags, per_flag, per_argument in itertools.product((0, 1, 4, 15), (0, 1, -1), (0, -1, -2)):
        rests = {
            effect - per_argument * argument - per_flag * bin(argument & flags).count("1")
            for argument, effect in zip(arguments, effects)
        }
        if len(rests) == 1:
            return rests.pop(), per_argument, per_flag, flags
    raise ValueError(f"the stack effect of {name} has a new form")


def describe(name: str) -> str:
    """As the fields of an Opcode."""
    action = next((action for action, names in ACTIONS.items() if re.fullmatch(names, name)), "kStatement")
    if action in ("kHidden", "kPrefix"):
        return f"Action::{action}"
    number = opcode.opmap[name]
    caches = getattr(opcode, "_inline_cache_entries", {})
    fields = [f"Action::{action}", str(caches[number] if isinstance(caches, list) else caches.get(name, 0))]
    fields += map(str, (0, 0, 0, 0) if action in ("kStatement", "kReturn") else fitted_effect(name))
    is_forward = number in opcode.hasjrel and "BACKWARD" not in name and name != "END_ASYNC_FOR"
    jump = "kAbsolute" if number in opcode.hasjabs else "kRelative" if is_forward else "kNone"
    fields += [f"Jump::{jump}", "0" if jump == "kNone" else str(stack_effect(number, 0, jump=True))]
    return ", ".join([*fields, "false" if re.fullmatch(ENDS_A_BLOCK, name) else "true"])


def describe_own() -> None:
    names = plain_names()
    operators = [i for i, (_, sign) in enumerate(getattr(opcode, "_nb_ops", [])) if sign in ("@", "@=")]
    print(json.dumps([MINOR, operators, [describe(names.get(number, "RESERVED")) for number in range(256)]]))


def print_header(pythons: list[str]) -> None:
    versions = [json.loads(subprocess.check_output([python, __file__])) for python in pythons]
    kinds = sorted({kind for _, _, opcodes in versions for kind in opcodes})
    ((product, in_place),) = {tuple(operators) for _, operators, _ in versions if operators}
    print("// Written by scripts/python_opcodes.py.\n#pragma once\n\n#include <cstdint>\n")
    print('#include "sources/python/interpreter/opcode.h"\n\n// clang-format off\nnamespace fw::cpython {\n')
    print("// The arguments of BINARY_OP for @ and @=.")
    print(f"inline constexpr int kMatrixOperators[] = {{{product}, {in_place}}};\n")
    print("inline constexpr Opcode kOpcodes[] = {", *(f"    {{{kind}}}," for kind in kinds), "};\n", sep="\n")
    print("// For each version and opcode, a row of kOpcodes.")
    print(f"inline constexpr std::uint8_t kOpcodeKinds[{len(versions)}][256] = {{")
    for minor, _, opcodes in versions:
        row = "{" + ", ".join(str(kinds.index(kind)) for kind in opcodes) + "},"
        print(
            f"    // 3.{minor}",
            textwrap.fill(row, 110, initial_indent=" " * 4, subsequent_indent=" " * 5),
            sep="\n",
        )
    print("};\n\n}  // namespace fw::cpython\n// clang-format on")


if __name__ == "__main__":
    if sys.argv[1:]:
        print_header(sys.argv[1:])
    else:
        describe_own()
