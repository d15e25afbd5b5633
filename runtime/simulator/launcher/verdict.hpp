// Collects the failures that the processes of a run report.
#pragma once

#include <optional>

#include "support/basics.hpp"

namespace sim {

class verdict {
 public:
  // Opens a socket, and names it in the environment.
  verdict();

  int socket() const { return socket_; }
  // Takes the reports that have arrived.
  void collect();
  // If anything failed, says what and exits with its status.
  void pronounce(int program) const;

 private:
  int socket_;
  u64 key_ = 0;
  u64 failures_ = 0;
  std::optional<failure_report> worst_;
};

}  // namespace sim
