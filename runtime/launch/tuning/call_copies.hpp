// Copies of a call's memory, on which its kernel can run again and again and leave the user's as it is.
#pragma once

#include "regions.hpp"
#include "rehearsal.hpp"

namespace mathdx::detail {

// A kernel may count or append in what it writes, so a second run on one copy could leave its bounds. Each run gets a
// fresh one. The members throw.
class call_copies {
 public:
  call_copies(const device_facts& device, const kernel_call& call, cudaStream_t stream);

  int input_sets() const { return static_cast<int>(inputs_.copies.size()); }
  // Between two calls of `refresh`.
  int most_runs() const { return static_cast<int>(outputs_.copies.size()); }

  // Queues what makes the outputs equal to the user's again.
  void refresh();
  // Points the call at a set of inputs, and at the next fresh outputs.
  void aim_call(int input_set);

 private:
  using starts = std::vector<char*>;  // one for each region

  struct region_group {
    std::vector<memory_region> regions;
    std::vector<starts> copies;

    std::size_t bytes() const;
    void aim_at(const starts& copy) const;
  };

  void add_copy(region_group& group);
  void add_spare_copies(region_group& group, int wanted);
  void fill(const region_group& group, const starts& copy) const;

  cudaStream_t stream_;
  private_pool pool_;
  region_group inputs_, outputs_;
  int used_outputs_ = 0;
};

}  // namespace mathdx::detail
