find_package(SQLite3 REQUIRED)

edgestate_unit_tests(edgestate_snapshot SQLite::SQLite3)
target_compile_definitions(test_snapshot PRIVATE
  FORMAT_1_FILE="${CMAKE_CURRENT_SOURCE_DIR}/format-1.db"
  FORMAT_2_FILE="${CMAKE_CURRENT_SOURCE_DIR}/format-2.db" _FILE_OFFSET_BITS=64)
