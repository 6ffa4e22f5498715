target_sources(pto_runtime PRIVATE
  compare.c copy.c fixpipe.c intrinsic.c lanes.c looped.c map.c matrix.c reduce.c shuffle.c sort.c
  stage.c)
