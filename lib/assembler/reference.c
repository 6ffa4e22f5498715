// The instruction table as a page of documentation.
#include "pto/micro.h"
#include "pto/row.h"
#include "ptoc/assembler.h"
#include "ptoc/rules/element_sets.h"
#include "support/text.h"
#include <string.h>

#define COST_NAME(id, name) name,
static const char *const cost_names[] = {PTO_COSTS(COST_NAME)};

static void describe_operands(Text *out, const IsaRow *row) {
  text_printf(out, "%s", slot_count(row) ? form_text(row).s : "");
  if (row->result) text_printf(out, "%s→ %s", slot_count(row) ? " " : "", kind_name(row->result));
  for (const AttrSpec *spec = row->attrs; spec->name; spec++)
    text_printf(out, "%s%s%s%s", spec == row->attrs ? " {" : ", ", spec->name,
                spec->presence == REQUIRED ? "" : "?", spec[1].name ? "" : "}");
}

static void describe_elems(Text *out, const IsaRow *row) {
  if (row->flags & HOST_ONLY) return text_printf(out, "cpu only");
  if (row->flags & JOINED_ONLY) return text_printf(out, "a5 only");
  const PtoRules *rules = pto_instruction(row->opcode)->rules;
  const PtoElements any = (1U << PTO_DTYPE_COUNT) - 1;
  bool alike = true;
  for (int chip = 1; chip < PTO_DEVICE_COUNT; chip++)
    alike &= rules[chip].elements == rules[0].elements;
  if (alike && rules[0].elements != any)
    text_printf(out, "%s",
                rules[0].elements ? pto_elements_text(rules[0].elements).text : "cpu only");
  for (int chip = 0; !alike && chip < PTO_DEVICE_COUNT; chip++) {
    PtoElements taken = rules[chip].elements;
    text_printf(out, "%s%s: %s", chip ? "; " : "", pto_chips[chip].name,
                !taken         ? "absent"
                : taken == any ? "any"
                               : pto_elements_text(taken).text);
  }
}

static void describe_chips(Text *out, unsigned chips) {
  for (int chip = 0; chip < PTO_DEVICE_COUNT; chip++)
    if (chips == 1U << chip) text_printf(out, " on %s", pto_chips[chip].name);
}

static void describe_pipes(Text *out, const IsaRow *row) {
  const size_t prefix = strlen("PIPE_");
  const unsigned named = (2U << PTO_SCALING) - 1;
  const PtoRoute *routes = pto_instruction(row->opcode)->form->routes;
  if (!routes && row_pipe(row) != PIPE_NONE)
    text_printf(out, "%s", pipe_name(row_pipe(row)) + prefix);
  if (row->flags & FREES) text_printf(out, "; V or MTE1 on a5");
  for (const PtoRoute *route = routes; route && route->chips; route++) {
    if (route->from == PTO_CONTROL || route->to == 1U << PTO_CONTROL) continue;
    if (route != routes) text_printf(out, "; ");
    if (route->from != PTO_GLOBAL) text_printf(out, "%s ", pto_space_name(route->from));
    text_printf(out, "to %s",
                route->to & named         ? space_choices(route->to & named).s
                : route->to >> PTO_GLOBAL ? "gm"
                                          : "MX scales");
    describe_chips(out, route->chips);
    text_printf(out, ": %s", pipe_name(compiler_pipe(route->pipe)) + prefix);
  }
}

static void describe_sharing(Text *out, const IsaRow *row) {
  unsigned chips = 0;
  for (int chip = 0; chip < PTO_DEVICE_COUNT; chip++)
    chips |= (unsigned)row_works_in_place(row, target_named(pto_chips[chip].name)) << chip;
  for (const Slot *slot = row->operands; chips && slot < row->operands + slot_count(row); slot++)
    if (slot->flags & IN_PLACE) text_printf(out, "%s%s", out->len ? ", " : "", slot->name);
  if (out->len) describe_chips(out, chips);
}

