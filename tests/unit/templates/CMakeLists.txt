find_package(simdjson REQUIRED)

edgestate_unit_tests(edgestate_templates simdjson::simdjson)
target_compile_definitions(test_templates PRIVATE
  JINJA_CASES="${CMAKE_CURRENT_SOURCE_DIR}/jinja_cases.py")
