// tm_tensor: the ops that torch-mlir writes beside linalg, for what linalg cannot say. They are only
// read, and pto-import-linalg checks them as it rewrites them.
include "bridge/Hooks.td"

def TmDialect : CDialect<"tm_tensor">;

class TmOp<string mnemonic, string text, dag given, string head, list<Trait> traits = []>
    : COp<TmDialect, mnemonic, traits> {
  let summary = text;
  let arguments = given;
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = head # [{
    `outs` `(` $outputs `:` type($outputs) `)` $body `->` type($results)
  }];
}
defvar Tensors = Variadic<AnyRankedTensor>;

def Tm_ScanOp : TmOp<"scan", "Running results along an axis, and the last of them",
    (ins AnyRankedTensor:$source, Tensors:$outputs, I64Attr:$dimension, BoolAttr:$inclusive), [{
  `dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict
  `ins` `(` $source `:` type($source) `)`
}]>;

def Tm_SortOp : TmOp<"sort", "Sorts tensors together along an axis",
    (ins Tensors:$outputs, I64Attr:$dimension), "`dimension` `(` $dimension `)` attr-dict">;

def Tm_ScatterOp : TmOp<"scatter", "Joins slices into a tensor, each where a row of indices says",
    (ins AnyRankedTensor:$updates, AnyRankedTensor:$indices, Tensors:$outputs,
         DenseI64ArrayAttr:$dimension_map, BoolAttr:$unique_indices), [{
  attr-dict `unique_indices` `(` $unique_indices `)`
  `ins` `(` $updates `,` $indices `:` type($updates) `,` type($indices) `)`
}]>;

def Tm_YieldOp : COp<TmDialect, "yield", [Terminator]> {
  let summary = "Ends a body";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "attr-dict $value `:` type($value)";
}
