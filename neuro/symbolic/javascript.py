"""A listing as JavaScript. It has a float64 kernel's operations in their order, so it gives the same bits.

Only its random numbers are the browser's own.
"""

from collections.abc import Mapping

from neuro.symbolic.listing import Instruction, Listing
from neuro.symbolic.symbols import Real

_FORMS = {
    "add": "{}+{}",
    "subtract": "{}-{}",
    "multiply": "{}*{}",
    "divide": "{}/{}",
    "multiply_add": "{}*{}+{}",
    "negate": "-{}",
    "less": "{}<{}",
    "at_most": "{}<={}",
    "equal": "{}=={}",
    "and": "{}&&{}",
    "or": "{}||{}",
    "not": "!{}",
    "where": "{}?{}:{}",
    "minimum": "{0}<{1}?{0}:{1}",
    "maximum": "{0}>{1}?{0}:{1}",
    "abs": "Math.abs({})",
    "floor": "Math.floor({})",
    "nearest": "{}+6755399441055744-6755399441055744",  # 1.5 · 2⁵², which rounds a tie to even
    "sqrt": "Math.sqrt({})",
    "power_of_two": "2**{}",
    "exponent": "Math.floor(Math.log2({}))",
    "hash": "0",
}


def function_of(results: Mapping[int, Real]) -> str:
    """One that takes an array of rows, and writes `results` into those that are their keys."""
    listing = Listing(list(results.values()))
    names: list[str] = []
    statements: list[str] = []
    loops: list[tuple[int, list[str]]] = []  # where each open one begins, and its variables
    for place, instruction in enumerate(listing.instructions):
        operation, places, detail = instruction
        name, operands = f"v{place}", [names[each] for each in places]
        if operation in ("constant", "zero"):
            name = _number(listing.constants[detail] if operation == "constant" else 0)
        elif operation == "loop":
            loops.append((len(statements), []))
            statements.append(f"for(let {name}=0;{name}<{listing.constants[detail]};{name}++){{")
        elif operation == "carried":
            loops[-1][1].append(name)
            statements[loops[-1][0]] = f"{name}={operands[0]};{statements[loops[-1][0]]}"
        elif operation == "end":
            statements.append(f"[{','.join(loops.pop()[1])}]=[{','.join(operands)}]}}")
        else:
            statements.append(f"{name}={_expression(instruction, operands)};")
        names.append(name)
    statements += [f"r[{row}]={names[place]};" for row, place in zip(results, listing.results, strict=True)]
    return f"r=>{{var {','.join(name for name in names if name[0] == 'v') or 'v'};{''.join(statements)}}}"


def _number(value: float) -> str:
    text = repr(float(value)).removesuffix(".0").replace("inf", "Infinity").replace("nan", "NaN")
    return f"({text})" if text[0] == "-" else text


def _expression(instruction: Instruction, operands: list[str]) -> str:
    if instruction.operation == "row":
        return f"r[{instruction.detail}]"
    if instruction.operation == "bits":
        return f"Math.floor(Math.random()*{2 ** instruction.detail[1]})"
    if instruction.operation == "dot":
        return "+".join([operands[0], *map("{}*{}".format, operands[1::2], operands[2::2])])
    return _FORMS[instruction.operation].format(*operands)
