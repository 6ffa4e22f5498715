// Records the target on the module, where every later pass and verifier finds it, and the
// version of the IR's format.
#include "exec/exec.h"
#include "migrate/migrate.h"
#include "passes/passes.h"
#include "pto/rules.h"

// Only tensor ops are the same whether or not there are rules.
static bool has_instructions(Op module) {
  FOR_NESTED(op, module)
    if (op_in_dialect(op, "pto") || op_in_dialect(op, "pto_tile")) return true;
  return false;
}

bool set_target(Pass *pass) {
  if (!migrate(pass->module)) return false;
  const char *name = pass->options[0];
  const Target *target = *name ? target_named(name) : pass->target;
  if (!target)
    return loc_error(op_loc(pass->module), "unknown target '%s'; use %s", name, target_names());
  bool lowered = false; // tile shapes and layouts are then the old target's
  FOR_OPS(op, op_body(pass->module, 0))
    lowered |= is_block_kernel(op) || op_has_attr(op, ENTRY_ATTR);
  if (lowered && op_has_attr(pass->module, TARGET_ATTR) && target != pass->target)
    return loc_error(op_loc(pass->module), "the program was lowered for %s, and cannot run on %s",
                     pass->target->name, target->name);
  op_set_attr(pass->module, TARGET_ATTR, attr_string(pass->builder, target->name));
  bool has_rules = is_under_rules(pass->module) || !has_instructions(pass->module);
  op_set_attr(pass->module, RULES_ATTR, mlirBoolAttrGet(pass->builder->context, has_rules));
  op_set_attr(pass->module, FORMAT_ATTR, attr_int(pass->builder, IR_FORMAT));
  return true;
}
