// The whole program, for the host's compiler; or one kind of core's part of it.
#if defined(__DAV_CUBE__) == defined(__DAV_VEC__)
#include "orchestration.cpp"
#endif

#ifdef __DAV_CUBE__
#define kernel_entry pto_kernel_0
#include "kernels/both_0_cube.cpp"
#undef kernel_entry
#endif

#ifdef __DAV_VEC__
#define kernel_entry pto_kernel_1
#include "kernels/both_0_vector.cpp"
#undef kernel_entry
#endif

#ifdef __DAV_VEC__
#define kernel_entry pto_kernel_2
#include "kernels/both_0_second_vector.cpp"
#undef kernel_entry
#endif
