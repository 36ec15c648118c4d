#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/result.h"

namespace fw {

// Both engines turn text into a column's own type, so that is all that is passed. Empty is NULL.
using SqlValue = std::optional<std::string>;
using SqlRow = std::vector<SqlValue>;
using SqlVisitor = std::function<void(const SqlRow&)>;

// The current row of a long answer, read without copies.
class SqlCells {
 public:
  virtual ~SqlCells() = default;
  virtual std::string_view text(int column) const = 0;
  virtual std::optional<double> number(int column) const = 0;
};

class Database {
 public:
  virtual ~Database() = default;

  virtual bool is_mysql() const = 0;
  // Each '?' stands for a value.
  virtual Result<void> run(const std::string& sql, const SqlRow& values, const SqlVisitor& visit) = 0;
  virtual Result<void> scan(const std::string& sql, const std::function<void(const SqlCells&)>& visit) = 0;
  // "`head` VALUES (...) `tail`", for each row.
  virtual Result<void> insert(const std::string& head, std::span<const SqlRow> rows,
                              const std::string& tail) = 0;

  Result<void> execute(const std::string& sql, const SqlRow& values = {}) {
    return run(sql, values, [](const SqlRow&) {});
  }
  // Of the first column and the last row.
  Result<SqlValue> value(const std::string& sql, const SqlRow& values = {});
  // Rolls back if `work` fails. Inside another, it is part of that.
  Result<void> transaction(const std::function<Result<void>()>& work);
  // All that `read` reads is of one moment.
  Result<void> snapshot(const std::function<Result<void>()>& read) { return enclose("BEGIN", read); }

 private:
  Result<void> enclose(const char* begin, const std::function<Result<void>()>& work);

  bool is_in_transaction_ = false;
};

enum class Access { kRead, kWrite };

// The address of a database that ends with the program. What does not fit its cache goes to a nameless file.
inline constexpr const char* kScratchDatabase = ":memory:";

bool is_mysql_address(std::string_view address);
// A path, or mysql://USER:PASSWORD@HOST:PORT/DATABASE?defaults=FILE&socket=PATH. The error is_absent when
// there is no such file to read, or it is not for us to read.
Result<std::unique_ptr<Database>> open_database(const std::string& address, Access access);
Result<std::unique_ptr<Database>> open_sqlite(const std::string& path, Access access);
// To read a file that nobody changes.
Result<std::unique_ptr<Database>> open_sqlite_without_locks(const std::string& path);
Result<std::unique_ptr<Database>> open_mysql(const std::string& address);
// Without its secrets.
std::string describe_database(const std::string& address);
bool is_missing_table(const Error& error);

// The tail of an INSERT that sets `columns` where the key is taken. With `keep_when`, a NULL changes nothing,
// nor does a row for which that holds. In it, {} stands for the new end_time.
std::string upsert_clause(const Database& database, std::vector<std::string> columns, const char* key,
                          const std::string& keep_when = "");
// "?,?,?".
std::string sql_marks(std::size_t count);

}  // namespace fw
