edgestate_unit_tests(edgestate_config)
target_compile_definitions(test_config PRIVATE CONFIG_FOLDER="${PROJECT_SOURCE_DIR}/config")
