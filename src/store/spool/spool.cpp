#include "store/spool/spool.h"

#include <sys/stat.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "os/process/service_account.h"
#include "store/folder/layout.h"
#include "store/folder/status_file.h"
#include "store/folder/store_marker.h"
#include "store/recording/recording_file.h"
#include "store/spool/store_copy.h"

namespace fw {

struct Spool::State {
  struct News {
    std::optional<RecordingFacts> facts;
    bool is_closed = false;
  };

  std::string folder;
  Target store;
  MessageCallback on_message;

  std::mutex mutex;
  std::condition_variable asked, done;
  std::map<std::string, News> news;  // By path.
  std::optional<NodeStatus> status;
  std::uint64_t rounds_asked = 0, rounds_done = 0;
  std::optional<Millis> busy_since;
  Health health;

  // These are the thread's.
  std::map<std::string, StoreCopy> open;
  std::set<std::string> closed;
  std::string last_problem;
  bool has_status_folder = false;

  // Whether a folder without the marker may be made the store.
  Result<void> check_new_store() const {
    if (auto listed = check_fstab(store.folder, store.host_root); !listed || !store.is_shared) return listed;
    return has_place_for_store(store.folder, folder) || was_in_use_at(store.folder, store.last_heartbeat)
               ? Result<void>()
               : check_store_is_mounted(store.folder, store.host_root);
  }

  // A store that has had its marker is never made again: its filesystem may just not be mounted.
  Result<std::string> reach_store() const {
    constexpr mode_t kOpenToAll = 0755;
    const std::string memory = folder + "/marked-store";
    bool was_marked = false;
    with_own_files([&] { was_marked = read_file(memory).value_or("") == store.folder; });
    const bool is_marked = is_marked_store(store.folder);
    if (was_marked && !is_marked) return lacks_marker(store.folder);
    if (const auto fit = is_marked ? Result<void>() : check_new_store(); !fit) return fit.error();
    auto root =
        is_marked ? check_trusted_folder(store.folder) : make_trusted_folder(store.folder, kOpenToAll);
    if (const auto jobs = root ? make_trusted_folder(*root + "/jobs", kOpenToAll) : root; !jobs) return jobs;
    if (const auto marked = is_marked ? Result<void>() : mark_store(*root); !marked) return marked.error();
    if (!was_marked)
      with_own_files([&] { static_cast<void>(replace_file(memory, store.folder, Durability::kSynced)); });
    return root;
  }

  Result<void> deliver(const std::string& path, const std::string& root) {
    auto known = open.find(path);
    if (known == open.end()) {
      Result<std::string> content = Error{};
      with_own_files([&] { content = read_file(path); });
      const auto file = content ? RecordingFile::parse(std::move(*content)) : content.error();
      if (!file || !(*file)->outline().facts) {
        // Kept for a person to look at, and out of the way.
        with_own_files([&] { std::rename(path.c_str(), (path + ".unreadable").c_str()); });
        return {};
      }
      known = open.try_emplace(path, path, *(*file)->outline().facts).first;
    }
    auto copied = known->second.finish(root);
    // The store may have been unmounted in the middle of a round.
    if (copied && !is_marked_store(root)) copied = lacks_marker(root);
    if (copied) with_own_files([&] { std::remove(path.c_str()); });
    open.erase(known);
    return copied;
  }

  // It is a new file each time. Closing it flushes it, which an append to a network filesystem waits for.
  Result<void> write_status(const std::string& root) {
    std::unique_lock lock(mutex);
    const auto latest = std::exchange(status, std::nullopt);
    lock.unlock();
    if (!latest) return {};
    const std::string path = status_path(root, latest->name);
    for (const std::string& level : {statuses_folder(root), folder_of(path)}) {
      if (const auto made = has_status_folder ? Result(level) : make_trusted_folder(level, S_IRWXU); !made)
        return made.error();
    }
    const auto written = replace_file(path, encode_status(*latest), Durability::kCacheOnly);
    has_status_folder = static_cast<bool>(written);
    return written ? Result<void>() : written.error();
  }

