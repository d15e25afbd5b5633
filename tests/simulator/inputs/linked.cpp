// Calls two functions, each with a zero, which the command line may name.
#include <cstdio>

extern "C" int FIRST(long);   // NOLINT(readability-identifier-naming)
extern "C" int SECOND(long);  // NOLINT(readability-identifier-naming)

int main() {
  std::printf("first: %d\n", FIRST(0));
  std::printf("second: %d\n", SECOND(0));
}
