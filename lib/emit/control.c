// scf and func as C++ statements.
#include "emit/writer_impl.h"
#include "ir/build.h"
#include "ir/names.h"
#include "ir/types.h"
#include <string.h>

// Declares a variable for `value`, which starts as `initial` unless that is null.
static void declare(Writer *w, Value value, const char *fallback, Value initial) {
  const char *type = cpp_type(w, value), *start = initial.ptr ? cpp_value(w, initial) : NULL;
  const char *declaration = cpp_declaration(w, type, cpp_name(w, value, fallback));
  if (start) text_line(w->out, "%s = %s;", declaration, start);
  else text_line(w->out, "%s;", declaration);
}

// Assigns the operands of a terminator, from `first` on, to variables all at once.
static void assign(Writer *w, Op terminator, int first, const Value *variables) {
  int count = op_operand_count(terminator) - first;
  const char **sources = ARENA_NEW(w->out->arena, const char *, count);
  for (int i = 0; i < count; i++) {
    sources[i] = cpp_value(w, op_operand(terminator, first + i));
    const char *own = cpp_value(w, variables[i]);
    if (strcmp(sources[i], own) == 0) sources[i] = NULL;
    // One that reads a variable assigned before it is worked out beforehand.
    for (int earlier = 0; sources[i] && earlier < i; earlier++) {
      if (!sources[earlier] || !strstr(sources[i], cpp_value(w, variables[earlier]))) continue;
      const char *next = cpp_identifier(w, arena_printf(w->out->arena, "next_%s", own));
      text_line(w->out, "%s = %s;", cpp_declaration(w, cpp_type(w, variables[i]), next),
                sources[i]);
      sources[i] = next;
      break;
    }
  }
  for (int i = 0; i < count; i++)
    if (sources[i]) text_line(w->out, "%s = %s;", cpp_value(w, variables[i]), sources[i]);
}

static Value *declare_results(Writer *w, Op op) {
  Value *results = ARENA_NEW(w->out->arena, Value, op_result_count(op));
  for (int i = 0; i < op_result_count(op); i++)
    declare(w, results[i] = op_result(op, i), "result", (Value){0});
  return results;
}

static void write_for(Writer *w, Op loop) {
  int count = op_result_count(loop);
  Value *carried = ARENA_NEW(w->out->arena, Value, count), step = scf_for_step(loop);
  int64_t stride;
  if (op_has_attr(loop, "unsignedCmp")) cpp_fail(w, loop, "has no C++ form when it is unsigned");
  if (value_constant(step, &stride) && stride <= 0)
    cpp_fail(w, loop, "step must be positive, not %lld", (long long)stride);
  for (int i = 0; i < count; i++) {
    const char *name = value_name(op_result(loop, i));
    declare(w, carried[i] = for_carried(loop, i), name ? name : "carried", for_initial(loop, i));
    cpp_bind(w, op_result(loop, i), cpp_value(w, carried[i]));
  }
  const char *index = cpp_name(w, for_index(loop), "i");
  const char *advance = value_is(step, 1)
                            ? arena_printf(w->out->arena, "%s++", index)
                            : arena_printf(w->out->arena, "%s += %s", index, cpp_value(w, step));
  cpp_open(w, "for (%s %s = %s; %s < %s; %s)", cpp_type(w, for_index(loop)), index,
           cpp_value(w, scf_for_lowerBound(loop)), index, cpp_operand(w, scf_for_upperBound(loop)),
           advance);
  cpp_block(w, op_body(loop, 0));
  assign(w, block_terminator(op_body(loop, 0)), 0, carried);
  cpp_close(w);
}

static void write_if(Writer *w, Op branch) {
  Value *results = declare_results(w, branch);
  cpp_open(w, "if (%s)", cpp_value(w, scf_if_condition(branch)));
  for (int r = 0; r < 2; r++) {
    Block body = op_body(branch, r);
    if (r && (!body.ptr || (!op_result_count(branch) && !op_next(block_first(body)).ptr))) break;
    if (r) {
      w->out->depth--;
      cpp_open(w, "} else");
    }
    cpp_block(w, body);
    assign(w, block_terminator(body), 0, results);
  }
  cpp_close(w);
}

static void write_while(Writer *w, Op loop) {
  Block before = op_body(loop, 0), after = op_body(loop, 1);
  Value *carried = ARENA_NEW(w->out->arena, Value, op_operand_count(loop));
  for (int i = 0; i < op_operand_count(loop); i++)
    declare(w, carried[i] = block_arg(before, i), "carried", op_operand(loop, i));
  Value *results = declare_results(w, loop);
  for (int i = 0; i < op_result_count(loop); i++)
    cpp_bind(w, block_arg(after, i), cpp_value(w, results[i]));
  cpp_open(w, "while (true)");
  cpp_block(w, before);
  assign(w, block_terminator(before), 1, results);
  text_line(w->out, "if (!%s) break;",
            cpp_operand(w, scf_condition_condition(block_terminator(before))));
  cpp_block(w, after);
  assign(w, block_terminator(after), 0, carried);
  cpp_close(w);
}

Op cpp_callee(Op call) {
  FOR_OPS(op, op_body(op_enclosing(call, "builtin.module"), 0)) {
    const char *symbol = op_string_attr(op, "sym_name");
    if (symbol && strcmp(symbol, op_string_attr(call, "callee")) == 0) return op;
  }
  return (Op){0};
}

static void write_call(Writer *w, Op call) {
  Text text = {.arena = w->out->arena};
  text_printf(&text, "%s(", cpp_function_name(w, cpp_callee(call)));
  for (int i = 0; i < op_operand_count(call); i++)
    text_printf(&text, "%s%s", i ? ", " : "", cpp_value(w, op_operand(call, i)));
  text_printf(&text, ")");
  if (op_result_count(call) > 1) cpp_fail(w, call, "has no C++ form with several results");
  else if (op_result_count(call)) cpp_define(w, op_result(call, 0), "v", text.at);
  else text_line(w->out, "%s;", text.at);
}

bool write_control_op(Writer *w, Op op) {
  if (is_scf_for(op)) write_for(w, op);
  else if (is_scf_if(op)) write_if(w, op);
  else if (is_scf_while(op)) write_while(w, op);
  else if (is_func_call(op)) write_call(w, op);
  else if (!is_func_return(op)) return false;
  else if (op_operand_count(op)) text_line(w->out, "return %s;", cpp_value(w, op_operand(op, 0)));
  return true;
}

void cpp_signature(Writer *w, Op func, const char *qualifiers) {
  const char *name = cpp_function_name(w, func), *result = "void";
  cpp_begin_function(w);
  Block entry = op_body(func, 0);
  Op end = block_terminator(entry);
  if (is_func_return(end) && op_operand_count(end)) result = cpp_type(w, op_operand(end, 0));
  if (is_func_return(end) && op_operand_count(end) > 1)
    cpp_fail(w, func, "has no C++ form with several results");
  Text parameters = {.arena = w->out->arena};
  for (int i = 0; i < block_arg_count(entry); i++) {
    Value argument = block_arg(entry, i);
    const char *type = cpp_type(w, argument), *fallback = arena_printf(w->out->arena, "arg%d", i);
    text_printf(&parameters, "%s%s", i ? ", " : "",
                cpp_declaration(w, type, cpp_name(w, argument, fallback)));
  }
  cpp_open(w, "%s%s%s(%s)", qualifiers, *qualifiers ? " " : "", cpp_declaration(w, result, name),
           text_string(&parameters));
}
