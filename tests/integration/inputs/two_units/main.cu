#include "kernels.hpp"

int main() { return run_both() | run_in_other_unit(); }
