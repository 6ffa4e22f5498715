// The instruction table as a page of documentation.
#include "pto/row.h"
#include "ptoc/assembler.h"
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
  if (row->flags & A5_ONLY) text_printf(out, "a5 only%s", row->elems[1] ? ": " : "");
  if (row->flags & HOST_ONLY) text_printf(out, "cpu only");
  if (!row->elems[0]) return;
  text_printf(out, "%s", elem_choices(row->elems[0]).s);
  unsigned more = row->elems[1] & ~row->elems[0];
  if (more) text_printf(out, "; a5 also %s", elem_choices(more).s);
}

static void describe_pipes(Text *out, const IsaRow *row) {
  const size_t prefix = strlen("PIPE_");
  if (!row->routes && row->pipe != PIPE_NONE) text_printf(out, "%s", pipe_name(row->pipe) + prefix);
  if (row->flags & FREES) text_printf(out, "; V or MTE1 on a5");
  for (const Route *route = row->routes; route && route->generations; route++)
    text_printf(out, "%s%s to %s%s: %s", route == row->routes ? "" : "; ",
                space_choices(1U << route->from).s, space_choices(route->to).s,
                route->generations == ON_BOTH ? ""
                : route->generations == ON_A5 ? " on a5"
                                              : " on a2a3",
                pipe_name(route->pipe) + prefix);
}

static void describe_sharing(Text *out, const IsaRow *row) {
  const char *separator = "";
  for (const Slot *slot = row->operands; slot < row->operands + slot_count(row); slot++) {
    if (!(slot->flags & IN_PLACE)) continue;
    text_printf(out, "%s%s", separator, slot->name);
    separator = ", ";
  }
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
  text_printf(out, " %s |\n", cost_names[row->cost]);
}

void pto_as_describe_ops(MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text out = {.arena = &arena};
  text_printf(&out,
              "# The ops of the pto dialect\n\n"
              "`pto-as --list-ops` writes this page from the instruction table; [isa.md](isa.md) "
              "has the syntax.\nA `?` marks what may be left out. \"In place\" lists the inputs "
              "whose memory the output may take.\n`section.cube` and `section.vector`, which hold "
              "code for one kind of core, are the only other ops.\n");
  for (const IsaFamily *family = isa_families; family->rows; family++) {
    text_printf(&out, "\n## %s\n\n", family->title);
    text_line(&out,
              "| Op | Meaning | Operands and attributes | Elements | Pipe | In place | Cost |");
    text_line(&out, "|---|---|---|---|---|---|---|");
    for (const IsaRow *row = family->rows; row->name; row++) describe_row(&out, row);
  }
  write(mlirStringRefCreate(out.at, out.len), data);
  arena_free(&arena);
}
