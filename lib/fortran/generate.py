"""Derives the routine part of the Fortran module from the C headers.

    python3 lib/fortran/generate.py INCLUDE-FOLDER OUTPUT-FOLDER

The result is kept in the repository, so that building needs no Python. Every function of a covered
header gets an interface in_c_NAME and, unless it is listed below, a wrapper with Fortran's types.
"""

import re
import sys
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

HEADERS = "base shape device context array scalar objects expr kernel domain halo merger sequence"
HEADERS += " step sort io"

# Builders, which formulas replace, and what needs the types of OpenCL or MPI.
UNCOVERED_HEADERS = "algebra generic groups operators random statements opencl partition mpi mpi_io"

# kernweave.F90 wraps these itself.
BY_HAND = """
    kw_array_wrap kw_array_wrap_strided kw_array_view
    kw_array_write_box kw_array_read_box kw_scalar_set kw_scalar_set_i64 kw_scalar_get
    kw_scalar_get_i64 kw_context_arrays kw_context_scalars kw_index_list_new kw_write_vtk
    kw_write_png"""

# docs/fortran.md says what takes their place.
LEFT_OUT = """
    kw_array_map kw_array_unmap kw_array_owner kw_sequence_read kw_sequence_write kw_scalar_set_u64
    kw_array_write kw_array_read kw_scalar_get_u64 kw_uint kw_kernel_add
    kw_function_new kw_function_define kw_function_free kw_call"""

# Where C takes NULL.
OPTIONAL = {
    "kw_open.device",
    "kw_load_array.dataset",
    "kw_sequence_assign.like",
    "kw_sequence_time.kernel",
}

NUMBERS = {
    "int": "integer(c_int)",
    "int32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "float": "real(c_float)",
    "double": "real(c_double)",
}

# A wrapper also takes the default kinds, which literals have.
VARIANTS = [("int64_t", "int"), ("double", "float"), ("double", "int")]
WIDENED = {"int64_t": "int({}, c_int64_t)", "double": "real({}, c_double)"}


@dataclass(frozen=True)
class Declared:
    """A parameter, a field or a function, with its C type less `const`."""

    type: str
    name: str
    length: str = ""


def parse(text: str) -> Declared:
    match = re.fullmatch(r"\s*(.*?)\s*(\w+)(?:\[(\d+)\])?\s*", text, re.DOTALL)
    if not match:
        sys.exit(f"lib/fortran/generate.py cannot read the declaration '{text}'")
    words = re.sub(r"\bconst\b", "", match[1])
    return Declared(re.sub(r"\s", "", words), match[2], match[3] or "")


