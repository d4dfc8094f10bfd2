#include "app/families.hpp"

#include "features/transactions/watches.hpp"

namespace rk {

// Each is defined at the end of its family's file, after the rows.
using AddFamily = void(CommandTable&);
AddFamily add_bitfield_commands;
AddFamily add_bitmap_commands;
AddFamily add_connection_commands;
AddFamily add_counter_commands;
AddFamily add_database_commands;
AddFamily add_expiry_commands;
AddFamily add_geo_commands;
AddFamily add_geo_search_commands;
AddFamily add_hash_commands;
AddFamily add_hash_expiry_commands;
AddFamily add_hyperloglog_commands;
AddFamily add_key_commands;
AddFamily add_lcs_command;
AddFamily add_list_commands;
AddFamily add_list_end_commands;
AddFamily add_set_algebra_commands;
AddFamily add_set_commands;
AddFamily add_sort_commands;
AddFamily add_sorted_set_algebra_commands;
AddFamily add_sorted_set_commands;
AddFamily add_sorted_set_pop_commands;
AddFamily add_sorted_set_range_commands;
AddFamily add_stream_commands;
AddFamily add_string_commands;
AddFamily add_string_range_commands;
AddFamily add_transaction_commands;

void install_commands(Engine& engine) {
  engine.feature<Watches>();
  CommandTable& table = engine.commands;
  add_bitfield_commands(table);
  add_bitmap_commands(table);
  add_connection_commands(table);
  add_counter_commands(table);
  add_database_commands(table);
  add_expiry_commands(table);
  add_geo_commands(table);
  add_geo_search_commands(table);
  add_hash_commands(table);
  add_hash_expiry_commands(table);
  add_hyperloglog_commands(table);
  add_key_commands(table);
  add_lcs_command(table);
  add_list_commands(table);
  add_list_end_commands(table);
  add_set_algebra_commands(table);
  add_set_commands(table);
  add_sort_commands(table);
  add_sorted_set_algebra_commands(table);
  add_sorted_set_commands(table);
  add_sorted_set_pop_commands(table);
  add_sorted_set_range_commands(table);
  add_stream_commands(table);
  add_string_commands(table);
  add_string_range_commands(table);
  add_transaction_commands(table);
}

}  // namespace rk
