// ODS mix-ins that forward hooks to C functions. A missing function is a link error.
#ifndef PTO_HOOKS_TD
#define PTO_HOOKS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class CDialect<string dialectName> : Dialect {
  let name = dialectName;
  let cppNamespace = "::" # dialectName;
}

// verify      bool NAME(Op), after the ODS constraints
// verifyCall  bool NAME(Op, Op callee), for an op with a `callee` symbol
// syntax      bool NAME_parse(BrParser *) and void NAME_print(BrPrinter *, Op)
class COp<Dialect dialect, string mnemonic, list<Trait> traits = [], string verify = "",
          string syntax = "", string verifyCall = "">
    : Op<dialect, mnemonic, traits # !if(!empty(verifyCall), []<Trait>,
                                         [DeclareOpInterfaceMethods<SymbolUserOpInterface>])> {
  let hasVerifier = !not(!empty(verify));
  let hasCustomAssemblyFormat = !not(!empty(syntax));
  let extraClassDefinition =
      !if(!empty(verify), "", "BR_OP_VERIFY($cppClass, " # verify # ")\n") #
      !if(!empty(syntax), "", "BR_OP_SYNTAX($cppClass, " # syntax # ")\n") #
      !if(!empty(verifyCall), "", "BR_OP_VERIFY_CALL($cppClass, " # verifyCall # ")\n");
}

// Parameters are int64_t, Type or Attribute, and reach C as an array of BrParam.
// C supplies  bool PREFIX_parse(BrParser *, BrParam *)  void PREFIX_print(BrPrinter *, const BrParam *)
// C receives  bool PREFIX_params(Type, BrParam *)       Type PREFIX_get(Context, const BrParam *)
class CType<Dialect dialect, string name, string typeMnemonic, string prefix>
    : TypeDef<dialect, name> {
  let mnemonic = typeMnemonic;
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = "BR_TYPE($cppClass, " # prefix # ")";
}

class CAttr<Dialect dialect, string name, string attrMnemonic, string prefix>
    : AttrDef<dialect, name> {
  let mnemonic = attrMnemonic;
  let hasCustomAssemblyFormat = 1;
  let extraClassDefinition = "BR_ATTR($cppClass, " # prefix # ")";
}

#endif
