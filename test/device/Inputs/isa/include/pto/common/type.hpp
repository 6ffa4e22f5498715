// This tree stands in for a copy of pto-isa: it has the same file names, and just enough in them to
// double a row.
#pragma once
#define AICORE
namespace pto {
enum class TileType { Vec };
}
