#include "redkite/base/random.hpp"

#include <cerrno>
#include <random>
#include <system_error>

#include <sys/random.h>

#include "redkite/base/bytes.hpp"

namespace rk {
namespace {

std::mt19937_64 generator(load<uint64_t>(secure_random_bytes(sizeof(uint64_t)).data()));

}  // namespace

uint64_t random_bits() { return generator(); }

void seed_random(uint64_t seed) { generator.seed(seed); }

std::string secure_random_bytes(size_t count) {
  std::string bytes(count, '\0');
  for (size_t filled = 0; filled < count;) {
    const ssize_t got = getrandom(bytes.data() + filled, count - filled, 0);
    if (got < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), "getrandom");
    if (got > 0) filled += got;
  }
  return bytes;
}

std::string secure_random_hex(size_t digits) {
  std::string text = secure_random_bytes(digits);
  for (char& c : text) c = "0123456789abcdef"[c & 15];
  return text;
}

}  // namespace rk
