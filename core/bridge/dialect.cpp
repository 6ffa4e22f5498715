// Instantiates what mlir-tblgen generated. Compiled once for each dialect, as BR_DIALECT.
#include "bridge/hooks.hpp"
#include <mutex>

#include "Dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Attrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "Types.h.inc"
#define GET_OP_CLASSES
#include "Ops.h.inc"

#include "Dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Attrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "Types.cpp.inc"
#define GET_OP_CLASSES
#include "Ops.cpp.inc"

#ifdef BR_REMEMBERS_TYPES
// MLIR resumes after a type's text, however much of it is read. One with an alias is read anew.
mlir::Type BR_DIALECT::BR_CLASS::parseType(mlir::DialectAsmParser &parser) const {
  llvm::StringRef text = parser.getFullSymbolSpec(), mnemonic;
  if (std::lock_guard guard(parsedLock); mlir::Type known = parsed.lookup(text)) return known;
  llvm::SMLoc place = parser.getCurrentLocation();
  mlir::Type type;
  if (!generatedTypeParser(parser, &mnemonic, type).has_value())
    parser.emitError(place) << "unknown  type `" << mnemonic << "` in dialect `" << getNamespace()
                            << "`";
  if (std::lock_guard guard(parsedLock); type && text.find_first_of("!#") == text.npos)
    parsed[text] = type;
  return type;
}

void BR_DIALECT::BR_CLASS::printType(mlir::Type type, mlir::DialectAsmPrinter &printer) const {
  (void)generatedTypePrinter(type, printer);
}
#endif

#define BR_PASTE(name, suffix) name##suffix
#define BR_TABLE(name) BR_PASTE(name, _op_table)
extern "C" __attribute__((weak)) const BrOpTable BR_TABLE(BR_DIALECT);

void BR_DIALECT::BR_CLASS::initialize() {
  if (&BR_TABLE(BR_DIALECT)) br::addTable(this, BR_TABLE(BR_DIALECT));
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Attrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Ops.cpp.inc"
      >();
}

#define BR_HANDLE(name, Class) MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(name, name, Class)
extern "C" {
BR_HANDLE(BR_DIALECT, BR_DIALECT::BR_CLASS)
}
