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
// verifyCall  bool NAME(Op, Op callee), for each symbol among the op's attributes
// syntax      bool NAME_parse(BrParser *) and void NAME_print(BrPrinter *, Op)
// cFold       Value NAME(Op): a value that already exists and equals its one result, or null
// cClass      ops that name the same one share their C accessors and builder; see ops.py
class COp<Dialect dialect, string mnemonic, list<Trait> traits = [], string verify = "",
          string syntax = "", string verifyCall = "">
    : Op<dialect, mnemonic, traits # !if(!empty(verifyCall), []<Trait>,
                                         [DeclareOpInterfaceMethods<SymbolUserOpInterface>])> {
  string cFold = "";
  string cClass = "";
  let hasFolder = !not(!empty(cFold));
  let hasVerifier = !not(!empty(verify));
  let hasCustomAssemblyFormat = !not(!empty(syntax));
  let extraClassDefinition =
      !if(!empty(verify), "", "BR_OP_VERIFY($cppClass, " # verify # ")\n") #
      !if(!empty(cFold), "", "BR_OP_FOLD($cppClass, " # cFold # ")\n") #
      !if(!empty(syntax), "", "BR_OP_SYNTAX($cppClass, " # syntax # ")\n") #
      !if(!empty(verifyCall), "", "BR_OP_VERIFY_CALL($cppClass, " # verifyCall # ")\n");
}

// An attribute that is one of some words. In C it is `enum {PREFIX_WORD, ...}`, of the type `name`;
// where it is optional, its absence is the first.
class CEnum<string name, string prefix, list<string> words>
    : StringBasedAttr<And<[StrAttr.predicate, Or<!foreach(word, words,
          CPred<"::llvm::cast<::mlir::StringAttr>($_self).getValue() == \"" # word # "\"">)>]>,
                      "one of " # !interleave(words, ", ")> {
  string cName = name;
  string cPrefix = prefix;
  list<string> cWords = words;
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
