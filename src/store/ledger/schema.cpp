#include "store/ledger/schema.h"

#include <algorithm>

#include "core/base/text.h"
#include "store/ledger/usage/packed_usage.h"

namespace fw {
namespace {

// A ledger's version is how many of these it has had. Add to the end, and change none.
constexpr const char* kMigrations[] = {
    R"(CREATE TABLE slurm_jobs (
      id VARCHAR(128) NOT NULL, attempt BIGINT NOT NULL, outcome VARCHAR(16),
      cluster VARCHAR(128), job_id VARCHAR(128), scheduler_id VARCHAR(128), sluid TEXT, name TEXT,
      user_name TEXT, group_name TEXT, account TEXT, partition_name TEXT, qos TEXT, reservation TEXT, state TEXT,
      node_list MEDIUMTEXT, requested_memory TEXT, requested_tres TEXT, allocated_tres TEXT, gpu_type TEXT,
      time_limit_word TEXT, admin_comment MEDIUMTEXT, uid BIGINT, gid BIGINT,
      submit_time BIGINT, eligible_time BIGINT, start_time BIGINT, end_time BIGINT,
      elapsed_seconds BIGINT, time_limit_seconds BIGINT, exit_code BIGINT, exit_signal BIGINT,
      nodes BIGINT, cpus BIGINT, requested_cpus BIGINT, memory_bytes BIGINT, gpus BIGINT,
      cpu_seconds DOUBLE, memory_peak_bytes BIGINT, gpu_utilization_peak DOUBLE, gpu_memory_peak_bytes BIGINT,
      energy_joules DOUBLE, gpu_utilizations MEDIUMTEXT,
         PRIMARY KEY (id, attempt)))",
    "CREATE INDEX slurm_jobs_by_attempt ON slurm_jobs (attempt)",
    "CREATE INDEX slurm_jobs_by_job_id ON slurm_jobs (job_id)",
    "CREATE INDEX slurm_jobs_by_scheduler_id ON slurm_jobs (scheduler_id)",
    R"(CREATE TABLE measured_jobs (
      id VARCHAR(128) NOT NULL, user_name VARCHAR(128) NOT NULL, slurm_id VARCHAR(128), name TEXT, account TEXT,
      outcome VARCHAR(16), start_time BIGINT, end_time BIGINT, verdict TEXT, headline TEXT, gpus BIGINT,
      gpu_hours DOUBLE, gpu_utilization DOUBLE, gpu_energy_joules DOUBLE, cpu_seconds DOUBLE,
      memory_peak_bytes BIGINT, site_columns TEXT, jobstats MEDIUMTEXT, published_attempt BIGINT,
      PRIMARY KEY (id, user_name)))",
    "CREATE INDEX measured_jobs_by_end ON measured_jobs (end_time)",
    "CREATE INDEX measured_jobs_by_slurm_id ON measured_jobs (slurm_id)",
    R"(CREATE TABLE node_events (
  id CHAR(16) NOT NULL PRIMARY KEY, time_ms BIGINT NOT NULL, node TEXT, gpu TEXT, kind TEXT, code BIGINT,
  fault_class TEXT, text TEXT, job TEXT, user_name TEXT, account TEXT))",
    "CREATE INDEX node_events_by_time ON node_events (time_ms)",
    R"(CREATE TABLE baselines (
  id CHAR(16) NOT NULL PRIMARY KEY, time_ms BIGINT NOT NULL, kind TEXT, name TEXT, nodes TEXT, score DOUBLE,
  unit TEXT, label TEXT))",
    R"(CREATE TABLE job_usage (
         id VARCHAR(128) NOT NULL, user_name VARCHAR(128) NOT NULL, part BIGINT NOT NULL, start_ms BIGINT,
         end_ms BIGINT, flags BIGINT, figures MEDIUMTEXT, course MEDIUMTEXT,
         PRIMARY KEY (id, user_name, part)))",
    "CREATE TABLE mail_sent (id CHAR(16) NOT NULL PRIMARY KEY, time_ms BIGINT NOT NULL, what TEXT)",
    "CREATE TABLE taken_recordings (id BIGINT NOT NULL PRIMARY KEY, rules VARCHAR(64), until_ms BIGINT)",
    "ALTER TABLE slurm_jobs ADD COLUMN memory_total_bytes BIGINT",
    R"(ALTER TABLE job_usage
      ADD last_attempt_ms BIGINT, ADD slurm_id TEXT, ADD name TEXT, ADD long_user_name TEXT, ADD account TEXT,
      ADD partition_name TEXT, ADD qos TEXT, ADD node_list MEDIUMTEXT, ADD device TEXT, ADD device_share DOUBLE,
      ADD held_seconds DOUBLE, ADD measured_seconds DOUBLE, ADD active_seconds DOUBLE, ADD idle_seconds DOUBLE,
      ADD small_seconds DOUBLE, ADD lost_seconds DOUBLE, ADD hardware_seconds DOUBLE,
      ADD gpu_energy_joules DOUBLE, ADD gpu_energy_seconds DOUBLE, ADD estimated_joules DOUBLE,
      ADD node_energy_joules DOUBLE, ADD node_energy_seconds DOUBLE, ADD productive_share DOUBLE,
      ADD patterns TEXT, ADD cause TEXT, ADD has_ended TINYINT, ADD ended_early TINYINT, ADD simulated TINYINT,
      ADD kubernetes TINYINT, ADD uneven TINYINT, ADD share_applied TINYINT, ADD slices MEDIUMTEXT)",
    "CREATE INDEX job_usage_by_end ON job_usage (end_ms, start_ms)",
    "ALTER TABLE job_usage DROP COLUMN figures, DROP COLUMN course, DROP COLUMN flags",
    "CREATE INDEX slurm_jobs_by_end ON slurm_jobs (end_time, attempt)",
    R"(CREATE TABLE usage_cache (
      source VARCHAR(32) NOT NULL, first_end BIGINT NOT NULL, last_end BIGINT NOT NULL, first_start BIGINT,
      row_count BIGINT, form CHAR(16), cells MEDIUMBLOB, PRIMARY KEY (source, last_end)))"};

