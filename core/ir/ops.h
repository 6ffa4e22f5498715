// The typed interfaces of MLIR's own ops, which ops.py generates from their ODS.
#ifndef PTO_IR_OPS_H
#define PTO_IR_OPS_H

#include "ops/arith.h"
#include "ops/func.h"
#include "ops/memref.h"
#include "ops/scf.h"

#endif
