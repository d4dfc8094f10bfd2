// The packed form of a JSON value: its compact text, in which the punctuation is replaced by marks. A mark is
// a byte below 32. JSON text never has those inside a string, so a scan finds the structure 64 bytes at a
// time with no need to know where strings begin and end, and printing is little more than a copy.
//
//   text     { "a" : [ 1 , "x,y" ] }
//   packed   1 "a" 5 0 1 4 "x,y" 2 3
//
// Strings and names stay quoted and escaped, always in the same way, so equal ones have equal bytes. Two
// kinds of value are a mark and then bits, seven to a byte with the top bit set: a float whose text is long,
// and a container that has moved to a node of a Tree.
//
// An item is an array's element, or an object's name, colon and value. A run is items with commas between
// them. Everything here trusts that the bytes are well formed, and reads nothing at or beyond `end`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rk::json {

// Arrays and objects inside one another, as in Redis.
inline constexpr size_t kDeepestNesting = 127;

// Printing can make a document over four times as long, and a string in a file may have only 2 GB.
inline constexpr size_t kMostDocumentBytes = size_t{400} << 20;

namespace mark {
inline constexpr char kOpenArray = 0;
inline constexpr char kOpenObject = 1;
inline constexpr char kCloseArray = 2;
inline constexpr char kCloseObject = 3;
inline constexpr char kComma = 4;
inline constexpr char kColon = 5;
inline constexpr char kArrayNode = 6;
inline constexpr char kObjectNode = 7;
inline constexpr char kFloat64 = 8;   // This and the next. They hold the top bit.
inline constexpr char kFloat32 = 16;  // This and all the rest. They hold the top four bits.
inline constexpr char kLimit = 32;
}  // namespace mark

inline bool opens_container(char first) { return static_cast<uint8_t>(first) <= mark::kOpenObject; }
inline bool names_node(char first) { return first == mark::kArrayNode || first == mark::kObjectNode; }
inline bool is_float_mark(char first) { return first >= mark::kFloat64 && first < mark::kLimit; }
inline const char* end_of(std::string_view bytes) { return bytes.data() + bytes.size(); }
inline std::string_view nothing_at(const char* place) { return {place, place}; }

// The first mark from `lowest` to `highest`, or `end`.
const char* find_mark(const char* at, const char* end, char lowest, char highest);
// Where the value or item at `at` ends.
const char* skip_item(const char* at, const char* end);

// In these three, `at` is the start of an item, and the run goes on to its closing mark or to `end`.
size_t count_items(const char* at, const char* end);
// The item that is `index` places further on, or null.
const char* find_item(const char* at, const char* end, size_t index);
// The item with this quoted name, or null.
const char* find_member(const char* at, const char* end, std::string_view name);

// The quoted name with which a member starts.
inline std::string_view name_at(const char* member, const char* end) {
  return {member, find_mark(member, end, mark::kColon, mark::kColon)};
}

inline constexpr size_t kMostFloatBytes = 10;
// Gives the end of what it wrote. The number must be finite.
char* write_float(char* to, double number);
// Moves `at` past the float.
double read_float(const char*& at);
std::string packed_float(double number);

std::string node_reference(char node_mark, uint32_t node);
uint32_t node_at(const char* reference);
inline constexpr size_t kNodeReferenceBytes = 5;

}  // namespace rk::json
