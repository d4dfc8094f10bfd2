#include "requests.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <random>
#include <regex>
#include <sstream>

#include <fmt/format.h>

namespace rk::bench {
namespace {

constexpr size_t kPoolBytes = 96 << 20;
constexpr size_t kNoiseStarts = 1 << 16;
constexpr uint64_t kScatterPrime = 2'654'435'761;

struct Piece {
  std::string text;
  size_t noise_size = 0;
  char variable = 0;
  uint64_t offset = 0;
  size_t width = 0;
};
using Argument = std::vector<Piece>;
using Command = std::vector<Argument>;
using Unit = std::vector<Command>;

uint64_t number_or_zero(const std::string& digits) { return digits.empty() ? 0 : std::stoull(digits); }

std::string from_hex(const std::string& digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2) bytes += char(std::stoi(digits.substr(i, 2), nullptr, 16));
  return bytes;
}

Argument parse_argument(std::string word) {
  static const std::regex kPlaceholder(R"(\{(?:([a-z])(?:\+(\d+))?(?::(\d+))?|#(\d+)|x([0-9a-f]+))\})");
  Argument argument;
  for (std::smatch match; std::regex_search(word, match, kPlaceholder); word = match.suffix()) {
    argument.push_back({.text = match.prefix().str() + from_hex(match[5]),
                        .noise_size = number_or_zero(match[4]),
                        .variable = match[1].str()[0],
                        .offset = number_or_zero(match[2]),
                        .width = number_or_zero(match[3])});
  }
  if (!word.empty()) argument.push_back({.text = word});
  return argument;
}

Unit parse_unit(const std::string& text) {
  Unit unit(1);
  std::istringstream words(text);
  for (std::string word; words >> std::quoted(word);) {
    if (word == ";") {
      unit.emplace_back();
    } else {
      unit.back().push_back(parse_argument(word));
    }
  }
  return unit;
}

class Renderer {
 public:
  void set(char variable, uint64_t value) { values_.at(variable) = value; }
  uint64_t draw(uint64_t count) { return random_() % count; }

  void render(const Command& command, std::string& out) {
    append_header('*', command.size(), out);
    for (const Argument& argument : command) {
      word_.clear();
      for (const Piece& piece : argument) append(piece);
      append_header('$', word_.size(), out);
      out.append(word_).append("\r\n");
    }
  }

 private:
  static void append_header(char type, size_t count, std::string& out) {
    const fmt::format_int digits(count);
    out.append(1, type).append(digits.data(), digits.size()).append("\r\n");
  }

  void append(const Piece& piece) {
    word_ += piece.text;
    if (piece.noise_size != 0) {
      while (noise_.size() < kNoiseStarts + piece.noise_size) noise_ += fmt::format("{:016x}", random_());
      word_.append(noise_, draw(kNoiseStarts), piece.noise_size);
    } else if (piece.variable != 0) {
      const fmt::format_int digits(values_.at(piece.variable) + piece.offset);
      word_.append(piece.width - std::min(piece.width, digits.size()), '0');
      word_.append(digits.data(), digits.size());
    }
  }

  std::mt19937_64 random_;
  std::array<uint64_t, 128> values_{};
  std::string noise_;
  std::string word_;
};

void set_variables(const Plan& plan, uint64_t serial, uint64_t combinations, Renderer& renderer) {
  renderer.set('n', serial);
  uint64_t rest = plan.order == Order::kShuffled ? serial * kScatterPrime % combinations : serial;
  for (const auto& [letter, count] : plan.variables) {
    renderer.set(letter, plan.order == Order::kRandom ? renderer.draw(count) : rest % count);
    rest /= count;
  }
}

}  // namespace

Requests::Requests(const Plan& plan) : repeats_(plan.order == Order::kRandom || plan.loop) {
  std::vector<Unit> lottery;
  for (const auto& [weight, text] : plan.units) lottery.insert(lottery.end(), weight, parse_unit(text));
  uint64_t combinations = 1;
  for (const auto& [letter, count] : plan.variables) combinations *= count;

  Renderer renderer;
  uint64_t serial = 0;
  size_t commands = 0;
  const bool random = plan.order == Order::kRandom;
  const auto swept = [&] { return !random && serial == combinations; };
  const auto pool_full = [&] {
    return random && (commands >= plan.pool_commands || bytes_.size() >= kPoolBytes);
  };
  bytes_.reserve(2 * kPoolBytes);
  while (!swept() && !pool_full()) {
    Job job{.first_step = steps_.size()};
    for (const size_t goal = commands + plan.depth; commands < goal && !swept(); ++job.units) {
      set_variables(plan, serial++, combinations, renderer);
      for (const Command& command : lottery[renderer.draw(lottery.size())]) {
        if (plan.depth == 1 || steps_.size() == job.first_step) steps_.push_back({.offset = bytes_.size()});
        renderer.render(command, bytes_);
        steps_.back().size = bytes_.size() - steps_.back().offset;
        ++steps_.back().commands;
        ++commands;
      }
    }
    job.end_step = steps_.size();
    jobs_.push_back(job);
  }
}

std::string encode(const std::string& command) {
  std::string bytes;
  Renderer().render(parse_unit(command).front(), bytes);
  return bytes;
}

}  // namespace rk::bench
