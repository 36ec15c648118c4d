#include <unistd.h>

#include <utility>
#include "core/base/text.h"
#include "core/metrics/labels.h"
#include "os/files/fd.h"
#include "os/net/url.h"
#include "os/process/library.h"
#include "store/ledger/database.h"

namespace fw {
namespace {

// The client library's calls, which MariaDB and MySQL share. It is loaded on demand, since few machines need
// it.
struct Client {
  Library library;

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(library.symbol(name));
  }

  using Text = const char*;
  int (*start_up)(int, char**, char**) = find<int(int, char**, char**)>("mysql_server_init");
  void* (*init)(void*) = find<void*(void*)>("mysql_init");
  int (*option)(void*, int, const void*) = find<int(void*, int, const void*)>("mysql_options");
  void* (*connect)(void*, Text, Text, Text, Text, unsigned, Text, unsigned long) =
      find<void*(void*, Text, Text, Text, Text, unsigned, Text, unsigned long)>("mysql_real_connect");
  int (*query)(void*, Text, unsigned long) = find<int(void*, Text, unsigned long)>("mysql_real_query");
  void* (*use_result)(void*) = find<void*(void*)>("mysql_use_result");
  unsigned (*field_count)(void*) = find<unsigned(void*)>("mysql_num_fields");
  char** (*fetch_row)(void*) = find<char**(void*)>("mysql_fetch_row");
  unsigned long* (*fetch_lengths)(void*) = find<unsigned long*(void*)>("mysql_fetch_lengths");
  void (*free_result)(void*) = find<void(void*)>("mysql_free_result");
  unsigned long (*escape)(void*, char*, Text, unsigned long) =
      find<unsigned long(void*, char*, Text, unsigned long)>("mysql_real_escape_string");
  Text (*error)(void*) = find<Text(void*)>("mysql_error");
  void (*close)(void*) = find<void(void*)>("mysql_close");
};

enum Option {
  kConnectTimeout = 0,
  kDefaultsFile = 4,
  kCharacterSet = 7,
  kLocalFiles = 8,
  kReadTimeout = 11,
  kWriteTimeout = 12
};

const Client* load_client() {
  static const Client* const client = []() -> const Client* {
    for (const char* name : {"libmariadb.so.3", "libmysqlclient.so.21"}) {
      const auto library = Library::open(name);
      if (!library || !library->symbol("mysql_real_connect")) continue;
      static const Client loaded{*library};
      return loaded.start_up(0, nullptr, nullptr) == 0 ? &loaded : nullptr;
    }
    return nullptr;
  }();
  return client;
}

struct MysqlCells : SqlCells {
  std::string_view text(int column) const override { return {row[column], lengths[column]}; }
  std::optional<double> number(int column) const override {
    return row[column] ? parse_number(text(column)) : std::nullopt;
  }

  char** row = nullptr;
  const unsigned long* lengths = nullptr;
  unsigned count = 0;
};

class Mysql : public Database {
 public:
  Mysql(const Client& client, std::string name)
      : client_(client), name_(std::move(name)), handle_(client.init(nullptr), client.close) {}

  Result<void> connect(const Url& url, const Fields& options) {
    const auto or_null = [](const std::string& text) { return text.empty() ? nullptr : text.c_str(); };
    const std::string defaults = label_value(options, "defaults"), socket = label_value(options, "socket");
    if (!defaults.empty() && ::access(defaults.c_str(), R_OK) != 0)
      return absent("{}", system_error("read", defaults).message);
    if (!defaults.empty()) client_.option(handle_.get(), kDefaultsFile, defaults.c_str());
    for (const auto& [option, value] :
         {std::pair(kConnectTimeout, 5U), {kReadTimeout, 120U}, {kWriteTimeout, 120U}, {kLocalFiles, 0U}})
      client_.option(handle_.get(), option, &value);
    client_.option(handle_.get(), kCharacterSet, "utf8mb4");
    const std::size_t colon = url.credentials.find(':');
    const std::string user = url.credentials.substr(0, colon),
                      password = colon == std::string::npos ? "" : url.credentials.substr(colon + 1);
    const std::string database = percent_decoded(url.target.substr(1, url.target.find('?') - 1));
    if (!client_.connect(handle_.get(), url.host.c_str(), or_null(user), or_null(password), database.c_str(),
                         *parse_integer(url.port), or_null(socket), 0))
      return problem();
    // Whatever the server's defaults, so that escaping means one thing, and a snapshot is one.
    const auto set = execute("SET SESSION sql_mode = 'STRICT_ALL_TABLES'");
    return set ? execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ") : set;
  }

