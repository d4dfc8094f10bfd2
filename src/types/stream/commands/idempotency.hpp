// The records of idempotent messages, as XADD and XIDMPRECORD use them.
#pragma once

#include "types/stream/commands/common.hpp"

namespace rk::stream {

// The entry that this message made, if the stream still remembers it.
std::optional<StreamId> find_message(const Call& call, const Stream& stream, std::string_view producer,
                                     std::string_view message);
void remember_message(const Call& call, Idempotency& records, std::string_view producer,
                      std::string_view message, StreamId id);

}  // namespace rk::stream
