// Runs the operator's kernels on the host, under the checker, and compares every element.
#include "op_host/scaled_add.h"

#include <cstdio>
#include <iterator>
#include <ptoc/runtime.h>
#include <string>

template <class T> static PtoArgument array(PtoDType dtype, std::vector<T> &elements) {
  return {dtype, 1, {int64_t(elements.size())}, {elements.data()}};
}

static bool computes_rightly(int64_t length, float alpha, bool relu) {
  std::vector<float> x1(length), x2(length), y(length, -1e9f);
  for (int64_t i = 0; i < length; i++) {
    x1[i] = float(i % 101 - 50);
    x2[i] = float(i % 37 - 11);
  }
  std::vector<uint8_t> workspace;
  Launch launch = plan_scaled_add(length, alpha, relu);
  PtoArgument blocks = {PTO_I16, PTO_SCALAR_RANK, {}, {}};
  blocks.integer = launch.blocks;
  PtoArgument arguments[] = {
      array(PTO_F32, x1),       array(PTO_F32, x2),           array(PTO_F32, y),
      array(PTO_U8, workspace), array(PTO_U8, launch.tiling), blocks};

  PtoRunOptions options{};
  options.check = true;
  PtoError error;
  PtoProgram *program =
      pto_program_open((KERNELS "/" + std::to_string(launch.key)).c_str(), &error);
  bool ran = program && pto_program_run(program, arguments, std::size(arguments), options, &error);
  pto_program_close(program);
  if (!ran) {
    std::fprintf(stderr, "%s\n", error.message);
    return false;
  }

  int64_t wrong = 0;
  for (int64_t i = 0; i < length; i++) {
    float sum = alpha * x1[i] + x2[i]; // exact, for these numbers
    wrong += y[i] != (relu && sum < 0 ? 0 : sum);
  }
  std::printf("key %d on %d blocks: %ld of %ld elements are wrong\n", int(launch.key),
              launch.blocks, long(wrong), long(length));
  return !wrong;
}

int main() {
  bool right = true;
  for (int64_t length : {100, 50001})
    for (bool relu : {false, true}) right &= computes_rightly(length, 0.5f, relu);
  return !right;
}
