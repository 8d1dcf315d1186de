# What arm64.cmake and arm32.cmake share. CMAKE_SYSROOT is the folder that sysroot.sh makes.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${CMAKE_LIBRARY_ARCHITECTURE}-gcc)
set(CMAKE_CXX_COMPILER ${CMAKE_LIBRARY_ARCHITECTURE}-g++)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pkgconfig)

set(CMAKE_C_FLAGS_INIT
    "-D_FILE_OFFSET_BITS=64 -fstack-protector-strong -ffunction-sections -fdata-sections")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -Wno-psabi -DSIMDJSON_NO_PORTABILITY_WARNING")

# Without -B and -L the compiler links its own C library, which gets no security updates.
# A Pi 5's pages are 16 KB; segments aligned to 64 KB load under any ARM kernel.
set(target_libraries ${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -B${target_libraries} -L${target_libraries} \
-Wl,--gc-sections,-z,max-page-size=65536")

# An archive does not name the libraries that it needs. These are Paho's and OpenSSL's.
set(CMAKE_CXX_STANDARD_LIBRARIES "-lpaho-mqtt3as -lssl -lcrypto -lz -lzstd -latomic")
set(CMAKE_SKIP_RPATH ON)
