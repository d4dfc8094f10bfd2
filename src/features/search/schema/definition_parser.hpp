// The arguments of FT.CREATE and FT.ALTER.
#pragma once

#include "features/search/schema/definition.hpp"
#include "redkite/engine/args.hpp"

namespace rk::search {

// What to do about geoshapes, phonetics and SVS, which we lack. A primary or a log has already accepted them,
// and refusing would lose the whole index. Then a geoshape or phonetic field is kept, and SVS becomes HNSW.
enum class Lacking : uint8_t { kRefuse, kTolerate };

Result<Definition> parse_definition(std::string_view name, Args args, Lacking lacking);
// After an error, the definition may have some of the fields.
Status parse_fields(Definition& definition, Args args, Lacking lacking);

}  // namespace rk::search
