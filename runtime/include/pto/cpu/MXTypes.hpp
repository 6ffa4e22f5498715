// Programs for the simulator include this name.
#include "pto/pto-inst.hpp"
