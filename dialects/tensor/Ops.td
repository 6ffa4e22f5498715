// pto_tensor: algorithms on whole tensors.

include "common/Common.td"

def TensorDialect : CDialect<"pto_tensor"> {
  let description = [{
    A program is a `func.func`. Its parameters are dense buffers (`memref`), tensors, `index`, `i64`,
    `i32` or `f32`, and it may return tensors. Scalars use `arith`, and control flow is `scf.for` and
    `scf.if`. Functions cannot call one another, and distinct buffer parameters never overlap.

    A `tensor` is a pure value of rank 1 to 5. Each axis has a static size and a run-time valid
    extent within it; a `?` axis has only the extent. A buffer is read by `view` and written by
    `assemble`. Loops and branches may carry tensors. A loop keeps a `?` axis's size, and a branch's
    `?` axis needs a bound that is known before the branch.

    Types are never promoted. Floats take `f32` scalars, and integers of up to 32 bits take `i32`
    scalars and wrap. `i1` is a byte, for comparisons, `where` and bitwise ops. 64-bit integers are
    only moved, cast and used as indices; 8-bit floats are moved, and on `a5` and `cpu` cast. An `f16`
    tensor meets its scalar in `f32`, unless that is a constant in the normal range of `f16`.

    Functions that the ISA lacks are formulas in `f32`. On the host they are within 4 ulp, or on
    `cpu` within 5, with C's results for NaN, infinities and signed zeros. Beyond 2^22, `sin`, `cos`
    and `tan` may be off as if their angle were, by 1e-8.

    These stop a run: a negative offset, a zero divisor, a step below 1, an index outside the valid
    extent, and `?` axes that meet with different sizes. In a function marked `pto_tensor.lossless`,
    so does any loss of data where valid extents differ.

    `tile` gives an op's tile shape on a chip. A longer list gives its first sizes, and a shorter one
    the last axes. A tile has two axes: the last, and the largest of the others or the one that is
    reduced or transposed. Composite ops, such as `softmax` and `conv`, stay whole until
    `pto-expand-composites`, so that an earlier pass can choose another lowering.
  }];
}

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
  let cClass = "unary";
  let arguments = (ins Tensor:$source, TileShape:$tile);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

class BinaryOp<string mnemonic, string text> : ComputeOp<mnemonic, text> {
  let description = [{
    Axes of size 1 broadcast. One side may be a scalar.

    The result is valid as far as the shorter operand. `maximum` and `minimum` propagate NaN. An
    integer's `remainder` and `floor_div` by zero are 0, and `pow` is unspecified if its exponent
    exceeds 31 and it overflows.
  }];
  let cClass = "binary";
  let arguments = (ins AnyType:$lhs, AnyType:$rhs, TileShape:$tile);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)";
}

class ReduceOp<string mnemonic, string text> : ComputeOp<mnemonic, text> {
  let description = [{
    The axis stays, with size 1.

    A reduction of no valid elements gives its identity. A scan keeps the axis's size.
  }];
  let cClass = "reduce";
  let arguments = (ins Tensor:$source, I64Attr:$axis, TileShape:$tile);
  let assemblyFormat = "$source `axis` $axis attr-dict `:` type($source) `->` type($result)";
}

include "Rows.td"
def Tensor_CopyOp : UnaryOp<"copy", "The same elements, in storage of their own">;
def Tensor_ArgMaxOp : ReduceOp<"argmax", "The position of the first largest element, as i32"> {
  let description = [{
    A NaN counts as the largest. No valid elements give -1.
  }];
}
def Tensor_ArgMinOp : ReduceOp<"argmin", "The position of the first smallest element, as i32"> {
  let description = [{
    A NaN counts as the smallest. No valid elements give -1.
  }];
}
def Tensor_CumSumOp : ReduceOp<"cumsum", "Running sums along one axis, which keeps its size">;
def Tensor_CumProdOp : ReduceOp<"cumprod", "Running products along one axis, likewise">;

defvar fromTo = " attr-dict `:` type($source) `->` type($result)";
defvar validList = " (`valid` ` ` `[` $valid^ `]`)? ";