static void describe_row(Text *out, const IsaRow *row) {
  static void (*const columns[])(Text *, const IsaRow *) = {describe_operands, describe_elems,
                                                            describe_pipes, describe_sharing};
  text_printf(out, "| `%s` | %s |", row->name + strlen("pto."), row->summary);
  for (size_t i = 0; i < COUNT(columns); i++) {
    Text cell = {.arena = out->arena};
    columns[i](&cell, row);
    const char *text = text_string(&cell);
    text_printf(out, "%s%s |", *text && *text != ' ' ? " " : "", text);
  }
  text_printf(out, " %s |\n", cost_names[pto_instruction(row->opcode)->cost]);
}

static void describe_conversions(Text *out) {
  text_printf(out, "\n## The conversions of `tcvt`\n\n| From |");
  for (int chip = 0; chip < PTO_DEVICE_COUNT; chip++)
    text_printf(out, " On %s, to |", pto_chips[chip].name);
  text_printf(out, "\n|---|");
  for (int chip = 0; chip < PTO_DEVICE_COUNT; chip++) text_printf(out, "---|");
  for (int from = 0; from < PTO_DTYPE_COUNT; from++) {
    Text cells = {.arena = out->arena};
    PtoElements any = 0;
    for (int chip = 0; chip < PTO_DEVICE_COUNT; chip++) {
      any |= pto_conversions(from, chip);
      text_printf(&cells, " %s |", pto_elements_text(pto_conversions(from, chip)).text);
    }
    if (any) text_printf(out, "\n| %s |%s", pto_formats[from].name, text_string(&cells));
  }
  text_printf(out, "\n");
}

static void describe_micro_rows(Text *out) {
  text_printf(out,
              "\n## Below the tile level, on a5\n\n"
              "`v`, `w` and `i` are a `!pto.vreg` of the op's element type, of any type and of "
              "integers. `m` is a `!pto.mask` for `v`, and `k` any mask. `a` is a `!pto.align`. "
              "`p`, `g` and `q` point to the vector space, to global memory and to either. `s`, "
              "`x`, `y` and `z` are scalars; `n` is an integer, `o` an index, `b` an `i1` and `*` "
              "anything. A name after a quotation mark is an attribute, written as a string.\n\n"
              "| Op | Meaning | Operands and attributes | Elements |\n|---|---|---|---|\n");
  for (const MicroRow *row = micro_rows; row->name; row++) {
    text_printf(out, "| `%s` | %s | %s", row->name + strlen("pto."), row->summary, row->operands);
    if (*row->results) text_printf(out, "%s→ %s", *row->operands ? " " : "", row->results);
    for (const MicroAttr *attr = row->attrs; attr->name; attr++)
      text_printf(out, "%s%s%s", attr == row->attrs ? " {" : ", ", attr->name,
                  attr[1].name ? "" : "}");
    bool takes_any = !row->elements || row->elements == ANY_ELEMENT;
    text_printf(out, " | %s |\n", takes_any ? "" : pto_elements_text(row->elements).text);
  }
}

void pto_as_describe_ops(MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text out = {.arena = &arena};
  text_printf(&out,
              "# The ops of the pto dialect\n\n"
              "`pto-as --list-ops` writes this page from the instruction table.\nA `?` marks what "
              "may be left out. \"In place\" lists the inputs "
              "whose memory the output may take.\n`section.cube` and `section.vector`, which hold "
              "code for one kind of core, `fusion_region` with its `yield`, `vecscope` and "
              "`simt_launch` are the only other ops.\n");
  for (const IsaFamily *family = isa_families; family->rows; family++) {
    text_printf(&out, "\n## %s\n\n", family->title);
    text_line(&out,
              "| Op | Meaning | Operands and attributes | Elements | Pipe | In place | Cost |");
    text_line(&out, "|---|---|---|---|---|---|---|");
    for (const IsaRow *row = family->rows; row->name; row++) describe_row(&out, row);
  }
  describe_conversions(&out);
  describe_micro_rows(&out);
  write(mlirStringRefCreate(out.at, out.len), data);
  arena_free(&arena);
}
