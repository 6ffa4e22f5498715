// The parser and printer half of bridge.h.
#include "bridge/hooks.hpp"
#include "mlir/CAPI/Support.h"
using namespace mlir;

static OpAsmParser &opIn(BrParser *p) { return static_cast<OpAsmParser &>(p->in); }
static OpAsmPrinter &opOut(BrPrinter *p) { return static_cast<OpAsmPrinter &>(p->out); }

MlirContext br_context(BrParser *p) { return wrap(p->in.getContext()); }

bool br_error(BrParser *p, const char *message) {
  p->in.emitError(p->in.getCurrentLocation(), message);
  return false;
}

bool br_error_at_start(BrParser *p, const char *message) {
  p->in.emitError(p->in.getNameLoc(), message);
  return false;
}

bool br_accept(BrParser *p, const char *token) {
  using Method = ParseResult (AsmParser::*)();
  static constexpr std::pair<StringLiteral, Method> punctuation[] = {
      {"(", &AsmParser::parseOptionalLParen},  {")", &AsmParser::parseOptionalRParen},
      {"[", &AsmParser::parseOptionalLSquare}, {"]", &AsmParser::parseOptionalRSquare},
      {"{", &AsmParser::parseOptionalLBrace},  {"}", &AsmParser::parseOptionalRBrace},
      {"<", &AsmParser::parseOptionalLess},    {">", &AsmParser::parseOptionalGreater},
      {",", &AsmParser::parseOptionalComma},   {":", &AsmParser::parseOptionalColon},
      {"=", &AsmParser::parseOptionalEqual},   {"?", &AsmParser::parseOptionalQuestion},
      {"->", &AsmParser::parseOptionalArrow}};
  for (const auto &[text, method] : punctuation)
    if (text[0] == token[0]) return succeeded((p->in.*method)());
  return succeeded(p->in.parseOptionalKeyword(token));
}

bool br_expect(BrParser *p, const char *token) {
  return br_accept(p, token) || br_error(p, (Twine("expected '") + token + "'").str().c_str());
}

bool br_parse_word(BrParser *p, MlirStringRef *out) {
  std::string word;
  if (p->in.parseKeywordOrString(&word)) return false;
  *out = wrap(StringAttr::get(p->in.getContext(), word).getValue());
  return true;
}

bool br_parse_int(BrParser *p, int64_t *out) { return succeeded(p->in.parseInteger(*out)); }

static bool parseDims(BrParser *p, int64_t *out, int capacity, int *out_rank, bool trailingX) {
  SmallVector<int64_t> dims;
  if (p->in.parseDimensionList(dims, /*allowDynamic=*/true, trailingX)) return false;
  *out_rank = static_cast<int>(dims.size());
  if (*out_rank > capacity) return br_error(p, "too many dimensions");
  llvm::copy(dims, out);
  return true;
}

bool br_parse_dims(BrParser *p, int64_t *out, int capacity, int *out_rank) {
  return parseDims(p, out, capacity, out_rank, true);
}

bool br_parse_extents(BrParser *p, int64_t *out, int capacity, int *out_rank) {
  return parseDims(p, out, capacity, out_rank, false);
}

bool br_accept_type(BrParser *p, MlirType *out) {
  Type type;
  OptionalParseResult found = p->in.parseOptionalType(type);
  *out = wrap(found.has_value() && succeeded(*found) ? type : Type());
  return found.has_value();
}

bool br_parse_type(BrParser *p, MlirType *out) {
  Type type;
  if (p->in.parseType(type)) return false;
  *out = wrap(type);
  return true;
}

bool br_parse_attr(BrParser *p, MlirAttribute *out) {
  Attribute attr;
  if (p->in.parseAttribute(attr)) return false;
  *out = wrap(attr);
  return true;
}

bool br_parse_operand(BrParser *p) {
  return succeeded(opIn(p).parseOperand(p->operands.emplace_back()));
}

