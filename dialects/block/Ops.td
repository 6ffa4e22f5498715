// pto_block: the program cut into kernels, each with a kind of core and the regions that it touches.
include "common/Common.td"

def BlockDialect : CDialect<"pto_block">;

// A `mixed` kernel has work for more than one of a block's cores, and is split before it is lowered.
def Cores : CEnum<"Cores", "FOR", ["vector", "cube", "mixed"]>;

// pto_block.kernel @name vector reads(%x: memref<..>) writes(%y: memref<..>) scalars(%n: index) {..}
// The body is one pto_tile.task, after the constants that it uses.
def Block_KernelOp : COp<BlockDialect, "kernel",
                         [Symbol, IsolatedFromAbove, SingleBlock, NoTerminator,
                          HasParent<"::mlir::ModuleOp">], "kernel_verify", "kernel"> {
  let summary = "A task's work, for buffers and scalars that are yet to be given";
  let arguments = (ins SymbolNameAttr:$sym_name, Cores:$core, I64Attr:$reads, I64Attr:$writes);
  let regions = (region SizedRegion<1>:$body);
}

def Block_CallOp : COp<BlockDialect, "call", [AttrSizedOperandSegments], "", "", "call_verify"> {
  let summary = "Runs a kernel to its end";
  let arguments = !con((ins FlatSymbolRefAttr:$callee), KernelOperands);
  let assemblyFormat = !strconcat("$callee", kernelOperandsFormat);
}
