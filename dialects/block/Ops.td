// pto_block: the program cut into kernels, each with a kind of core and the regions that it touches.

include "common/Common.td"

def BlockDialect : CDialect<"pto_block"> {
  let description = [{
    A kernel is one task's work, for vector cores, cube cores or both. A buffer that is both read and
    written counts among its writes, and may not overlap another unless the task is fixed. On `cpu`, a
    kernel may also allocate buffers of static size, and call kernels that call no others.
  }];
}

// A `mixed` kernel has work for more than one of a block's cores, and is split before it is lowered.
def Cores : CEnum<"Cores", "FOR", ["vector", "cube", "mixed"]>;

def Block_KernelOp : COp<BlockDialect, "kernel",
                         [Symbol, IsolatedFromAbove, SingleBlock, NoTerminator,
                          HasParent<"::mlir::ModuleOp">], "kernel_verify", "kernel"> {
  let summary = "A task's work, for buffers and scalars that are yet to be given";
  let description = [{
        pto_block.kernel @name vector reads(%x: memref<..>) writes(%y: memref<..>) scalars(%n: index) {..}
    The body is one pto_tile.task, after the constants that it uses.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, Cores:$core, I64Attr:$reads, I64Attr:$writes);
  let regions = (region SizedRegion<1>:$body);
}

def Block_CallOp : COp<BlockDialect, "call", [AttrSizedOperandSegments], "", "", "call_verify"> {
  let summary = "Runs a kernel to its end";
  let arguments = !con((ins FlatSymbolRefAttr:$callee), KernelOperands);
  let assemblyFormat = !strconcat("$callee", kernelOperandsFormat);
}
