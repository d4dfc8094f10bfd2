// Finds the vectors that are nearest to a query, by a scan (FLAT) or in a graph (HNSW).
//
// The index keeps only a sketch of each vector, of about a byte an element. Sketches pick the candidates, and
// a search then asks its caller for those few originals. So every distance that it reports is exact, and so
// is the choice of results wherever it scans. docs/architecture/vectors.md has the design.
//
// A label names one or more vectors, and its distance is that of the nearest. Any bytes are a valid vector. A
// NaN distance comes after all others, and is within no radius. Only for the loop's thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "redkite/base/function_ref.hpp"
#include "types/vector_index/elements.hpp"

namespace rk::vectors {

// Keep labels dense: each run of 4,096 that has one in use takes 16 KB.
using Label = uint32_t;

struct GraphOptions {
  static constexpr uint32_t kMaxM = 512;

  uint32_t m =
      16;  // Links of a node on each upper level. It has twice as many on the lowest. Held to 2..kMaxM.
  uint32_t ef_construction = 200;
  uint32_t ef_runtime = 10;
  double epsilon = 0.01;  // A search within a radius also walks this share beyond it.
};

struct Match {
  Label label;
  double distance;  // Has a float's precision, unless the elements are kFloat64.

  bool operator==(const Match&) const = default;
};

// Its callbacks must not use the index. They are FunctionRefs, so name the lambdas if the Query has a name.
struct Query {
  std::string_view vector;  // Exactly Space::vector_bytes().
  // Gives the vectors that a label was added with, back to back. They must stay valid until the next call. If
  // it gives none, as for a key that is due, the label is left out and the next nearest takes its place.
  FunctionRef<std::string_view(Label)> originals;
  // Asked about every tenth of a millisecond. True ends the search.
  FunctionRef<bool()> is_overdue;
  // If set, only these can match. They are in ascending order, and the index need not have them all.
  std::optional<std::span<const Label>> allowed;
  // In place of those in the GraphOptions.
  std::optional<uint32_t> ef_runtime;
  std::optional<double> epsilon;
};

// Nearest first, and of equals the lowest label. Nothing if the query became overdue.
using Matches = std::optional<std::vector<Match>>;

class VectorIndex {
 public:
  // Without a graph, every search scans.
  explicit VectorIndex(Space space, std::optional<GraphOptions> graph = std::nullopt);
  ~VectorIndex();

  const Space& space() const { return space_; }
  size_t label_count() const;
  size_t vector_count() const;
  size_t memory_bytes() const;

  bool contains(Label label) const;
  // Whether the label has just these vectors, in this order. It compares keyed hashes of 64 bits.
  bool holds(Label label, std::string_view vectors) const;

  // Gives a label one or more vectors, back to back, in place of any that it had. Does nothing if it holds
  // them already.
  void set(Label label, std::string_view vectors);
  // Does nothing if the label is absent.
  void remove(Label label);

  // Gives `count` matches whenever there are that many.
  Matches nearest(const Query& query, size_t count) const;
  // Includes those at exactly the radius. In a graph this is approximate, as `nearest` is.
  Matches within(const Query& query, double radius) const;
  // The distance that a search would report for a label with these vectors.
  double distance(std::string_view query, std::string_view vectors) const;

  // Frees a few megabytes, and returns whether more is left. Afterwards only this, memory_bytes and the
  // destructor may be called.
  bool release_some();

  void check_invariants() const;

 private:
  struct Parts;
  class Search;

  Space space_;
  std::optional<GraphOptions> graph_;
  std::unique_ptr<Parts> parts_;  // Null while it is empty, since the parts have room for several vectors.
};

}  // namespace rk::vectors
