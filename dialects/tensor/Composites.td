// The ops of pto_tensor that stay whole until pto-expand-composites, so that a pass can choose
// another way to compute them. composites.c has their shape rules.

class CompositeOp<string mnemonic, string text, dag given, string operandsFormat = "operands",
                  list<Trait> traits = []> : ComputeOp<mnemonic, text, traits> {
  let arguments = !con(given, (ins TileShape:$tile));
  let assemblyFormat = operandsFormat # " attr-dict `:` functional-type(operands, results)";
}

defvar Source = (ins Tensor:$source);
defvar Along = (ins Tensor:$source, I64Attr:$axis);

def Tensor_SignOp : UnaryOp<"sign", "-1, 0 or 1; NaN gives 0">;
def Tensor_SignBitOp : CompositeOp<"signbit", "Whether the sign is set, as i1", Source>;
def Tensor_IsFiniteOp : CompositeOp<"isfinite", "Whether it is no infinity and no NaN", Source>;
def Tensor_LeakyReluOp : BinaryOp<"leaky_relu", "lhs, times rhs where it is negative">;
def Tensor_CeilDivOp : BinaryOp<"ceil_div", "Quotient, rounded up">;
def Tensor_GcdOp : BinaryOp<"gcd", "Greatest common divisor">;
def Tensor_PowIOp : CompositeOp<"powi", "A product of so many equal factors",
    (ins Tensor:$source, I64Attr:$exponent)>;
def Tensor_RoundAwayOp : UnaryOp<"round_away", "To a whole number, with ties away from 0">;
def Tensor_RoundDecimalsOp : CompositeOp<"round_decimals", "To decimal places; ties to even",
    (ins Tensor:$source, I64Attr:$decimals)>;
def Tensor_RoundTf32Op : CompositeOp<"round_tf32", "To 10 bits of fraction; ties to even, or away",
    (ins Tensor:$source, UnitAttr:$away)>;
def Tensor_RavelIndexOp : CompositeOp<"ravel_index", "row * cols + col, or -1 if either is outside",
    (ins Tensor:$row, Tensor:$col, I32:$rows, I32:$cols)>;

defvar Factors = (ins Tensor:$source, Tensor:$scale, Optional<Tensor>:$zero_point, I64Attr:$axis);
def Tensor_QuantizeOp : CompositeOp<"quantize", "x * scale + zero_point, to even, saturated",
    Factors> {
  let description = [{
    The factors have every axis of the source but `axis`.
  }];
}
def Tensor_DequantizeOp : CompositeOp<"dequantize", "(x - zero_point) * scale, as f32", Factors>;

def Tensor_SoftmaxOp : ReduceOp<"softmax", "exp(x) over its sum along an axis, in f32">;
def Tensor_RmsNormOp : CompositeOp<"rms_norm", "x / sqrt(mean(x * x) + epsilon) * gain, in f32",
    (ins Tensor:$source, F32:$epsilon, Optional<Tensor>:$gain)>;
def Tensor_VarianceOp : CompositeOp<"variance", "Variance of the valid elements, in f32",
    (ins Tensor:$source, DenseI64ArrayAttr:$axes, I64Attr:$correction, UnitAttr:$keepdim)>;
def Tensor_WideCumSumOp : ReduceOp<"wide_cumsum", "Running sums of integers, as i64">;
def Tensor_WideCumProdOp : ReduceOp<"wide_cumprod", "Running products that fit i32, as i64">;
def Tensor_TopKOp : CompositeOp<"topk", "The k smallest or largest, in order, and their positions",
    !con(Along, (ins I64Attr:$k, UnitAttr:$largest))> {
  let results = (outs Tensor:$values, Tensor:$positions);
}

def Tensor_PackedConcatOp : CompositeOp<"packed_concat", "The valid regions, one after another",
    (ins Variadic<Tensor>:$parts, I64Attr:$axis)>;
def Tensor_TriangleOp : CompositeOp<"triangle", "Zeros above a diagonal, or if `upper` below it",
    (ins Tensor:$source, I32:$diagonal, UnitAttr:$upper)>;
def Tensor_OneHotOp : CompositeOp<"one_hot", "1 at each position, along a new last axis, as i64",
    (ins Tensor:$source, I64Attr:$classes)>;
def Tensor_StridedOp : CompositeOp<"strided", "One of every `step` elements of the last axis",
    (ins Tensor:$source, I64Attr:$first, I64Attr:$step)>;

def Tensor_RandomOp : CompositeOp<"random", "Uniform in [0, 1), or normal, from Philox4x32-10",
    (ins I64Attr:$key, DenseI64ArrayAttr:$counter, UnitAttr:$normal), ""> {
  let description = [{
    The counter's two halves come lowest first.
  }];
}

def Tensor_QuantizeMxOp : CompositeOp<"quantize_mx", "MXFP8: each 32 share a power of two",
    !con(Along, (ins UnitAttr:$round_up))> {
  let description = [{
    The scales have a 64th of the axis, which is one of the last two, and a new last axis of 2.
  }];
  let results = (outs Tensor:$elements, Tensor:$scales);
}

class EpilogueOp<string mnemonic, string text, dag given, string givenFormat> : CompositeOp<
    mnemonic, text,
    !con(given, (ins Optional<Tensor>:$bias, Optional<Tensor>:$scales, UnitAttr:$relu,
                     OptionalAttr<F32Attr>:$scale, TileShape:$cube_tile)),
    givenFormat # " (`bias` $bias^)? (`scales` $scales^)?", [AttrSizedOperandSegments]> {
  let description = [{
    The sums meet the bias, `relu`, and `scales` or `scale`, in that order, and are then cast.

    The cast saturates from floats to integers. Each of `scales` has 64 bits, with an f32 in the low
    half, and a scale keeps 10 bits of its fraction.
  }];
}

defvar Matrices = (ins Tensor:$lhs, Tensor:$rhs, UnitAttr:$a_trans, UnitAttr:$b_trans);
def Tensor_FusedMatmulOp : EpilogueOp<"fused_matmul", "matmul, also of 8-bit floats, and more",
    Matrices, "$lhs `,` $rhs">;
def Tensor_ScaledMatmulOp : EpilogueOp<"scaled_matmul", "fused_matmul of MXFP8",
    !con(Matrices, (ins Tensor:$lhs_scales, Tensor:$rhs_scales, UnitAttr:$a_scales_trans,
                        UnitAttr:$b_scales_trans)),
    "$lhs `,` $rhs `,` $lhs_scales `,` $rhs_scales"> {
  let description = [{
    The scales are [m, k / 64, 2] and [k / 64, n, 2], unless they are transposed. The epilogue is
    that of `fused_matmul`.
  }];
}
def Tensor_ConvOp : EpilogueOp<"conv", "Convolution over 1 to 3 axes of [batch, channels, ...]",
    (ins Tensor:$source, Tensor:$weight, DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$padding,
         DenseI64ArrayAttr:$dilations, I64Attr:$groups),
    "$source `,` $weight"> {
  let description = [{
    Each axis has a padding before it and one after, and only the batch may be dynamic. The epilogue
    is that of `fused_matmul`.
  }];
}
