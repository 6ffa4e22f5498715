// pto_tensor: algorithms on whole tensors. docs/dialects.md has the rules in full.
//
// A `tensor` is a pure value. Each axis has a size, the static bound, and a run-time valid extent
// within it; a `?` axis has only the extent. A `memref` is a buffer, read by `view` and written by
// `assemble`.
include "common/Common.td"

def TensorDialect : CDialect<"pto_tensor">;

defvar Tensor = AnyRankedTensor;
defvar TileShape = OptionalAttr<DenseI64ArrayAttr>;

// An op whose result's shape follows from its operands, by the rules in shapes.c.
class ComputeOp<string mnemonic, string text, list<Trait> traits = []>
    : COp<TensorDialect, mnemonic, traits # [NoMemoryEffect], "tensor_compute_verify"> {
  let summary = text;
  let results = (outs Tensor:$result);
}

class UnaryOp<string mnemonic, string text>
    : ComputeOp<mnemonic, text, [AllTypesMatch<["source", "result"]>]> {
  let arguments = (ins Tensor:$source, TileShape:$tile);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

// Axes of size 1 broadcast. One side may be a scalar.
class BinaryOp<string mnemonic, string text> : ComputeOp<mnemonic, text> {
  let arguments = (ins AnyType:$lhs, AnyType:$rhs, TileShape:$tile);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)";
}

// The axis stays, with size 1.
class ReduceOp<string mnemonic, string text> : ComputeOp<mnemonic, text> {
  let arguments = (ins Tensor:$source, I64Attr:$axis, TileShape:$tile);
  let assemblyFormat = "$source `axis` $axis attr-dict `:` type($source) `->` type($result)";
}

include "Rows.td"
def Tensor_SigmoidOp : UnaryOp<"sigmoid", "1 / (1 + exp(-x)), computed in f32">;
def Tensor_CopyOp : UnaryOp<"copy", "The same elements, in storage of their own">;

def Tensor_CastOp : ComputeOp<"cast", "Conversion; by default to even, or toward zero for i32"> {
  let arguments = (ins Tensor:$source, OptionalAttr<StrAttr>:$mode, TileShape:$tile);
  let assemblyFormat = "$source (`mode` $mode^)? attr-dict `:` type($source) `->` type($result)";
}

def Tensor_TransposeOp : ComputeOp<"transpose", "Swaps two axes"> {
  let arguments = (ins Tensor:$source, DenseI64ArrayAttr:$axes, TileShape:$tile);
  let assemblyFormat = "$source `axes` $axes attr-dict `:` type($source) `->` type($result)";
}

// Its tile shape is [L0, L1] for m, then for k, then for n.
def Tensor_MatmulOp : ComputeOp<"matmul", "Matrix product, summed in f32; leading axes broadcast"> {
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, UnitAttr:$a_trans, UnitAttr:$b_trans,
                       TileShape:$tile);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)";
}

def Tensor_FullOp : COp<TensorDialect, "full", [NoMemoryEffect], "tensor_full_verify"> {
  let summary = "One value everywhere";
  let arguments = (ins AnyType:$value, Indices:$valid, TileShape:$tile);
  let results = (outs Tensor:$result);
  let assemblyFormat =
      "$value (`valid` ` ` `[` $valid^ `]`)? attr-dict `:` type($value) `->` type($result)";
}

def Tensor_ReshapeOp : COp<TensorDialect, "reshape", [NoMemoryEffect], "tensor_reshape_verify"> {
  let summary = "The same elements in row-major order, under another shape";
  let arguments = (ins Tensor:$source, Indices:$valid);
  let results = (outs Tensor:$result);
  let assemblyFormat =
      "$source (`valid` ` ` `[` $valid^ `]`)? attr-dict `:` type($source) `->` type($result)";
}

def Tensor_ExtentOp : COp<TensorDialect, "extent", [NoMemoryEffect], "tensor_extent_verify"> {
  let summary = "The valid extent of one axis";
  let arguments = (ins Tensor:$source, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$source `axis` $axis attr-dict `:` type($source)";
}

// A part may overhang its source: its extents are what lies inside, and at most `valid`.
// `in_bounds` promises that `valid` is exactly that.
class PartOp<string mnemonic, list<Trait> traits, dag source>
    : COp<TensorDialect, mnemonic, traits # [AttrSizedOperandSegments], "tensor_part_verify"> {
  let arguments = !con(source, (ins Indices:$offsets, Indices:$valid, UnitAttr:$in_bounds));
  let results = (outs Tensor:$result);
  let assemblyFormat = [{
    $source (`` `[` $offsets^ `]`)? (`valid` ` ` `[` $valid^ `]`)? attr-dict
    `:` type($source) `->` type($result)
  }];
}
def Tensor_ViewOp : PartOp<"view", [], (ins Arg<AnyMemRef, "", [MemRead]>:$source)> {
  let summary = "Part of a buffer, as it is now";
}
def Tensor_SliceOp : PartOp<"slice", [NoMemoryEffect], (ins Tensor:$source)> {
  let summary = "Part of a value";
}

// With offsets, what overhangs the buffer is dropped. Without them the shapes must agree.
def Tensor_AssembleOp : COp<TensorDialect, "assemble", [], "tensor_assemble_verify"> {
  let summary = "Writes a value's valid region into a buffer";
  let arguments = (ins Tensor:$source, Arg<AnyMemRef, "", [MemWrite]>:$buffer, Indices:$offsets,
                       TileShape:$tile);
  let assemblyFormat = [{
    $source `into` $buffer (`` `[` $offsets^ `]`)? attr-dict `:` type($source) `,` type($buffer)
  }];
}

def Tensor_DeclareOp : NewBufferOp<TensorDialect, "declare"> {
  let summary = "A new buffer, without contents until it is written";
}
def Tensor_AliasOp : SameBufferOp<TensorDialect, "alias"> {
  let summary = "The same buffer under another shape";
}
