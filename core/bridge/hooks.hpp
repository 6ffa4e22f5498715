// What the mix-ins of Hooks.td expand to: each forwards an ODS hook to a C function.
#pragma once
#include "bridge/bridge.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

struct BrParser {
  mlir::AsmParser &in;
  mlir::OperationState *state = nullptr;
  llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand> operands = {};
  llvm::SmallVector<mlir::OpAsmParser::Argument> arguments = {};
  size_t resolved = 0;
};

struct BrPrinter {
  mlir::AsmPrinter &out;
};

namespace br {
inline void store(BrParam &p, int64_t v) { p.i = v; }
inline void store(BrParam &p, mlir::Type v) { p.type = wrap(v); }
inline void store(BrParam &p, mlir::Attribute v) { p.attr = wrap(v); }
inline void load(BrParam p, int64_t &v) { v = p.i; }
inline void load(BrParam p, mlir::Type &v) { v = unwrap(p.type); }
inline void load(BrParam p, mlir::Attribute &v) { v = unwrap(p.attr); }

template <class T, class Base> bool params(Base any, BrParam *p) {
  if (!llvm::isa<T>(any)) return false;
  std::apply([&](auto... v) { (store(*p++, v), ...); },
             static_cast<typename T::ImplType *>(any.getImpl())->getAsKey());
  return true;
}

template <class T> T make(mlir::MLIRContext *context, const BrParam *p) {
  typename T::ImplType::KeyTy key;
  static_assert(std::tuple_size_v<decltype(key)> <= BR_MAX_PARAMS);
  return std::apply([&](auto &...v) { return (load(*p++, v), ...), T::get(context, v...); }, key);
}

llvm::LogicalResult verifyCall(mlir::Operation *op, mlir::SymbolTableCollection &symbols,
                               bool (*verify)(MlirOperation, MlirOperation));
void addTable(mlir::Dialect *dialect, const BrOpTable &table);
} // namespace br

#define BR_OP_VERIFY(Op, function)                                                                 \
  extern "C" bool function(MlirOperation);                                                         \
  llvm::LogicalResult Op::verify() { return llvm::success(function(wrap(getOperation()))); }

#define BR_OP_FOLD(Op, function)                                                                   \
  extern "C" MlirValue function(MlirOperation);                                                    \
  mlir::OpFoldResult Op::fold(FoldAdaptor) {                                                       \
    mlir::Value same = unwrap(function(wrap(getOperation())));                                     \
    return same ? same : mlir::OpFoldResult();                                                     \
  }

#define BR_OP_VERIFY_CALL(Op, function)                                                            \
  extern "C" bool function(MlirOperation, MlirOperation);                                          \
  llvm::LogicalResult Op::verifySymbolUses(mlir::SymbolTableCollection &symbols) {                 \
    return br::verifyCall(getOperation(), symbols, function);                                      \
  }

#define BR_OP_SYNTAX(Op, prefix)                                                                   \
  extern "C" bool prefix##_parse(BrParser *);                                                      \
  extern "C" void prefix##_print(BrPrinter *, MlirOperation);                                      \
  mlir::ParseResult Op::parse(mlir::OpAsmParser &in, mlir::OperationState &state) {                \
    BrParser parser{in, &state};                                                                   \
    return llvm::success(prefix##_parse(&parser));                                                 \
  }                                                                                                \
  void Op::print(mlir::OpAsmPrinter &out) {                                                        \
    BrPrinter printer{out};                                                                        \
    prefix##_print(&printer, wrap(getOperation()));                                                \
  }

// Serves types and attributes; the trailing arguments complete the signature of their `parse`.
#define BR_PARAMETRIC(T, Base, Handle, prefix, ...)                                                \
  extern "C" bool prefix##_parse(BrParser *, BrParam *);                                           \
  extern "C" void prefix##_print(BrPrinter *, const BrParam *);                                    \
  extern "C" bool prefix##_params(Handle any, BrParam *p) {                                        \
    return br::params<T>(unwrap(any), p);                                                          \
  }                                                                                                \
  extern "C" Handle prefix##_get(MlirContext context, const BrParam *p) {                          \
    return wrap(Base(br::make<T>(unwrap(context), p)));                                            \
  }                                                                                                \
  Base T::parse(__VA_ARGS__) {                                                                     \
    BrParser parser{in};                                                                           \
    BrParam p[BR_MAX_PARAMS] = {};                                                                 \
    return prefix##_parse(&parser, p) ? br::make<T>(in.getContext(), p) : T();                     \
  }                                                                                                \
  void T::print(mlir::AsmPrinter &out) const {                                                     \
    BrPrinter printer{out};                                                                        \
    BrParam p[BR_MAX_PARAMS];                                                                      \
    br::params<T>(Base(*this), p);                                                                 \
    prefix##_print(&printer, p);                                                                   \
  }
#define BR_TYPE(T, prefix) BR_PARAMETRIC(T, mlir::Type, MlirType, prefix, mlir::AsmParser &in)
#define BR_ATTR(T, prefix)                                                                         \
  BR_PARAMETRIC(T, mlir::Attribute, MlirAttribute, prefix, mlir::AsmParser &in, mlir::Type)

// Hands every attribute of a dialect, mnemonic and all, to the parser and printer of one class.
#define BR_SOLE_ATTR(Dialect, T)                                                                   \
  mlir::Attribute Dialect::parseAttribute(mlir::DialectAsmParser &in, mlir::Type type) const {     \
    return T::parse(in, type);                                                                     \
  }                                                                                                \
  void Dialect::printAttribute(mlir::Attribute attr, mlir::DialectAsmPrinter &out) const {         \
    llvm::cast<T>(attr).print(out);                                                                \
  }
