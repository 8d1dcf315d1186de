# What the program needs in order to carry its own C library.
add_library(edgestate_runtime OBJECT multicast_dns.cpp resolver.cpp)
target_compile_features(edgestate_runtime PRIVATE cxx_std_20)
target_link_libraries(edgestate PRIVATE edgestate_runtime resolv)
target_link_options(edgestate PRIVATE LINKER:--wrap=getaddrinfo)

# Before Debian 13, the 32-bit libraries are built with a time_t that ends in 2038. After that they
# could not open a file, check a certificate or sleep. The linker sends their calls to versions
# that read the same 32 bits as unsigned, which lasts until 2106.
include(CheckTypeSize)
check_type_size(time_t TIME_T_BYTES)
if(TIME_T_BYTES EQUAL 4)
  target_sources(edgestate_runtime PRIVATE unsigned_file_times.cpp unsigned_time.cpp)
  set_source_files_properties(unsigned_time.cpp PROPERTIES COMPILE_DEFINITIONS _TIME_BITS=64)
  foreach(function stat64 lstat64 fstat64 time clock_gettime gmtime_r localtime_r
          sem_timedwait pthread_cond_timedwait _ZNSt6chrono3_V212system_clock3nowEv)
    target_link_options(edgestate PRIVATE LINKER:--wrap=${function})
  endforeach()
endif()
