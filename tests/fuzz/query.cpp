// The input is a dialect's digit, and then a query. It is also the text of one of the documents.

#include "fuzz/shared_engine.hpp"
#include "fuzz/target.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  if (input.empty()) return;
  const std::string dialect = std::to_string(1 + (static_cast<unsigned char>(input[0]) + 2) % 3);
  const std::string text(input.substr(1));
  TestEngine& engine = emptied_engine();
  engine.run(
      "FT.CREATE i SCHEMA t TEXT INDEXEMPTY u TEXT NOSTEM INDEXMISSING g TAG INDEXMISSING n NUMERIC l GEO "
      "v VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC COSINE");
  engine.run("HSET 1 t 'red kites running' u 'alpha beta' g 'red,dark green' n 2 l 0.1,0.1 v 12345678");
  engine.run_words({"HSET", "2", "t", text, "g", text});

  const auto ask = [&](const std::string& command, const std::string& query) {
    return engine.run_words({command, "i", query, "PARAMS", "6", "vector", "abcdefgh", "word", "fox",
                             "number", "2", "WITHSCORES", "EXPLAINSCORE", "HIGHLIGHT", "SUMMARIZE", "SCORER",
                             "TFIDF", "DIALECT", dialect});
  };
  const bool is_understood = !ask("FT.EXPLAIN", text).starts_with('-');
  require(is_understood || ask("FT.SEARCH", text).starts_with('-'),
          "a query that cannot be explained is refused");
  if (is_understood) ask("FT.SEARCH", text);

  engine.run("DEL 1 2");
  require(engine.run("FT.INFO i").find("+num_terms, 0, +num_records, 0,") != std::string::npos,
          "deleted documents leave nothing behind");
}

}  // namespace rk::test
