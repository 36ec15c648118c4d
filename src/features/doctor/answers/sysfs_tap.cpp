#include "features/doctor/answers/sysfs_tap.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "features/doctor/answers/stand_ins.h"
#include "os/files/files.h"
#include "os/files/read_tap.h"
#include "os/process/process.h"
#include "sources/accelerators/vendor_tools.h"

namespace fw {
namespace {

// Nothing else is saved: the rest of /proc, debugfs and the cgroups name users, jobs and programs.
constexpr std::string_view kDevicePlaces[] = {"/sys/class/drm",
                                              "/sys/class/kfd",
                                              "/sys/class/infiniband",
                                              "/sys/class/powercap",
                                              "/sys/class/hwmon",
                                              "/sys/bus/pci/devices",
                                              "/sys/module/amdgpu",
                                              "/dev/dri",
                                              "/sys/class/devfreq",
                                              "/sys/class/thermal",
                                              "/sys/devices/system/node",
                                              "/proc/meminfo",
                                              "/proc/sys/kernel/osrelease",
                                              "/proc/driver/nvidia/gpus"};

bool is_accelerator_file(std::string_view name) {
  return is_one_of(name, {"dxg", "kfd", "nvmap"}) || name.starts_with("nvidia") ||
         std::ranges::any_of(vendor_tools(), [&](const VendorTool& tool) {
           return name.starts_with(tool.device_file_prefix);
         });
}

std::string json_strings(std::vector<std::string> texts) {
  for (std::string& text : texts) text = json_string(text);
  return "[" + join(texts, ",") + "]";
}

std::string content_member(std::string_view content) {
  const bool is_text =
      std::ranges::all_of(content, [](char c) { return (c >= ' ' && c <= '~') || is_space(c); });
  return is_text ? R"("text":)" + json_string(content) : R"("hex":)" + json_hex(content);
}

class SysfsTap : public ReadTap {
 public:
  SysfsTap(AnswerFile& file, std::string host_root, std::vector<std::string> names)
      : file_(file), host_root_(std::move(host_root)), stand_ins_(std::move(names)) {}

  void file(const std::string& path, const std::function<std::optional<std::string_view>()>& read) override {
    const std::optional<std::string> name = saved_name(path);
    if (!name) {
      read();
      return;
    }
    if (base_name(path) == "numa_node") note_place(folder_of(path));
    const std::string subject = R"("file":)" + json_string(*name);
    AnswerFile::Question question(file_, subject);
    const std::optional<std::string_view> content = read();
    const int error = errno;
    const double answered = file_.now();
    const std::lock_guard lock(mutex_);
    const std::string answer =
        content ? content_member(stand_ins_.in_file(*name, *content)) : fmt::format(R"("error":{})", error);
    if (const auto news = change(subject, answer, question.asked())) question.answer(answered, *news);
  }

  ToolRun tool(const std::vector<std::string>& command, const std::function<ToolRun()>& run) override {
    const std::string_view name = base_name(command[0]);
    if (std::ranges::none_of(vendor_tools(),
                             [&](const VendorTool& tool) { return tool.vendor.tool == name; }))
      return run();
    AnswerFile::Question question(file_, fmt::format(R"("tool":{},"in":{})", json_string(name),
                                                     json_strings({command.begin() + 1, command.end()})));
    ToolRun ran = run();
    const double answered = file_.now();
    const std::lock_guard lock(mutex_);
    question.answer(answered, fmt::format(R"("failure":{},{})", json_string(ran.failure),
                                          content_member(stand_ins_.in_tool_output(ran.output))));
    return ran;
  }

  void folder(const std::string& path, const std::vector<std::string>& names) override {
    const bool is_dev = path == host_root_ + "/dev";
    const std::optional<std::string> name = is_dev ? "/dev" : saved_name(path);
    if (!name) return;
    const std::lock_guard lock(mutex_);
    std::vector<std::string> shown;
    for (const std::string& entry : names) {
      if (!is_dev || is_accelerator_file(entry)) shown.push_back(stand_ins_.in_path(entry));
    }
    write_if_new(R"("folder":)" + json_string(*name), R"("names":)" + json_strings(std::move(shown)));
  }

  void found(const std::string& path, bool is_folder) override {
    const std::optional<std::string> name = saved_name(path);
    if (!name) return;
    const std::lock_guard lock(mutex_);
    write_if_new(R"("found":)" + json_string(*name), fmt::format(R"("is_folder":{})", is_folder));
  }

  // The sources ask for these with access(2).
  void note_render_nodes() {
    const std::string folder = host_root_ + "/dev/dri";
    std::error_code absent;
    for (const auto& node : std::filesystem::directory_iterator(folder, absent)) {
      found(folder, /*is_folder=*/true);
      if (::access(node.path().c_str(), R_OK | W_OK) == 0) found(node.path(), node.is_directory(absent));
    }
  }

 private:
  struct Seen {
    std::string answer;
    double time = 0;
  };

  std::optional<std::string> saved_name(std::string_view path) {
    if (!path.starts_with(host_root_)) return std::nullopt;
    path.remove_prefix(host_root_.size());
    if (path.ends_with('/')) path.remove_suffix(1);
    const bool is_device_file = path.starts_with("/dev/") && is_accelerator_file(path.substr(5));
    if (!is_device_file &&
        std::ranges::none_of(kDevicePlaces, [&](std::string_view place) { return path.starts_with(place); }))
      return std::nullopt;
    const std::lock_guard lock(mutex_);
    return stand_ins_.in_path(path);
  }

  // The members to write, unless the answer is the same as before.
  std::optional<std::string> change(const std::string& subject, const std::string& answer, double time) {
    const auto [seen, is_first] = seen_.try_emplace(subject);
    const Seen before = std::exchange(seen->second, {answer, time});
    if (is_first) return answer;
    if (before.answer == answer) return std::nullopt;
    return fmt::format(R"("unchanged_at":{:.6f},{})", before.time, answer);
  }

  void write_if_new(const std::string& subject, const std::string& answer) {
    if (const auto news = change(subject, answer, file_.now()))
      file_.write(file_.now(), subject + "," + *news);
  }

  // Where a device hangs in the PCIe tree is told by the link to it.
  void note_place(const std::string& device) {
    std::error_code absent;
    const std::string target = std::filesystem::canonical(device, absent),
                      name = saved_name(device).value_or("");
    const std::size_t root = target.rfind("/devices/pci");
    if (root == std::string::npos || name.empty()) return;
    const std::lock_guard lock(mutex_);
    write_if_new(R"("link":)" + json_string(name),
                 R"("target":)" + json_string("/sys" + target.substr(root)));
  }

  AnswerFile& file_;
  std::string host_root_;
  std::mutex mutex_;
  StandIns stand_ins_;
  std::map<std::string, Seen> seen_;
};

}  // namespace

void tap_reads(AnswerFile& file, const std::string& host_root, const Environment& environment) {
  const std::string host = host_name();
  // Never freed: threads that use it outlive main.
  auto* const tap =
      new SysfsTap(file, host_root, {host, host.substr(0, host.find('.')), user_name(environment)});
  read_tap() = tap;
  tap->note_render_nodes();
}

}  // namespace fw