  Result<void> copy_all() {
    const auto root = reach_store();
    if (!root) return root.error();
    Result<void> outcome;
    const auto note = [&](const Result<void>& step) {
      if (!step) outcome = step;
      return static_cast<bool>(step);
    };
    std::erase_if(closed, [&](const std::string& path) {
      if (!is_marked_store(*root)) return false;
      note(write_status(*root));  // A long backlog must not make the node look silent.
      return note(deliver(path, *root));
    });
    for (auto& [path, copy] : open) {
      if (!closed.contains(path)) note(copy.catch_up(*root));
    }
    if (is_marked_store(*root)) note(write_status(*root));
    return outcome;
  }

  [[noreturn]] void work() {
    std::unique_lock lock(mutex);
    while (true) {
      asked.wait(lock, [&] { return rounds_asked > rounds_done; });
      const std::uint64_t round = rounds_asked;
      for (auto& [path, item] : std::exchange(news, {})) {
        if (item.facts) open.try_emplace(path, path, *item.facts);
        if (item.is_closed) closed.insert(path);
      }
      busy_since = time_since_boot();
      lock.unlock();
      const auto copied = with_files_of(store.owner, [&] { return copy_all(); });
      // Their facts are in the files, and memory must not grow while the store is away.
      std::erase_if(open, [&](const auto& entry) { return closed.contains(entry.first); });
      if (const std::string problem = copied ? "" : copied.error().message;
          problem.empty() != last_problem.empty()) {
        on_message(copied ? "the store works again"
                          : fmt::format("{}. Recordings wait in {}", problem, folder));
        last_problem = problem;
      }
      lock.lock();
      health = {static_cast<bool>(copied), static_cast<double>(closed.size())};
      busy_since.reset();
      rounds_done = round;
      done.notify_all();
    }
  }
};

Spool::Spool(std::string folder, Target store, MessageCallback on_message)
    : state_(std::make_shared<State>()) {
  for (const std::string& path : recordings_in(folder)) state_->closed.insert(path);
  for (const std::string& name : list_directory(folder).value_or({})) {
    if (name.ends_with(".tmp")) std::remove(fmt::format("{}/{}", folder, name).c_str());
  }
  state_->folder = std::move(folder);
  state_->store = std::move(store);
  state_->on_message = std::move(on_message);
  std::thread([state = state_] { state->work(); }).detach();
}

Result<RecordingWriter> Spool::create(const RecordingFacts& facts) {
  auto writer = RecordingWriter::create(state_->folder, facts);
  if (writer) follow(*writer, facts);
  return writer;
}

void Spool::follow(const RecordingWriter& writer, const RecordingFacts& facts) {
  const std::lock_guard lock(state_->mutex);
  if (!facts.user.empty() || facts.agent == RecordingFacts::kOfNode)
    state_->news[writer.path()].facts = facts;
}

void Spool::hand_over(const RecordingWriter& closed) {
  const std::lock_guard lock(state_->mutex);
  state_->news[closed.path()] = {.is_closed = true};
}

void Spool::post(const NodeStatus& status) {
  const std::lock_guard lock(state_->mutex);
  state_->status = status;
}

void Spool::wake() {
  const std::lock_guard lock(state_->mutex);
  ++state_->rounds_asked;
  state_->asked.notify_one();
}

void Spool::flush(Millis patience) {
  wake();
  std::unique_lock lock(state_->mutex);
  state_->done.wait_for(lock, std::chrono::milliseconds(patience),
                        [&] { return state_->rounds_done == state_->rounds_asked; });
}

Spool::Health Spool::health() const {
  const std::lock_guard lock(state_->mutex);
  Health health = state_->health;
  health.store_is_up &= time_since_boot() - state_->busy_since.value_or(kForever) < kMinute;
  return health;
}

double Spool::size() const {
  double bytes = 0;
  for (const std::string& path : recordings_in(state_->folder))
    bytes += static_cast<double>(file_status(path).value_or(FileStatus{}).size);
  return bytes;
}

}  // namespace fw
