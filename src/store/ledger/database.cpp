#include "store/ledger/database.h"

#include <algorithm>

#include "core/base/text.h"
#include "store/ledger/ledger_home.h"

namespace fw {

Result<SqlValue> Database::value(const std::string& sql, const SqlRow& values) {
  SqlValue found;
  const auto ran = run(sql, values, [&](const SqlRow& row) { found = row[0]; });
  return ran ? Result<SqlValue>(found) : ran.error();
}

Result<void> Database::transaction(const std::function<Result<void>()>& work) {
  return enclose(is_mysql() ? "BEGIN" : "BEGIN IMMEDIATE", work);
}

Result<void> Database::enclose(const char* begin, const std::function<Result<void>()>& work) {
  if (is_in_transaction_) return work();
  auto outcome = execute(begin);
  if (!outcome) return outcome;
  is_in_transaction_ = true;
  outcome = work();
  is_in_transaction_ = false;
  if (outcome) outcome = execute("COMMIT");
  if (!outcome) static_cast<void>(execute("ROLLBACK"));
  return outcome;
}

bool is_mysql_address(std::string_view address) {
  return address.starts_with("mysql://") || address.starts_with("mariadb://");
}

Result<std::unique_ptr<Database>> open_database(const std::string& address, Access access) {
  if (is_mysql_address(address)) return open_mysql(address);
  if (contains(address, "://")) return misuse("a database is a file, or like mysql://user@host/name");
  const auto home = home_of_ledger(address);
  return home ? open_at_home(address, *home, access) : open_sqlite(address, access);
}

std::string describe_database(const std::string& address) {
  if (!is_mysql_address(address)) return printable(address);
  const std::size_t at = address.rfind('@'),
                    start = at == std::string::npos ? address.find("//") + 2 : at + 1;
  return "mysql://" + printable(address.substr(start, address.find('?', start) - start));
}

// end_time comes last, since MySQL assigns in order.
std::string upsert_clause(const Database& database, std::vector<std::string> columns, const char* key,
                          const std::string& keep_when) {
  const auto given = [&](const std::string& column) {
    return database.is_mysql() ? "VALUES(" + column + ")" : "excluded." + column;
  };
  const std::string keeps = replace_all(keep_when, "{}", given("end_time"));
  std::vector<std::string> assignments;
  assignments.reserve(columns.size());
  std::stable_partition(columns.begin(), columns.end(),
                        [](const std::string& column) { return column != "end_time"; });
  for (const std::string& column : columns)
    assignments.push_back(keeps.empty()
                              ? fmt::format("{} = {}", column, given(column))
                              : fmt::format("{0} = CASE WHEN {1} THEN {0} ELSE COALESCE({2}, {0}) END",
                                            column, keeps, given(column)));
  return (database.is_mysql() ? "ON DUPLICATE KEY UPDATE "
                              : fmt::format("ON CONFLICT ({}) DO UPDATE SET ", key)) +
         join(assignments, ", ");
}

std::string sql_marks(std::size_t count) { return join(std::vector<std::string>(count, "?"), ","); }

bool is_missing_table(const Error& error) {
  return contains(error.message, "no such table") || contains(error.message, "doesn't exist");
}

}  // namespace fw
