// Turns command templates into ready RESP bytes, so that a timed round only sends and counts.
//
// A unit is one command, or several parted by a lone `;`. Arguments are parted by spaces, and may be
// "quoted". Within an argument:
//   {k}  {k+10}  {k:8}  {k+10:8}   variable k, with an offset, zero-padded; one value for the whole unit
//   {n}                            the unit's serial number
//   {#100}                         100 random hex digits
//   {x6869}                        these bytes, given in hex
// Any other brace is plain text. The same plan always yields the same bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rk::bench {

enum class Order : uint8_t {
  kRandom,    // Variables are drawn anew for each unit, and the requests are sent over and over.
  kSorted,    // Every combination of the variables is sent once, the first variable changing fastest.
  kShuffled,  // The same, in a scattered order.
};

struct Plan {
  std::vector<std::pair<unsigned, std::string>> units;  // Weight and template.
  std::vector<std::pair<char, uint64_t>> variables;     // Letter and number of values.
  Order order = Order::kRandom;
  bool loop = false;  // Starts a sorted or shuffled plan again at its end.
  size_t depth = 1;
  size_t pool_commands = 2'000'000;  // Limits a random plan.
};

// What a connection sends in one write, and then waits for.
struct Step {
  size_t offset;
  size_t size;
  size_t commands;
};

// What a connection takes on at a time: a pipeline in one step or, at depth 1, a step for each command
// of one unit.
struct Job {
  size_t first_step;
  size_t end_step;
  size_t units;
};

class Requests {
 public:
  explicit Requests(const Plan& plan);

  bool repeats() const { return repeats_; }
  std::span<const Job> jobs() const { return jobs_; }
  const Step& step(size_t index) const { return steps_[index]; }
  std::string_view bytes(const Step& step) const { return {bytes_.data() + step.offset, step.size}; }

 private:
  bool repeats_;
  std::string bytes_;
  std::vector<Step> steps_;
  std::vector<Job> jobs_;
};

// The RESP bytes of one command that has no variables.
std::string encode(const std::string& command);

}  // namespace rk::bench
