#include "gateway/cli/commands.hpp"

int main(int argc, char** argv) {
  return edgestate::run_command_line(argc, argv);
}
