"""The mechanical edits that make mutants. Each takes a line of code, and gives the lines that it can become.

No edit may make a loop endless or a barrier hang. So a `for` header has edits of its own, which leave its step alone
and move its start or end a little, alike for all threads; and an `if` around a barrier is never edited.
"""

import re

CLASSES = ["bounds", "indexes", "signs", "dropped terms", "initial values", "missing clears"]

# Lines that fix types, sizes and layouts, or that hold assembly.
STRUCTURE = re.compile(r"\b(__device__|__global__|__shared__|constexpr|static_assert|template|typedef|asm|while)\b")
ARRAY_DECLARATION = re.compile(r"(?!return|else)(\w[\w<>]* )+\*?\w+\[")
BARRIER = re.compile(r"__syncthreads|_sync\(")
CLOSING = {"(": ")", "[": "]", "{": "}"}


def replacing(pattern, *replacements):
    def edit(code):
        for match in re.finditer(pattern, code):
            for replacement in replacements:
                yield code[: match.start()] + match.expand(replacement) + code[match.end() :]

    return edit


def deleting(pattern):
    """Leaves an empty statement, since the line may be the whole body of a loop."""
    return replacing(f"^(?:{pattern});$", ";")


def bracket_end(code, start):
    """Gives the position after the bracket that closes the one at `start`, or None if it closes on a later line."""
    depth = 0
    for position in range(start, len(code)):
        depth += (code[position] == code[start]) - (code[position] == CLOSING[code[start]])
        if depth == 0:
            return position + 1
    return None


def factor_end(code, position):
    """Gives the position after a name or number with its calls, casts and subscripts."""
    while position is not None and position < len(code):
        word = re.match(r"\d[\d.]*e-\d+f?|[\w.]+", code[position:])
        if word:
            position += word.end()
        elif code[position] in CLOSING:
            position = bracket_end(code, position)
        else:
            break
    return position


def term_end(code, position):
    position = factor_end(code, position)
    while position is not None and re.match(r" [*/%] ", code[position:]):
        position = factor_end(code, position + 3)
    return position


def dropping(operator, operand_end):
    def edit(code):
        for match in re.finditer(operator, code):
            end = operand_end(code, match.end())
            if end is not None and end > match.end():
                yield code[: match.start()] + code[end:]

    return edit


def subscripting(*forms):
    def edit(code):
        for match in re.finditer(r"\[", code):
            end = bracket_end(code, match.start())
            if end is not None:
                index = code[match.end() : end - 1]
                for form in forms:
                    yield code[: match.end()] + form.format(index) + code[end - 1 :]

    return edit


LOOP_EDITS = [
    ("bounds", replacing(r" < (?=[^;]*;[^;]*$)", " <= ", " + 1 < ")),
    ("bounds", replacing(r" <= (?=[^;]*;[^;]*$)", " < ")),
    ("bounds", replacing(r" > 0;", " > 1;")),
    ("bounds", replacing(r"; (\w+) < ([^;]+); \1 \+= ([^;,()]+)\)", r"; \1 + \3 <= \2; \1 += \3)")),
    ("initial values", replacing(r"^(for \(\w[\w ]* = [^;,?]+)(?=; \w+ <)", r"\1 + 1")),
    ("initial values", replacing(r"^(for \(\w[\w ]* = [^;,?]+)(?=;.* /= 2\))", r"\1 / 2")),
]

DECLARATION_EDITS = [
    ("initial values", replacing(r"= \{0?(?=[,}])", "= {1")),
]

STATEMENT_EDITS = [
    ("bounds", replacing(r" < ", " <= ", " + 1 < ")),
    ("bounds", replacing(r" <= ", " < ")),
    ("bounds", replacing(r" > ", " >= ", " > 1 + ")),
    ("bounds", replacing(r" >= ", " > ", " + 1 >= ")),
    ("bounds", replacing(r" (&&|\|\|) [\w.+\- ]+ [<>]=? [\w.]+(?=\)| [&|?])", "")),
    ("indexes", subscripting("{} + 1", "({}) ^ 1", "0")),
    ("indexes", replacing(r"\[(\w+)\]\[(\w+)\]", r"[\2][\1]")),
    ("indexes", replacing(r"(?<=\[)(\w+) \* (\w+) \+ (\w+)(?=\])", r"\3 * \2 + \1")),
    ("indexes", replacing(r"\b(blockIdx|threadIdx|blockDim)\.x", r"\1.y")),
    ("indexes", replacing(r"\b(blockIdx|threadIdx|blockDim)\.y", r"\1.x")),
    ("indexes", replacing(r"(blockIdx\.[xy]) \* ([\w.]+)", r"\1 * (\2 - 1)")),
    ("indexes", replacing(r" % ", " / ")),
    ("signs", replacing(r" \+(=?) ", r" -\1 ")),
    ("signs", replacing(r" -(=?) ", r" +\1 ")),
    ("signs", replacing(r"(?<=[ ({])-(?=\w)", "")),
    ("signs", replacing(r" << ", " >> ")),
    ("signs", replacing(r" >> ", " << ")),
    ("signs", replacing(r"\bfmaxf\(", "fminf(")),
    ("signs", replacing(r"\bfminf\(", "fmaxf(")),
    ("signs", replacing(r"\bfabsf\(", "(")),
    ("signs", replacing(r"\bfloat\((?=\w+\[)", "-float(", "fabsf(")),
    ("dropped terms", dropping(r" [-+^] ", term_end)),
    ("dropped terms", dropping(r" [*/] ", factor_end)),
    ("dropped terms", replacing(r" [+|]= ", " = ")),
    ("dropped terms", deleting(r"\S+ [+|]= .*|atomicAdd\(.*|(\S+) = \w+\(\1[,)].*")),
    ("initial values", replacing(r"(?<=[^=!<>]=| :) 0(?=[;)])", " 1")),
    ("initial values", replacing(r"-FLT_MAX|0x7f800000", "0")),
    ("missing clears", deleting(r"\w+(\[.*\])? = 0")),
]


def code_of(line):
    return line.split("//")[0].strip()


def indent_of(line):
    return len(line) - len(line.lstrip())


def body_of(lines, number):
    """Gives the lines that are indented under one."""
    body = []
    for line in lines[number + 1 :]:
        if line.strip() and not line.startswith("#") and indent_of(line) <= indent_of(lines[number]):
            break
        body.append(line)
    return body


def edits_for(lines, number):
    code = code_of(lines[number])
    if indent_of(lines[number]) == 0 or STRUCTURE.search(code):
        return []
    if code.startswith("for ("):
        return LOOP_EDITS
    if ARRAY_DECLARATION.match(code):
        return DECLARATION_EDITS
    if re.search(r"\bif \(", code) and any(BARRIER.search(line) for line in body_of(lines, number)):
        return []
    return STATEMENT_EDITS


def mutations(lines, number):
    """Gives each text that a line can become, with the class of the edit."""
    code = code_of(lines[number])
    found = {}
    for edit_class, edit in edits_for(lines, number):
        for changed in edit(code):
            if changed != code:
                found.setdefault(changed, edit_class)
    return found
