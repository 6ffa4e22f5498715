// Generated orchestration code includes this name too. The C interface is ptoc/runtime.h.
#include "pto_orchestration_api.h"
