#include <cstdlib>

#include "cli/program.h"

// Without destructors: a source's thread may be stuck in a driver.
int main(int argc, char** argv) { std::_Exit(fw::run_program({argv, argv + argc})); }
