// The list of all types and features. Each line names a function that its folder defines.

#include "app/install.hpp"

#define RK_INSTALL(function) \
  void function(Engine&);    \
  function(engine)

namespace rk {

void install_data_commands(Engine& engine) {
  RK_INSTALL(install_strings);
  RK_INSTALL(install_bitmaps);
  RK_INSTALL(install_hyperloglogs);
  RK_INSTALL(install_lists);
  RK_INSTALL(install_hashes);
  RK_INSTALL(install_sets);
  RK_INSTALL(install_sorted_sets);
  RK_INSTALL(install_geo);
  RK_INSTALL(install_streams);
  RK_INSTALL(install_arrays);

  RK_INSTALL(install_key_commands);
  RK_INSTALL(install_set_algebra);
  RK_INSTALL(install_sort);
  RK_INSTALL(install_connection_commands);
  RK_INSTALL(install_transactions);
}

void install_everything(Engine& engine, Install* extra) {
  install_data_commands(engine);
  RK_INSTALL(install_admin);
  RK_INSTALL(install_pubsub);
  RK_INSTALL(install_persistence);
  RK_INSTALL(install_locks);
  RK_INSTALL(install_cache);
  RK_INSTALL(install_bloom_filters);
  RK_INSTALL(install_cuckoo_filters);
  RK_INSTALL(install_count_min_sketches);
  RK_INSTALL(install_top_k);
  RK_INSTALL(install_t_digests);
#ifdef REDKITE_JSON
  RK_INSTALL(install_json);
  RK_INSTALL(install_vector_sets);
#endif
#ifdef REDKITE_SEARCH
  RK_INSTALL(install_search);
#endif
  RK_INSTALL(install_time_series);
  RK_INSTALL(install_throttle);
  RK_INSTALL(install_replication);
  RK_INSTALL(install_cluster);
  RK_INSTALL(install_compression);
  RK_INSTALL(install_insight);
#ifdef REDKITE_CONSOLE
  RK_INSTALL(install_console);
#endif
#ifdef REDKITE_LUA
  RK_INSTALL(install_scripting);
#endif
  if (extra != nullptr) extra(engine);

  // These two stay last, since they name commands.
  RK_INSTALL(install_acl);
  RK_INSTALL(rename_commands);
}

}  // namespace rk
