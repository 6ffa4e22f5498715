# The description of the machine, which the compiler reads too.
pto_tile_objects(pto_machine chips.c elements.c rules.c)
target_link_libraries(pto_runtime PRIVATE pto_machine)
