#include "store/spool/store_copy.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "core/base/text.h"
#include "os/files/access.h"
#include "os/process/service_account.h"
#include "store/folder/layout.h"

namespace fw {

Result<std::string> StoreCopy::make_folder(const std::string& root) {
  if (facts_.user.empty()) facts_.user = "unknown";
  if (folder_.empty())
    folder_ = facts_.agent == RecordingFacts::kOfNode
                  ? fmt::format("{}/{}", node_folder(root, facts_.node), format_utc_date(facts_.start))
                  : shared_job_folder(root, facts_);
  // Each of the three levels below jobs/ or nodes/ is private.
  std::vector<std::string> levels = {folder_};
  while (levels.size() < 3) levels.insert(levels.begin(), levels[0].substr(0, levels[0].rfind('/')));
  for (const std::string& level : levels) {
    if (auto made = make_trusted_folder(level, S_IRWXU); !made) return made;
    if (facts_.uid && reader_of(level) != facts_.uid) let_user_read(level, *facts_.uid);
  }
  return folder_;
}

bool StoreCopy::copy_rest(int target) {
  std::array<char, 16384> buffer;
  while (true) {
    const ssize_t count = ::pread(source_.get(), buffer.data(), buffer.size(), copied_);
    if (count <= 0) return count == 0;
    if (std::string_view bytes(buffer.data(), count); !write_all(target, bytes)) return false;
    copied_ += count;
    if (count < std::ssize(buffer)) return true;
  }
}

Result<void> StoreCopy::copy_whole(const std::string& root, Durability durability) {
  target_.close();
  copied_ = 0;
  with_own_files([&] { source_ = Fd(::open(source_path_.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC)); });
  if (!source_) return system_error("read", source_path_);
  const auto folder = make_folder(root);
  if (!folder) return folder.error();
  auto target = replace_file(
      fmt::format("{}/{}", *folder, base_name(source_path_)),
      [&](int file) {
        if (facts_.uid) let_user_read(file, *facts_.uid);
        return copy_rest(file);
      },
      durability);
  if (!target) return target.error();
  target_ = std::move(*target);
  return {};
}

Result<void> StoreCopy::catch_up(const std::string& root) {
  struct stat status{};
  const bool is_current = target_ && ::fstat(source_.get(), &status) == 0 && status.st_nlink > 0;
  if (is_current && (status.st_size == copied_ || copy_rest(target_.get()))) return {};
  return copy_whole(root, Durability::kCacheOnly);
}

}  // namespace fw
