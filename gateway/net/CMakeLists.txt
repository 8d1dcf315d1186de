find_package(OpenSSL 3 REQUIRED)

edgestate_library(edgestate_net)
target_link_libraries(edgestate_net PRIVATE OpenSSL::SSL)
