"""Writes a dialect's typed C interface from its ODS, as `llvm-tblgen --dump-json` gives it.

usage: ops.py DIALECT RECORDS.json HEADER.h

For the op `pto_tile.load`, the header has:

    TILE_LOAD                    its name
    is_tile_load(op)             false for a null op too
    tile_load_source(op)         each operand and attribute: a Value, a Group, or a C value
    TILE_LOAD_SOURCE             an operand's position, if that is fixed
    build_tile_load(b, type, .source = x, ...)     gives the result, or else the op

Ops of one `cClass`, such as the rows of math.def, share the accessors and the builder of that name,
and the builder takes the op's name first. MLIR's own dialects get no builders, and its tensor
dialect is asked for as `mlir_tensor`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Record = dict[str, Any]
_KEYWORDS = {"static", "inline", "default", "volatile", "restrict", "const", "signed", "unsigned"}


class Field(NamedTuple):
    name: str
    kind: str  # one, optional or many for an operand; or else one of _ATTRIBUTES
    record: Record


# For each kind of attribute: its C type, how it is read, and how it is made.
_ATTRIBUTES = {
    "flag": ("bool ", 'op_has_attr(op, "{name}")', "attr_flag(b, {value})"),
    "integer": ("int64_t ", 'op_int_attr(op, "{name}", 0)', "attr_int(b, {value})"),
    "string": ("const char *", 'op_string_attr(op, "{name}")', "attr_string(b, {value})"),
    "symbol": ("const char *", 'op_string_attr(op, "{name}")', "attr_symbol(b, {value})"),
    "enum": (
        "{enum} ",
        '({enum})op_enum_attr(op, "{name}", {words})',
        "{value} || {required} ? attr_string(b, {words}[{value}]) : (Attr){{0}}",
    ),
    "other": ("Attr ", 'op_attr(op, "{name}")', "{value}"),
}
_KINDS = {
    "UnitAttr": "flag",
    "I64Attr": "integer",
    "StrAttr": "string",
    "SymbolNameAttr": "string",
    "FlatSymbolRefAttr": "symbol",
}


def _field(records: Record, name: str, definition: str) -> Field:
    record = records[definition]
    if "constraint" in record:
        return _field(records, name, record["constraint"]["def"])
    classes = record["!superclasses"]
    if "TypeConstraint" in classes:
        kind = "many" if "Variadic" in classes else "optional" if "Optional" in classes else "one"
        return Field(name, kind, record)
    optional = "OptionalAttr" in classes
    base = records[record["baseAttr"]["def"]] if optional else record
    kind = "enum" if "cWords" in base else _KINDS.get(base["!name"], "other")
    kind = "other" if optional and kind == "integer" else kind
    return Field(name, kind, {**base, "isOptional": optional})


def _fields(records: Record, op: Record, dag: str) -> list[Field]:
    return [_field(records, name, value["def"]) for value, name in op[dag]["args"] if name]


def _spell(field: Field, part: int, value: str = "") -> str:
    enum = field.record.get("cName", "")
    return _ATTRIBUTES[field.kind][part].format(
        name=field.name,
        value=value,
        enum=enum,
        words=f"{field.record.get('cPrefix', '').lower()}_words",
        required=int(not field.record.get("isOptional")),
    )


def _has_trait(op: Record, trait: str) -> bool:
    return any(listed["def"] == trait for listed in op["traits"])


def _accessors(stem: str, op: Record, fields: list[Field]) -> Iterator[str]:
    operands = [field for field in fields if field.kind not in _ATTRIBUTES]
    lists = sum(field.kind != "one" for field in operands)
    fixed, before = len(operands) - lists, 0
    for at, field in enumerate(operands):
        size = f"(op_operand_count(op) - {fixed})" + f" / {lists}" * (lists > 1)
        first = f"{at - before} + {before} * ({size})" if before else str(at)
        group = f"(Group){{op, {first}, {size}}}"
        if _has_trait(op, "AttrSizedOperandSegments"):
            group = f"op_group(op, {at})"
            first = f"{group}.first" if before else first
        if not before:
            yield f"enum {{ {stem.upper()}_{field.name.upper()} = {at} }};"
        type, body = {
            "one": ("Value", f"op_operand(op, {first})"),
            "optional": ("Value", f"group_only({group})"),
            "many": ("Group", group),
        }[field.kind]
        yield f"static inline {type} {stem}_{field.name}(Op op) {{ return {body}; }}"
        before += field.kind != "one"
    for field in fields:
        if field.kind in _ATTRIBUTES:
            head = f"static inline {_spell(field, 0)}{stem}_{field.name}(Op op)"
            yield f"{head} {{ return {_spell(field, 1)}; }}"


def _builder(stem: str, op: Record, fields: list[Field], results: list[Field]) -> Iterator[str]:
    members, groups, attributes = [], [], ["{0}"]
    for field in fields:
        member = field.name + "_" * (field.name in _KEYWORDS)
        if field.kind in _ATTRIBUTES:
            members.append(f"{_spell(field, 0)}{member};")
            attributes.append(f'{{"{field.name}", {_spell(field, 2, f"x.{member}")}}}')
        elif field.kind == "many":
            members.append(f"Values {member};")
            groups.append(f"x.{member}")
        else:
            members.append(f"Value {member};")
            groups.append(f"{{&x.{member}, x.{member}.ptr != NULL}}")
    single = [result.kind for result in results] == ["one"]
    given = {"const char *name": "name"} if op["cClass"] else {}
    given |= {"Type type": "type"} if single else {"Types types": "types"} if results else {}
    spec = [
        "name" if op["cClass"] else stem.upper(),
        f".groups = GROUPS({', '.join(groups) or '{0}'})",
        f".joined = {int(not _has_trait(op, 'AttrSizedOperandSegments'))}",
        f".results = {'TYPES(type)' if single else 'types' if results else '{0}'}",
        f".attrs = ATTRS({', '.join(attributes)})",
        f".regions = {len(op['regions']['args'])}",
    ]
    call = f"BUILD(b, {', '.join(spec)})"
    yield f"struct {stem} {{ {' '.join(members)} }};"
    head = f"{stem}_build({', '.join(['Builder *b', *given, f'struct {stem} x'])})"
    body = f"op_result({call}, 0)" if single else call
    yield f"static inline {'Value' if single else 'Op'} {head} {{ return {body}; }}"
    names = ", ".join(["b", *given.values()])
    made = f"(struct {stem}){{__VA_ARGS__}}"
    yield f"#define build_{stem}({names}, ...) {stem}_build({names}, {made})"


def _enum(record: Record) -> Iterator[str]:
    prefix, words = record["cPrefix"], record["cWords"]
    yield f"#ifndef PTO_ENUM_{prefix}\n#define PTO_ENUM_{prefix}"
    members = ", ".join(f"{prefix}_{word.upper()}" for word in words)
    yield f"typedef enum {{ {members} }} {record['cName']};"
    listed = ", ".join(map(json.dumps, words))
    yield f"static const char *const {prefix.lower()}_words[] = {{{listed}, NULL}};\n#endif"


def header(dialect: str, records: Record) -> Iterator[str]:
    prefix, dialect, done = dialect.removeprefix("pto_"), dialect.removeprefix("mlir_"), set()
    yield '#pragma once\n#include "ir/build.h"'
    for name in records["!instanceof"].get("CEnum", ()):
        yield from _enum(records[name])
    for op in map(records.__getitem__, records["!instanceof"]["Op"]):
        if records[op["opDialect"]["def"]]["name"] != dialect:
            continue
        stem = f"{prefix}_{op['opName'].replace('.', '_')}"
        yield f'\n#define {stem.upper()} "{dialect}.{op["opName"]}"'
        yield f"static inline bool is_{stem}(Op op) {{ return op_is(op, {stem.upper()}); }}"
        stem = f"{prefix}_{op['cClass']}" if op.get("cClass") else stem
        if stem in done:
            continue
        done.add(stem)
        fields = _fields(records, op, "arguments")
        yield from _accessors(stem, op, fields)
        if "cClass" in op:
            yield from _builder(stem, op, fields, _fields(records, op, "results"))


if __name__ == "__main__":
    lines = header(sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes()))
    Path(sys.argv[3]).write_text("\n".join(lines) + "\n", encoding="utf-8")
