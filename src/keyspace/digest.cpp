#include "redkite/keyspace/digest.hpp"

#include <openssl/sha.h>

#include "redkite/base/bytes.hpp"
#include "redkite/base/text.hpp"

namespace rk {

void Digest::add(std::string_view bytes) {
  const Sha1 hash = sha1(bytes);
  for (size_t i = 0; i < hash.size(); ++i) bytes_[i] ^= hash[i];
}

void Digest::add_pair(std::string_view name, std::string_view value, UnixMs deadline) {
  Digest pair;
  pair.append(name);
  pair.append(value);
  if (deadline != kNever) pair.add("!!hexpire!!");
  add(pair.view());
}

void Digest::append(std::string_view bytes) {
  add(bytes);
  bytes_ = sha1(view());
}

void Digest::append_number(uint32_t number) {
  const uint32_t big_endian = __builtin_bswap32(number);
  append(bytes_of(big_endian));
}

std::string Digest::hex() const { return to_hex(bytes_); }

Digest::Sha1 Digest::sha1(std::string_view bytes) {
  static_assert(sizeof(Sha1) == SHA_DIGEST_LENGTH);
  Sha1 hash;
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), hash.data());
  return hash;
}

}  // namespace rk
