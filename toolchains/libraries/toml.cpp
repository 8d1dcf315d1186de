// toml++ keeps its implementation in its headers, behind these two macros.
#define TOML_HEADER_ONLY 0
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
