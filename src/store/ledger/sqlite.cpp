#include <sqlite3.h>
#include <unistd.h>

#include <map>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/net/url.h"
#include "os/process/clock.h"
#include "store/ledger/database.h"

namespace fw {
namespace {

// On a network filesystem the lock is a folder, which outlives a command that is killed. No transaction takes
// this long.
constexpr Millis kLockIsAbandonedAfter = 10 * kMinute;

std::string lock_of(const std::string& path) { return path + ".lock"; }

void remove_abandoned_lock(const std::string& path) {
  const auto lock = file_status(lock_of(path));
  if (lock && wall_time() - lock->modified > kLockIsAbandonedAfter) ::rmdir(lock_of(path).c_str());
}

struct SqliteCells : SqlCells {
  explicit SqliteCells(sqlite3_stmt* prepared) : statement(prepared) {}

  std::string_view text(int column) const override {
    sqlite3_value* value = sqlite3_column_value(statement, column);
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
    return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))};
  }
  std::optional<double> number(int column) const override {
    sqlite3_value* value = sqlite3_column_value(statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? std::nullopt
                                                    : std::optional(sqlite3_value_double(value));
  }

  sqlite3_stmt* statement;
};

class Sqlite : public Database {
 public:
  explicit Sqlite(const std::string& path) : path_(path) {}

  Result<void> open(const std::string& path, Access access) {
    constexpr int kPatience = 20'000;
    sqlite3* handle = nullptr;
    if (path != kScratchDatabase) remove_abandoned_lock(path);
    // Even a reader may have to roll back what a killed writer left. Network filesystems' own locks are not
    // to be trusted.
    const int status = sqlite3_open_v2(path == kScratchDatabase ? "" : path.c_str(), &handle,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                       is_on_network_filesystem(path) ? "unix-dotfile" : nullptr);
    handle_.reset(handle);
    if (status != SQLITE_OK) return problem();
    sqlite3_busy_timeout(handle, kPatience);
    return access == Access::kWrite ? execute("PRAGMA cache_size = -32768") : Result<void>();
  }

  Result<void> open_without_locks() {
    sqlite3* handle = nullptr;
    const int status =
        sqlite3_open_v2(fmt::format("file:{}?immutable=1", percent_encoded(path_)).c_str(), &handle,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    return status == SQLITE_OK ? Result<void>() : problem();
  }

  bool is_mysql() const override { return false; }

  Result<void> run(const std::string& sql, const SqlRow& values, const SqlVisitor& visit) override {
    const Statement statement = prepare(sql);
    return statement ? step(statement.get(), values, visit) : problem();
  }

  Result<void> scan(const std::string& sql, const std::function<void(const SqlCells&)>& visit) override {
    const Statement statement = prepare(sql);
    if (!statement) return problem();
    const SqliteCells cells(statement.get());
    int status = sqlite3_step(statement.get());
    for (; status == SQLITE_ROW; status = sqlite3_step(statement.get())) visit(cells);
    return status == SQLITE_DONE ? Result<void>() : problem();
  }

  Result<void> insert(const std::string& head, std::span<const SqlRow> rows,
                      const std::string& tail) override {
    if (rows.empty()) return {};
    const std::string sql = fmt::format("{} VALUES ({}) {}", head, sql_marks(rows[0].size()), tail);
    Statement& statement = inserts_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
    if (!statement) statement = prepare(sql);
    if (!statement) return problem();
    for (const SqlRow& row : rows) {
      if (auto done = step(statement.get(), row, {}); !done) return done;
    }
    return {};
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Error problem() const {
    Error error = fail("{}: {}", printable(path_), printable(sqlite3_errmsg(handle_.get())));
    if (sqlite3_errcode(handle_.get()) == SQLITE_BUSY && path_exists(lock_of(path_)))
      error.message += fmt::format(". If a killed command left {}, it is removed after {}",
                                   printable(lock_of(path_)), format_duration(kLockIsAbandonedAfter));
    return error;
  }

  Statement prepare(const std::string& sql) const {
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr);
    return {statement, sqlite3_finalize};
  }

  Result<void> step(sqlite3_stmt* statement, const SqlRow& values, const SqlVisitor& visit) const {
    sqlite3_reset(statement);
    for (int i = 0; i < std::ssize(values); ++i)
      sqlite3_bind_text(statement, i + 1, values[i] ? values[i]->c_str() : nullptr, -1, SQLITE_STATIC);
    SqlRow row(sqlite3_column_count(statement));
    int status = sqlite3_step(statement);
    for (; status == SQLITE_ROW; status = sqlite3_step(statement)) {
      for (int i = 0; i < std::ssize(row); ++i) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
        row[i] = text ? SqlValue(text) : std::nullopt;
      }
      visit(row);
    }
    return status == SQLITE_DONE ? Result<void>() : problem();
  }

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::map<std::string, Statement> inserts_;  // Preparing one takes longer than running it.
};

}  // namespace

Result<std::unique_ptr<Database>> open_sqlite(const std::string& path, Access access) {
  if (access == Access::kRead && ::access(path.c_str(), R_OK) != 0)
    return absent("{}", system_error("read", path).message);
  if (access == Access::kWrite && path != kScratchDatabase && !path_exists(path)) {
    if (contains(path, "/")) static_cast<void>(make_directories(path.substr(0, path.rfind('/'))));
    // SQLite would let everyone read it.
    if (const auto made = create_new_file(path); !made && !path_exists(path)) return made.error();
  }
  auto database = std::make_unique<Sqlite>(path);
  if (auto opened = database->open(path, access); !opened) return opened.error();
  return std::unique_ptr<Database>(std::move(database));
}

Result<std::unique_ptr<Database>> open_sqlite_without_locks(const std::string& path) {
  if (::access(path.c_str(), R_OK) != 0) return absent("{}", system_error("read", path).message);
  auto database = std::make_unique<Sqlite>(path);
  if (auto opened = database->open_without_locks(); !opened) return opened.error();
  return std::unique_ptr<Database>(std::move(database));
}

}  // namespace fw
