#pragma once
#define PTO_ASSERT(condition, message) ((void)0)
