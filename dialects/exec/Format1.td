// The op that only IR of format 1 has. It is declared so that it parses; lib/migrate replaces it.
def Exec_TaskOp : COp<ExecDialect, "task", [AttrSizedOperandSegments]> {
  let arguments = !con((ins FlatSymbolRefAttr:$callee), KernelOperands,
                       (ins Index:$blocks, OptionalAttr<DenseI64ArrayAttr>:$ordered));
  let assemblyFormat = !strconcat("$callee `blocks` $blocks", kernelOperandsFormat);
}