class Module:
    """The lines before `contains`, and those after it."""

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self.procedures: list[str] = []
        self.values = dict(NUMBERS)
        self.handles: list[str] = []

    def add_handle(self, name: str) -> None:
        self.handles.append(name + "*")
        self.declarations += [
            f"type, public :: {name}",
            "    type(c_ptr), private :: address = c_null_ptr",
            "end type",
            "interface kw_associated",
            f"    module procedure has_{name}",
            "end interface",
        ]
        self.procedures += [
            f"logical function has_{name}(handle)",
            f"    type({name}), intent(in) :: handle",
            f"    has_{name} = c_associated(handle%address)",
            "end function",
            "",
        ]

    def add_enum(self, name: str, body: str) -> None:
        self.values[name] = NUMBERS["int"]
        for item in filter(None, map(str.strip, body.split(","))):
            if not re.fullmatch(r"\w+ = -?\d+", item):
                sys.exit(f"give {item} of enum {name} a written value")
            self.declarations.append(f"integer(c_int), parameter, public :: {item}")

    def add_struct(self, name: str, body: str) -> None:
        boxed = name == "kw_expr"  # `select type` does not take a type that is bound to C
        bound = "in_c_expr" if boxed else name
        self.declarations.append(f"type, bind(c), {'private' if boxed else 'public'} :: {bound}")
        for field in map(parse, body.split(";")[:-1]):
            length = field.length and f"({field.length})"
            self.declarations.append(f"    {self.values[field.type]} :: {field.name}{length} = 0")
        self.declarations.append("end type")
        if boxed:
            self.declarations += [
                f"type, public :: {name}",
                f"    type({bound}), private :: value",
                "end type",
            ]
        self.values[name] = f"type({bound})"

    def inner(self, item: Declared) -> str:
        if item.type == "kw_host_call*":
            return "type(c_funptr)"
        if item.type.endswith("*") or item.length:
            return "type(c_ptr)"
        return "logical(c_bool)" if item.type == "bool" else self.values[item.type]

    def interface(self, function: Declared, parameters: list[Declared]) -> list[str]:
        kind = "subroutine" if function.type == "void" else "function"
        name, names = "in_c" + function.name[2:], ", ".join(p.name for p in parameters)
        lines = [f'{kind} {name}({names}) bind(c, name="{function.name}")', "    import"]
        for p in parameters:
            if p.type == "char*":
                lines.append(f"    character(kind=c_char), intent(in) :: {p.name}(*)")
            else:
                lines.append(f"    {self.inner(p)}, value :: {p.name}")
        if kind == "function":
            lines.append(f"    {self.inner(function)} :: {name}")
        return ["    " + line for line in [*lines, f"end {kind}"]]

    def argument(self, function: str, p: Declared) -> tuple[str, str]:
        """How a wrapper declares a parameter, and what it passes on."""
        optional = f"{function}.{p.name}" in OPTIONAL
        attributes = ", intent(in)" + ", optional" * optional
        if p.type in self.handles:
            passed = f"address_of({p.name})" if optional else f"{p.name}%address"
            return f"type({p.type[:-1]}){attributes}", passed
        if p.length:
            raise KeyError(f"{p.type}[{p.length}]")
        special = {
            "char*": ("character(*)" + attributes, f"c_text({p.name})"),
            "bool": ("logical" + attributes, f"logical({p.name}, c_bool)"),
            "bool*": ("logical, intent(out)", "c_loc(flag)"),
            "double*": ("real(c_double), intent(out), target", f"c_loc({p.name})"),
            "kw_expr": ("class(*)" + attributes, f"operand({p.name})"),
            "kw_host_call*": ("procedure(kw_host_call)", f"c_funloc({p.name})"),
        }
        if p.type == "void*" and p.name == "data":
            return "type(c_ptr), intent(in), optional", f"or_null({p.name})"
        return special[p.type] if p.type in special else (self.values[p.type] + attributes, p.name)

    def result(self, function: Declared, call: str) -> tuple[list[str], str]:
        """How a wrapper declares its result, and the statement that makes the call."""
        if function.type == "void":
            return [], f"call {call}"
        if function.type in self.handles:
            return [f"type({function.type[:-1]}) :: made"], f"made%address = {call}"
        if function.type == "kw_expr":
            return ["type(kw_expr) :: made"], f"made%value = {call}"
        if function.type == "char*":
            return ["character(:), allocatable :: made"], f"call take_text({call}, made)"
        outer = "logical" if function.type == "bool" else self.values[function.type]
        return [f"{outer} :: made"], f"made = {call}"

    def add_wrapper(
        self, name: str, function: Declared, parameters: list[Declared], change: tuple[str, str]
    ) -> None:
        lines, passed, after = [], [], []
        for p in parameters:
            changed = p.type == change[0]
            declared, value = self.argument(
                function.name, replace(p, type=change[1]) if changed else p
            )
            lines.append(f"{declared} :: {p.name}")
            passed.append(WIDENED[p.type].format(value) if changed else value)
            if p.type == "bool*":
                lines.append("logical(c_bool), target :: flag")
                after.append(f"{p.name} = made == KW_OK .and. flag")
        result, call = self.result(function, f"in_c{function.name[2:]}({', '.join(passed)})")
        kind, ending = ("function", " result(made)") if result else ("subroutine", "")
        self.procedures += [
            f"{kind} {name}({', '.join(p.name for p in parameters)}){ending}",
            *["    " + line for line in [*lines, *result, call, *after]],
            f"end {kind}",
            "",
        ]

    def add_wrappers(self, function: Declared, parameters: list[Declared]) -> None:
        changes = [change for change in VARIANTS if any(p.type == change[0] for p in parameters)]
        names = [function.name] + [f"{function.name}_{old}_as_{new}" for old, new in changes]
        self.declarations.append(f"public :: {function.name}")
        if changes:
            self.declarations += [
                f"interface {function.name}",
                f"    module procedure {', '.join(names)}",
                "end interface",
            ]
        for name, change in zip(names, [("", ""), *changes]):
            self.add_wrapper(name, function, parameters, change)

    def add_header(self, path: Path) -> list[str]:
        """Returns the names of its functions."""
        text = re.sub(r"/\*.*?\*/|^#[^\n]*", "", path.read_text(), flags=re.DOTALL | re.MULTILINE)
        for name in re.findall(r"typedef struct (\w+) \1;", text):
            self.add_handle(name)
        for kind, name, body in re.findall(r"typedef (enum|struct) (\w+) \{([^}]*)\}", text):
            (self.add_enum if kind == "enum" else self.add_struct)(name, body)
        interfaces, names = [], []
        for head, listed in re.findall(r"KW_API\s([^(]*)\(([^;]*)\);", text):
            function = parse(head)
            names.append(function.name)
            if function.name in LEFT_OUT.split():
                continue
            parameters = [parse(item) for item in listed.split(",") if item != "void"]
            try:
                interfaces += self.interface(function, parameters)
                if function.name not in BY_HAND.split():
                    self.add_wrappers(function, parameters)
            except KeyError as unknown:
                sys.exit(
                    f"{function.name} of {path.name} has the type {unknown}, which needs a wrapper"
                    " in lib/fortran/kernweave.F90: write one and add the function to BY_HAND in"
                    " lib/fortran/generate.py, or add it to LEFT_OUT there"
                )
        self.declarations += ["interface", *interfaces, "end interface"]
        return names


def write(path: Path, lines: list[str]) -> None:
    text = ["! Generated from the C headers by `make update-fortran`."]
    for line in lines:
        indent = " " * (len(line) - len(line.lstrip()) + 8)
        text.append(" &\n".join(textwrap.wrap(line, 98, subsequent_indent=indent)))
    path.write_text("\n".join(text) + "\n")


def main() -> None:
    headers, output = Path(sys.argv[1]) / "kernweave", Path(sys.argv[2])
    for path in headers.glob("*.h"):
        if path.stem not in f"{HEADERS} {UNCOVERED_HEADERS}".split():
            sys.exit(f"add {path.stem} to HEADERS or UNCOVERED_HEADERS in lib/fortran/generate.py")
    module, functions = Module(), []
    for header in HEADERS.split():
        parts = module.declarations, module.procedures
        for part in parts:
            part += ["", f"! {header}.h", *["#ifdef KW_WITH_IO"] * (header == "io")]
        functions += module.add_header(headers / f"{header}.h")
        for part in parts:
            part += ["#endif"] * (header == "io")
    for name in f"{BY_HAND} {LEFT_OUT}".split():
        if name not in functions:
            sys.exit(f"the headers no longer have {name}: take it out of lib/fortran/")
    write(output / "declarations.inc", module.declarations)
    write(output / "procedures.inc", module.procedures)


if __name__ == "__main__":
    main()
