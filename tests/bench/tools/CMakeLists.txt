find_package(fmt REQUIRED)
find_package(PahoMqttCpp REQUIRED)

add_library(bench_workload STATIC EXCLUDE_FROM_ALL workload.cpp)
edgestate_configure(bench_workload)
target_link_libraries(bench_workload PRIVATE fmt::fmt)

add_custom_target(bench_tools)

function(edgestate_bench_tool name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  edgestate_configure(bench_${name})
  target_link_libraries(bench_${name} PRIVATE ${ARGN})
  set_target_properties(bench_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  add_dependencies(bench_tools bench_${name})
endfunction()

edgestate_bench_tool(load bench_workload)
edgestate_bench_tool(ingest bench_workload edgestate_ingest fmt::fmt)
edgestate_bench_tool(discovery bench_workload edgestate_ingest fmt::fmt)
edgestate_bench_tool(hit_rate edgestate_live)
edgestate_bench_tool(home_days bench_workload edgestate_history edgestate_snapshot fmt::fmt)
edgestate_bench_tool(busy_fleet bench_workload edgestate_snapshot fmt::fmt)
edgestate_bench_tool(floor PahoMqttCpp::paho-mqttpp3)