  bool is_mysql() const override { return true; }

  Result<void> run(const std::string& sql, const SqlRow& values, const SqlVisitor& visit) override {
    std::string text;
    auto value = values.begin();
    for (const char c : sql) {
      if (c == '?' && value != values.end()) {
        append(text, *value++);
      } else {
        text += c;
      }
    }
    return send(text, [&](const MysqlCells& cells) {
      SqlRow row(cells.count);
      for (std::size_t i = 0; i < row.size(); ++i)
        row[i] = cells.row[i] ? SqlValue(cells.row[i]) : std::nullopt;
      visit(row);
    });
  }

  Result<void> scan(const std::string& sql, const std::function<void(const SqlCells&)>& visit) override {
    return send(sql, visit);
  }

  Result<void> insert(const std::string& head, std::span<const SqlRow> rows,
                      const std::string& tail) override {
    constexpr std::size_t kUsualPacket = 1 << 19;
    std::string list;
    for (const SqlRow& row : rows) {
      list += list.empty() ? "" : ",";
      for (const SqlValue& value : row) append(list += &value == row.data() ? '(' : ',', value);
      list += ')';
      if (list.size() < kUsualPacket && &row != &rows.back()) continue;
      if (auto sent = send(fmt::format("{} VALUES {} {}", head, std::exchange(list, {}), tail), {}); !sent)
        return sent;
    }
    return {};
  }

 private:
  Error problem() const { return fail("{}: {}", name_, printable(client_.error(handle_.get()))); }

  void append(std::string& out, const SqlValue& value) const {
    out += value ? "'" : "NULL";
    if (!value) return;
    const std::size_t at = out.size();
    out.resize(at + 2 * value->size() + 1);
    out.resize(at + client_.escape(handle_.get(), &out[at], value->data(), value->size()));
    out += '\'';
  }

  Result<void> send(const std::string& sql, const std::function<void(const MysqlCells&)>& visit) const {
    if (client_.query(handle_.get(), sql.data(), sql.size()) != 0) return problem();
    const std::unique_ptr<void, void (*)(void*)> result(client_.use_result(handle_.get()),
                                                        client_.free_result);
    MysqlCells cells;
    cells.count = result ? client_.field_count(result.get()) : 0;
    while (char** row = result ? client_.fetch_row(result.get()) : nullptr) {
      cells.row = row;
      cells.lengths = client_.fetch_lengths(result.get());
      visit(cells);
    }
    return *client_.error(handle_.get()) ? problem() : Result<void>();
  }

  const Client& client_;
  std::string name_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace

Result<std::unique_ptr<Database>> open_mysql(const std::string& address) {
  // Port 0 leaves the choice to the client library and its defaults file.
  const auto url = Url::parse_after_scheme(trim(address.substr(address.find("://") + 3)), "0");
  if (!url || url->target.size() < 2 || url->target[1] == '?')
    return misuse("a database's address is like mysql://user@host/name");
  const Client* client = load_client();
  if (!client)
    return fail("{} needs MariaDB's client library: libmariadb3, or mariadb-connector-c",
                describe_database(address));
  auto database = std::make_unique<Mysql>(*client, describe_database(address));
  if (auto connected = database->connect(*url, parse_query(url->target)); !connected)
    return connected.error();
  return std::unique_ptr<Database>(std::move(database));
}

}  // namespace fw
