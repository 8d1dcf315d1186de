edgestate_library(edgestate_clock)
target_link_libraries(edgestate_clock PUBLIC edgestate_live)
# Dates past 2038 on 32-bit systems. No time_t crosses this library's interface.
target_compile_definitions(edgestate_clock PRIVATE _TIME_BITS=64 _FILE_OFFSET_BITS=64)
