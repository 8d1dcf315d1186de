set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_CXX_FLAGS_INIT "-mcpu=cortex-m3 -mthumb -Os -g -ffunction-sections -fdata-sections \
-fno-exceptions -fno-rtti -fno-threadsafe-statics")
# A program cannot link without a board's memory layout.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
