// One header serves both chips.
#include "pto/npu/a2a3/custom/TSync_Custom.hpp"
