// The assertions of pto-isa that stop correct code, by the text of their conditions, so that a copy
// which has corrected one gets it back. docs/vendor.md gives the reasons. PTO_KEEP_ERRATA applies
// them all the same, as a debug build for the chip does.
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
