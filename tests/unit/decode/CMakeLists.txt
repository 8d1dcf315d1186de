find_package(simdjson REQUIRED)

edgestate_unit_tests(edgestate_config edgestate_ingest edgestate_snapshot simdjson::simdjson)
target_compile_definitions(test_decode PRIVATE CASES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/cases")
