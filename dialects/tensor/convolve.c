// A `convolve` as the routine that computes it is told of it.
#include "tensor/tensor.h"

// An attribute's numbers, `pitch` apart, as the last of three.
static void read_amounts(Op op, const char *name, int64_t pitch, int64_t usual, int64_t out[3]) {
  int64_t given[6];
  int64_t count = op_ints_attr(op, name, given, 6) / pitch;
  for (int d = 0; d < 3; d++) out[d] = d < 3 - count ? usual : given[(d - 3 + count) * pitch];
}

void describe_conv(Op op, int64_t options[PTO_CONV_OPTIONS]) {
  Shape in = value_shape(source_of(op)), weight = value_shape(tensor_convolve_weight(op));
  int64_t axes = options[PTO_CONV_AXES] = in.rank - 2, pads[6];
  options[PTO_CONV_GROUP_FILTERS] = weight.dims[0] / tensor_convolve_groups(op);
  read_amounts(op, "strides", 1, 1, options + PTO_CONV_STRIDES);
  read_amounts(op, "dilations", 1, 1, options + PTO_CONV_DILATIONS);
  read_amounts(op, "padding", 2, 0, options + PTO_CONV_PADDINGS);
  op_ints_attr(op, "padding", pads, 6);
  for (int64_t d = 0, own = axes - 3; d < 3; d++, own++) {
    int64_t room = own < 0 ? 0
                           : in.dims[2 + own] + pads[2 * own] + pads[2 * own + 1] - 1 -
                                 options[PTO_CONV_DILATIONS + d] * (weight.dims[2 + own] - 1);
    options[PTO_CONV_OUTPUTS + d] = room / options[PTO_CONV_STRIDES + d] + 1;
  }
}
