#include "kernels.hpp"

int run_in_other_unit() { return run_both(); }
