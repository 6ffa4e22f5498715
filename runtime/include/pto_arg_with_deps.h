// Orchestration code may ask for CoreTaskArgsWithDeps under this name.
#include "pto_orchestration_api.h"