bool br_accept_operand(BrParser *p) {
  OptionalParseResult result = opIn(p).parseOptionalOperand(p->operands.emplace_back());
  if (result.has_value() && succeeded(*result)) return true;
  p->operands.pop_back();
  return false;
}

bool br_resolve_at(BrParser *p, int index, MlirType type) {
  p->resolved = index;
  return br_resolve(p, type);
}

bool br_resolve(BrParser *p, MlirType type) {
  if (p->resolved == p->operands.size()) return br_error(p, "more types than operands");
  return succeeded(
      opIn(p).resolveOperand(p->operands[p->resolved++], unwrap(type), p->state->operands));
}

MlirValue br_operand(BrParser *p, int index) { return wrap(p->state->operands[index]); }

bool br_parse_argument(BrParser *p, MlirType type) {
  OpAsmParser::Argument &argument = p->arguments.emplace_back();
  argument.type = unwrap(type);
  return succeeded(opIn(p).parseArgument(argument, /*allowType=*/!type.ptr));
}

bool br_parse_region(BrParser *p) {
  Region &region = *p->state->addRegion();
  if (opIn(p).parseRegion(region, std::exchange(p->arguments, {}))) return false;
  if (region.empty()) region.emplaceBlock();
  return true;
}

bool br_parse_symbol(BrParser *p) {
  StringAttr name;
  return succeeded(p->in.parseSymbolName(name, "sym_name", p->state->attributes));
}

bool br_parse_attr_dict(BrParser *p, bool with_keyword) {
  return succeeded(with_keyword ? p->in.parseOptionalAttrDictWithKeyword(p->state->attributes)
                                : p->in.parseOptionalAttrDict(p->state->attributes));
}

void br_add_attr(BrParser *p, const char *name, MlirAttribute value) {
  p->state->attributes.set(name, unwrap(value));
}

void br_add_result(BrParser *p, MlirType type) { p->state->addTypes(unwrap(type)); }

void br_print(BrPrinter *p, const char *text) { p->out << text; }
void br_print_int(BrPrinter *p, int64_t value) { p->out << value; }
void br_print_type(BrPrinter *p, MlirType type) { p->out.printType(unwrap(type)); }
void br_print_attr(BrPrinter *p, MlirAttribute attr) { p->out.printAttribute(unwrap(attr)); }
void br_print_value(BrPrinter *p, MlirValue value) { opOut(p).printOperand(unwrap(value)); }
void br_print_symbol(BrPrinter *p, const char *name) { p->out.printSymbolName(name); }

void br_print_argument(BrPrinter *p, MlirValue argument) {
  opOut(p).printRegionArgument(cast<BlockArgument>(unwrap(argument)));
}

void br_print_region(BrPrinter *p, MlirRegion region) {
  opOut(p).printRegion(*unwrap(region), /*printEntryBlockArgs=*/false);
}

void br_print_attr_dict(BrPrinter *p, MlirOperation op, bool with_keyword,
                        const char *const *hidden) {
  SmallVector<StringRef> names;
  for (; *hidden; hidden++) names.push_back(*hidden);
  ArrayRef<NamedAttribute> attrs = unwrap(op)->getAttrDictionary().getValue();
  if (with_keyword) opOut(p).printOptionalAttrDictWithKeyword(attrs, names);
  else opOut(p).printOptionalAttrDict(attrs, names);
}

LogicalResult br::verifyCall(Operation *op, SymbolTableCollection &symbols,
                             bool (*verify)(MlirOperation, MlirOperation)) {
  for (NamedAttribute attr : op->getAttrDictionary()) {
    auto name = dyn_cast<SymbolRefAttr>(attr.getValue());
    if (!name) continue;
    Operation *callee = symbols.lookupNearestSymbolFrom(op, name);
    if (!callee) return op->emitOpError() << "names " << name << ", which is not defined";
    // Symbol uses are checked first, so `verify` could otherwise meet a malformed op.
    for (Operation *each : {op, callee})
      if (failed(each->getName().verifyInvariants(each))) return failure();
    if (!verify(wrap(op), wrap(callee))) return failure();
  }
  return success();
}