def Tensor_CastOp : ComputeOp<"cast", "Conversion; by default to even, or toward zero for integers"> {
  let description = [{
    The modes are rint, round, floor, ceil, trunc and odd. A cast to an integer wraps unless it says
    `saturate`; floats pass through i32 or i64, and NaN gives 0. A cast to i1 is `x != 0`, and ui64
    casts only to and from integers.
  }];
  let arguments = (ins Tensor:$source, OptionalAttr<RoundMode>:$mode, UnitAttr:$saturate,
                       TileShape:$tile);
  let cFold = "tensor_cast_fold";
  let assemblyFormat = !strconcat("$source (`mode` $mode^)? (`saturate` $saturate^)?", fromTo);
}

def Tensor_BitcastOp : ComputeOp<"bitcast", "The same bytes as other elements; the last axis scales"> {
  let arguments = (ins Tensor:$source, TileShape:$tile);
  let cFold = "tensor_bitcast_fold";
  let assemblyFormat = !strconcat("$source", fromTo);
}

def Tensor_CompareOp : ComputeOp<"compare", "Whether the predicate holds, as i1"> {
  let description = [{
    In these three, all operands broadcast, and any but one of those compared may be a scalar.
    A predicate is eq, ne, lt, le, gt or ge.
  }];
  let arguments = (ins AnyType:$lhs, AnyType:$rhs, Predicate:$predicate, TileShape:$tile);
  let assemblyFormat = "$lhs $predicate $rhs attr-dict `:` type(operands) `->` type($result)";
}
def Tensor_WhereOp : ComputeOp<"where", "`yes` where the condition holds, and otherwise `no`"> {
  let arguments = (ins Tensor:$condition, AnyType:$yes, AnyType:$no, TileShape:$tile);
  let assemblyFormat = "$condition `,` $yes `,` $no attr-dict `:` type(operands) `->` type($result)";
}
def Tensor_ChooseOp : ComputeOp<"choose", "`where` of `compare`, which is what instructions do"> {
  let arguments = (ins AnyType:$lhs, AnyType:$rhs, AnyType:$yes, AnyType:$no, Predicate:$predicate,
                       TileShape:$tile);
  let assemblyFormat =
      "$lhs $predicate $rhs `,` $yes `,` $no attr-dict `:` type(operands) `->` type($result)";
}

def Tensor_ConcatOp : ComputeOp<"concat", "Tensors one after another along an axis"> {
  let description = [{
    Each part takes its whole size, with zeros where it is not valid.
  }];
  let arguments = (ins Variadic<Tensor>:$parts, I64Attr:$axis, TileShape:$tile);
  let cFold = "tensor_alone_fold";
  let assemblyFormat = "$parts `axis` $axis attr-dict `:` type($parts) `->` type($result)";
}

def Tensor_FillPadOp : ComputeOp<"fillpad", "Makes every element valid, with one value for the rest",
                                 [AllTypesMatch<["source", "result"]>]> {
  let arguments = (ins Tensor:$source, AnyType:$value, TileShape:$tile);
  let assemblyFormat = "$source `,` $value attr-dict `:` type($source) `,` type($value)";
}

def Tensor_GatherOp : ComputeOp<"gather", "The elements at the given positions along one axis"> {
  let description = [{
    The two have one rank, and broadcast on the other axes. A discardable `in_bounds` promises that
    every position is valid, which spares the check.

    On a chip, an index of size 1 on the last axis moves whole rows, and a gather by i32 along a
    last axis of up to 8,192 elements stays on the chip. Any other moves one element at a time,
    which is slow.
  }];
  let arguments = (ins Tensor:$source, Tensor:$index, I64Attr:$axis, TileShape:$tile);
  let assemblyFormat =
      "$source `at` $index `axis` $axis attr-dict `:` type(operands) `->` type($result)";
}

