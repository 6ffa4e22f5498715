// pto_block: the program cut into kernels, each with a kind of core and the regions that it touches.
include "common/Common.td"

def BlockDialect : CDialect<"pto_block">;

// pto_block.kernel @name vector reads(%x: memref<..>) writes(%y: memref<..>) scalars(%n: index) {..}
// The body is one grid or pto_tile.core, after the constants that it uses.
def Block_KernelOp : COp<BlockDialect, "kernel",
                         [Symbol, IsolatedFromAbove, SingleBlock, NoTerminator,
                          HasParent<"::mlir::ModuleOp">], "kernel_verify", "kernel"> {
  let summary = "The work of one kind of core, `vector` or `cube`, over a grid";
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$core, I64Attr:$reads, I64Attr:$writes);
  let regions = (region SizedRegion<1>:$body);
}

def Block_CallOp : COp<BlockDialect, "call", [AttrSizedOperandSegments], "", "", "call_verify"> {
  let summary = "Runs a kernel to its end";
  let arguments = !con((ins FlatSymbolRefAttr:$callee), KernelOperands);
  let assemblyFormat = !strconcat("$callee", kernelOperandsFormat);
}
