// pto_exec: the host's side of a program.

include "common/Common.td"

def ExecDialect : CDialect<"pto_exec"> {
  let description = [{
    The host's side of a program: loops, workspace and tasks. Every op but `scope` appears at earlier
    levels too. A lowered kernel takes each buffer as a pointer, its dynamic sizes and its dynamic
    strides; then the scalars, the block's index and the number of blocks.
  }];
}

def Exec_SubmitOp : COp<ExecDialect, "submit", [AttrSizedOperandSegments, MemoryEffects<[MemWrite]>],
                        "submit_verify", "", "submitted_verify"> {
  let summary = "Submits a task: a kernel for each of a block's cores that takes part";
  let description = [{
    Tasks behave as if they ran in program order: the runtime orders those whose regions conflict.
    `ordered` lists the reads that a later write must wait for, which simpler does not infer.
    `untracked` lists the buffers that do not order it; none does if it is `manual`.

    Its kernels take the same arguments. Without kernels or blocks, its id still stands for the tasks
    that it comes `after`.
  }];
  let arguments = !con(KernelOperands,
                       (ins Index:$blocks, Variadic<I64>:$after,
                            OptionalAttr<FlatSymbolRefAttr>:$cube,
                            OptionalAttr<FlatSymbolRefAttr>:$vector,
                            OptionalAttr<FlatSymbolRefAttr>:$second_vector, UnitAttr:$together,
                            UnitAttr:$manual,
                            OptionalAttr<DenseI64ArrayAttr>:$ordered,
                            OptionalAttr<DenseI64ArrayAttr>:$untracked));
  let results = (outs I64:$task);
  let assemblyFormat = !strconcat(
      "(`cube` $cube^)? (`vector` $vector^)? (`second_vector` $second_vector^)? ",
      "`blocks` $blocks (`after` `(` $after^ `)`)?", kernelOperandsFormat);
}

def Exec_AllocOp : NewBufferOp<ExecDialect, "alloc"> {
  let summary = "Workspace, held until its scope ends and its tasks are done";
}

def Exec_ConstantOp : COp<ExecDialect, "constant", [NoMemoryEffect], "exec_constant_verify"> {
  let summary = "A buffer that holds the given elements, and may only be read";
  let arguments = (ins AnyAttr:$value);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$value attr-dict `->` type($result)";
}

def Exec_ScopeOp : COp<ExecDialect, "scope", [MemoryEffects<[MemWrite]>]> {
  let summary = "Opens a scope that lasts to the end of the block";
  let assemblyFormat = "attr-dict";
}

def Exec_ThreadsOp : COp<ExecDialect, "threads", [NoMemoryEffect]> {
  let summary = "How many blocks can run at once";
  let results = (outs Index:$count);
  let assemblyFormat = "attr-dict";
}

def Exec_ViewOp : COp<ExecDialect, "view", [NoMemoryEffect, AttrSizedOperandSegments],
                      "exec_view_verify"> {
  let summary = "A region of a buffer: what a task depends on";
  let arguments = (ins AnyMemRef:$source, Indices:$offsets, Indices:$sizes);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = [{
    $source `[` $offsets `]` `sizes` ` ` `[` $sizes `]` attr-dict
    `:` type($source) `->` type($result)
  }];
}

def Exec_ReshapeOp : SameBufferOp<ExecDialect, "reshape"> {
  let summary = "The same buffer under another shape";
}

def Exec_RequireOp : COp<ExecDialect, "require", [MemoryEffects<[MemWrite]>], "require_verify"> {
  let summary = "Stops the run unless a condition holds; each {} in the message shows a value";
  let arguments = (ins I1:$condition, StrAttr:$message, Indices:$values);
  let assemblyFormat = "$condition `,` $message (`(` $values^ `)`)? attr-dict";
}

def Exec_RecordOp : COp<ExecDialect, "record", [AttrSizedOperandSegments, MemoryEffects<[MemWrite]>]> {
  let summary = "Shows a debugger the first `values` of each axis of a buffer, or else those integers";
  let arguments = (ins StrAttr:$label, Optional<AnyMemRef>:$buffer, Indices:$values);
  let assemblyFormat = "$label ($buffer^ `:` type($buffer))? ` ` `[` $values `]` attr-dict";
}

include "exec/Format1.td"
