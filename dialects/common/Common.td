// Forms of op that several dialects use.
#ifndef PTO_COMMON_TD
#define PTO_COMMON_TD

include "bridge/Hooks.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

defvar Indices = Variadic<Index>;

// Both are in the order in which the ISA numbers them.
def RoundMode : CEnum<"RoundMode", "ROUND",
                      ["none", "rint", "round", "floor", "ceil", "trunc", "odd"]>;
def Predicate : CEnum<"Predicate", "IS", ["eq", "ne", "lt", "le", "gt", "ge"]>;

class NewBufferOp<Dialect dialect, string mnemonic>
    : COp<dialect, mnemonic, [], "new_buffer_verify"> {
  let arguments = (ins Indices:$sizes);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "(`[` $sizes^ `]`)? attr-dict `:` type($result)";
}

class SameBufferOp<Dialect dialect, string mnemonic>
    : COp<dialect, mnemonic, [NoMemoryEffect], "same_buffer_verify"> {
  let arguments = (ins AnyMemRef:$source, Indices:$sizes);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat =
      "$source (`[` $sizes^ `]`)? attr-dict `:` type($source) `->` type($result)";
}

// What a kernel is given. A buffer that is read and written counts among the writes.
defvar KernelOperands = (ins Arg<Variadic<AnyMemRef>, "", [MemRead]>:$reads,
                             Arg<Variadic<AnyMemRef>, "", [MemRead, MemWrite]>:$writes,
                             Variadic<AnyTypeOf<[Index, I32, F32]>>:$scalars);
defvar kernelOperandsFormat = [{
  (`reads` `(` $reads^ `:` type($reads) `)`)? (`writes` `(` $writes^ `:` type($writes) `)`)?
  (`scalars` `(` $scalars^ `:` type($scalars) `)`)? attr-dict
}];

#endif
