#include "options.hpp"

#include <CLI/CLI.hpp>

namespace bench {

std::optional<shapes_options> parse_shapes_options(int count, char** arguments) {
  shapes_options chosen;
  CLI::App app(
      "Checks a kernel that names no tile, and the library, on a seeded set of shapes, and times them beside cuBLAS. "
      "Each shape is a line of CSV on standard output, and the means go to standard error.",
      "mathdx-shapes-bench");
  app.add_option("--seed", chosen.seed, "Draw another set");
  app.add_option("--filter", chosen.filter, "Only the shapes whose name contains a match")->type_name("REGEX");
  app.add_flag("--sweep", chosen.sweeps, "Time the kernel's likely candidates instead, for mathdx-fit-estimate");
  app.add_flag("--smoke", chosen.is_smoke, "Only check, at small sizes; this works under mathdx-sim");
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(std::string(error.what()) + "; see --help");
  }
  return chosen;
}

}  // namespace bench