def Tensor_ArgSortOp : ComputeOp<"argsort", "The positions that sort the last axis stably, as i32"> {
  let description = [{
    NaN is the greatest. `first` limits the valid extent of the result.
  }];
  let arguments = (ins Tensor:$source, OptionalAttr<I64Attr>:$count, UnitAttr:$descending,
                       TileShape:$tile);
  let assemblyFormat =
      !strconcat("$source (`descending` $descending^)? (`first` $count^)?", fromTo);
}

def Tensor_TransposeOp : ComputeOp<"transpose", "Swaps two axes"> {
  let arguments = (ins Tensor:$source, DenseI64ArrayAttr:$axes, TileShape:$tile);
  let cFold = "tensor_transpose_fold";
  let assemblyFormat = "$source `axes` $axes attr-dict `:` type($source) `->` type($result)";
}

def Tensor_MatmulOp : ComputeOp<"matmul", "Matrix multiplication, summed in f32 or i32; leading axes broadcast"> {
  let description = [{
    Its tile shape is [L0, L1] for m, then for k, then for n.
    With `mixed`, the operands may be floats of different types. Only the host multiplies those.
    8-bit floats may have MX `scales`, one for each 32 of k: [..., m, k / 32] and [..., n, k / 32].

    They are given `with` the operands. Instead, one row there is a bias that the sums start from,
    and `relu` clamps the sums at 0. The valid k is the smaller of the operands'.
  }];
  let arguments = (ins Tensor:$lhs, Tensor:$rhs, Variadic<Tensor>:$extras, UnitAttr:$a_trans,
                       UnitAttr:$b_trans, UnitAttr:$mixed, TileShape:$tile);
  let assemblyFormat = [{
    $lhs `,` $rhs (`with` `(` $extras^ `:` type($extras) `)`)? attr-dict
    `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
}

def Tensor_ConvolveOp : ComputeOp<"convolve", "Convolution of f32, as [batch, filters, outputs]"> {
  let description = [{
    What the cpu target keeps of a `conv`. Only its batch and its filters may be partly valid.
  }];
  let arguments = (ins Tensor:$source, Tensor:$weight, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$padding, DenseI64ArrayAttr:$dilations, I64Attr:$groups);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Tensor_PatchMatmulOp : ComputeOp<"patch_matmul", "An image's patches times filters, as [outputs, filters]"> {
  let description = [{
    What a chip keeps of a `conv`. The operands are as for `pto_tile.patches`, and a row of weights
    for each filter. Only the filters may be partly valid.
  }];
  let arguments = (ins Tensor:$source, Tensor:$weights, DenseI64ArrayAttr:$geometry);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

include "tensor/Composites.td"

def Tensor_FullOp : COp<TensorDialect, "full", [NoMemoryEffect], "tensor_full_verify"> {
  let summary = "One value everywhere";
  let arguments = (ins AnyType:$value, Indices:$valid, TileShape:$tile);
  let results = (outs Tensor:$result);
  let assemblyFormat =
      "$value (`valid` ` ` `[` $valid^ `]`)? attr-dict `:` type($value) `->` type($result)";
}

def Tensor_IotaOp : COp<TensorDialect, "iota", [NoMemoryEffect], "tensor_iota_verify"> {
  let summary = "0, 1, 2 and so on, as i32, along its one axis";
  let arguments = (ins Indices:$valid, TileShape:$tile);
  let results = (outs Tensor:$result);
  let assemblyFormat = !strconcat(validList, "attr-dict `:` type($result)");
}

def Tensor_BroadcastOp : COp<TensorDialect, "broadcast", [NoMemoryEffect], "tensor_broadcast_verify"> {
  let summary = "Repeats axes of size 1";
  let arguments = (ins Tensor:$source, Indices:$valid, TileShape:$tile);
  let results = (outs Tensor:$result);
  let cFold = "tensor_alone_fold";
  let assemblyFormat = !strconcat("$source", validList, fromTo);
}

def Tensor_ReadOp : COp<TensorDialect, "read", [NoMemoryEffect], "tensor_read_verify"> {
  let summary = "One valid element: an integer as an index, or a float as an f32";
  let description = [{
    The host waits for the tasks that compute it.
  }];
  let arguments = (ins Tensor:$source, Indices:$offsets);
  let results = (outs AnyTypeOf<[Index, F32]>:$result);
  let assemblyFormat = !strconcat("$source `[` $offsets `]`", fromTo);
}

def Tensor_ObserveOp : COp<TensorDialect, "observe", [MemoryEffects<[MemWrite]>], "tensor_observe_verify"> {
  let summary = "Records a tensor or an index while passes are verified; compiling drops it";
  let arguments = (ins AnyTypeOf<[Tensor, Index]>:$source, I64Attr:$key);
  let assemblyFormat = "$source `as` $key attr-dict `:` type($source)";
}

def Tensor_MeetOp : COp<TensorDialect, "meet", [MemoryEffects<[MemWrite]>], "tensor_meet_verify"> {
  let summary = "In a lossless function, that no part has data beyond another's valid extent";
  let arguments = (ins Variadic<Tensor>:$parts, I64Attr:$axis);
  let assemblyFormat = "$parts `axis` $axis attr-dict `:` type($parts)";
}

def Tensor_ReshapeOp : COp<TensorDialect, "reshape", [NoMemoryEffect], "tensor_reshape_verify"> {
  let summary = "The same elements in row-major order, under another shape";
  let description = [{
    `packed`, in a lossless function, moves the valid elements if `valid` has as many.

    Without `valid`, the valid elements must be whole rows of the result. Several `?` axes are
    paired from the last; for other sizes, use `alias`.
  }];
  let arguments = (ins Tensor:$source, Indices:$valid, UnitAttr:$packed);
  let cFold = "tensor_reshape_fold";
  let results = (outs Tensor:$result);
  let assemblyFormat = !strconcat("$source", validList, fromTo);
}

def Tensor_ExtentOp : COp<TensorDialect, "extent", [NoMemoryEffect], "tensor_extent_verify"> {
  let summary = "The valid extent of one axis";
  let arguments = (ins Tensor:$source, I64Attr:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$source `axis` $axis attr-dict `:` type($source)";
}

class PartOp<string mnemonic, list<Trait> traits, dag source>
    : COp<TensorDialect, mnemonic, traits # [AttrSizedOperandSegments], "tensor_part_verify"> {
  let description = [{
    A part may overhang its source: its extents are what lies inside, and at most `valid`.
    `in_bounds` promises that `valid` is exactly that.
  }];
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
  let cFold = "tensor_slice_fold";
}

def Tensor_AssembleOp : COp<TensorDialect, "assemble", [], "tensor_assemble_verify"> {
  let summary = "Writes a value's valid region into a buffer";
  let description = [{
    With offsets, what overhangs the buffer is dropped. Without them the shapes must agree.
  }];
  let arguments = (ins Tensor:$source, Arg<AnyMemRef, "", [MemWrite]>:$buffer, Indices:$offsets,
                       TileShape:$tile);
  let assemblyFormat = [{
    $source `into` $buffer (`` `[` $offsets^ `]`)? attr-dict `:` type($source) `,` type($buffer)
  }];
}

def Tensor_ScatterOp : COp<TensorDialect, "scatter", [], "tensor_scatter_verify"> {
  let summary = "Writes a value into a buffer, at the given positions along one axis";
  let description = [{
    All three have one rank, and the index broadcasts to the source. `reduce` is add, mul, maximum or
    minimum; without it, the last of the elements that go to one place stays.
  }];
  let arguments = (ins Tensor:$source, Arg<AnyMemRef, "", [MemRead, MemWrite]>:$buffer,
                       Tensor:$index, I64Attr:$axis, OptionalAttr<StrAttr>:$reduce,
                       TileShape:$tile);
  let assemblyFormat = [{
    $source `into` $buffer `at` $index `axis` $axis (`reduce` $reduce^)? attr-dict
    `:` type(operands)
  }];
}

def Tensor_DeclareOp : NewBufferOp<TensorDialect, "declare"> {
  let summary = "A new buffer, without contents until it is written";
}
def Tensor_AliasOp : SameBufferOp<TensorDialect, "alias"> {
  let summary = "The same buffer under another shape";
}