// The first release's. Readers do without what came later.
constexpr std::int64_t kFirstReleased = 12;
// From this version on, the columns of job_usage are filled.
constexpr std::int64_t kUsageUnpacked = 16;

constexpr const char* kAlterUsage = "ALTER TABLE job_usage";

constexpr const char* kProgress =
    "CREATE TABLE IF NOT EXISTS progress (name VARCHAR(160) NOT NULL PRIMARY KEY, value TEXT)";

Result<void> change(Database& database, std::string sql) {
  if (database.is_mysql() && sql.starts_with("CREATE TABLE"))
    sql += " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
  // SQLite alters one column at a time.
  if (const std::size_t comma = sql.find(',');
      !database.is_mysql() && sql.starts_with(kAlterUsage) && comma != std::string::npos) {
    const auto first = change(database, sql.substr(0, comma));
    return first ? change(database, kAlterUsage + sql.substr(comma + 1)) : first;
  }
  auto done = database.execute(sql);
  // MySQL commits each at once, so a crash or a second writer may have made it already.
  const bool was_there = !done && (contains(done.error().message, "already exists") ||
                                   contains(lower(done.error().message), "duplicate "));
  // A column does no harm where it has to stay, as for a site's own view of it.
  return was_there || contains(sql, "DROP COLUMN") ? Result<void>() : done;
}

Result<std::int64_t> version_of(Database& database) {
  const auto stored = database.value("SELECT value FROM progress WHERE name = 'schema'");
  if (!stored) {
    Error error = stored.error();
    if (is_missing_table(error)) error.kind = ErrorKind::kAbsent;
    return error;
  }
  const std::int64_t version = parse_integer(stored->value_or("")).value_or(0);
  if (version > std::ssize(kMigrations))
    return fail("the ledger is of a later release of flopwatch (schema {})", version);
  return std::max<std::int64_t>(version, 0);
}

// It never sets the version back, should another writer have got further.
Result<void> migrate_from(Database& database, std::int64_t version) {
  auto done = version == kFirstReleased       ? apportion_measured_slices(database)
              : version + 1 == kUsageUnpacked ? unpack_usage(database)
                                              : Result<void>();
  if (done) done = change(database, kMigrations[version]);
  if (!done) return done;
  return database.execute(version == 0 ? "REPLACE INTO progress VALUES ('schema', '1')"
                                       : fmt::format("UPDATE progress SET value = '{1}' WHERE name = "
                                                     "'schema' AND value + 0 = {0}",
                                                     version, version + 1));
}

Result<void> migrate(Database& database) {
  for (;;) {
    const auto version = version_of(database);
    if (!version) return version.error();
    if (*version == std::ssize(kMigrations)) return {};
    if (auto done = migrate_from(database, *version); !done) return done;
  }
}

}  // namespace

Result<void> prepare_schema(Database& database, Access access) {
  if (auto made = access == Access::kWrite ? change(database, kProgress) : Result<void>(); !made) return made;
  const auto version = version_of(database);
  if (!version) return version.error();
  if (access == Access::kRead)
    return *version < kFirstReleased ? absent("the ledger's tables are not made yet") : Result<void>();
  if (*version == std::ssize(kMigrations)) return {};
  // SQLite changes all or nothing. MySQL cannot, so there each step may be cut short and done again.
  return database.is_mysql() ? migrate(database) : database.transaction([&] { return migrate(database); });
}

Result<bool> has_packed_usage(Database& database) {
  const auto version = version_of(database);
  return version ? Result(*version < kUsageUnpacked) : version.error();
}

// SQLite has only ever one writer.
Result<void> keep_other_writers_out(Database& database) {
  return database.is_mysql() ? database.execute("SELECT value FROM progress WHERE name = 'schema' FOR UPDATE")
                             : Result<void>();
}

}  // namespace fw
