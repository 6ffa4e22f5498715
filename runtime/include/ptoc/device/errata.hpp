// The assertions of pto-isa that stop correct code, by the text of their conditions, so that a copy
// which has corrected one gets it back. PTO_KEEP_ERRATA applies them all the same, as a debug build
// for the chip does.
//
// - TSHLS and TSHRS on a2a3 compare rows with columns, so only squares pass. No other instruction
//   shifts on the vector unit.
// - TEXTRACT and TINSERT in vec on a2a3 add a dynamic extent's -1 to an unsigned index. Emitted C++
//   adds an integer 0 instead, except for bytes, and for a corner or an extent that is not static.
// - TSCATTER by a pattern, and TGATHER by columns, multiply by a function that they do not call.
// - TPRELU's assertion on a2a3 contradicts TCMPS's. It is not skipped: emitted C++ multiplies,
//   compares and selects, unless src0 and dst differ in shape.
#ifndef PTOC_DEVICE_ERRATA_HPP
#define PTOC_DEVICE_ERRATA_HPP

constexpr bool pto_is_erratum([[maybe_unused]] const char *condition) {
#ifndef PTO_KEEP_ERRATA
  constexpr const char *errata[] = {
      "dstValidRow == srcValidCol",
      "idxRow + DstTileData::ValidRow <= SrcTileData::Rows",
      "idxCol + DstTileData::ValidCol <= SrcTileData::Cols",
      "idxRow + SrcTileData::ValidRow <= DstTileData::Rows",
      "idxCol + SrcTileData::ValidCol <= DstTileData::Cols",
      "validRow == dst.GetValidRow() * GetTimesByMask<maskPattern>",
      "dst.GetValidRow() == validRow * GetTimesByMask<mask>",
      "dst.GetValidCol() == validCol * GetTimesByMask<mask>",
  };
  for (const char *erratum : errata)
    if (__builtin_strcmp(condition, erratum) == 0) return true;
#endif
  return false;
}

#endif
