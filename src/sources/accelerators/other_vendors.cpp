#include "sources/accelerators/other_vendors.h"

#include "sources/accelerators/amd/amd_sources.h"
#include "sources/accelerators/nvidia/coverage.h"
#include "sources/accelerators/tool_source.h"

namespace fw {
namespace {

class OtherVendors : public Source {
 public:
  explicit OtherVendors(WatchedJob job) : job_(std::move(job)) {}

  std::string name() const override { return "the list of accelerators"; }
  Labels subject() const override { return job_.node_labels(); }

  void sample(Readings& out) override {
    out.source_is_done = true;
    bool has_tool_devices = false;
    for (const VendorTool& tool : vendor_tools()) {
      std::string path = tool.find();
      const bool has_devices = tool.has_device_files(job_.host_root);
      has_tool_devices |= has_devices;
      if (!path.empty()) {
        out.discovered.push_back(make_tool_source(tool, std::move(path), !has_nvidia(), job_));
      } else if (has_devices) {
        out.add_event(event_kind::kDriverError,
                      {{label::kNode, job_.node}, {label::kDriver, std::string(tool.vendor.tool)}},
                      fmt::format("This machine has {}s, but {} is not on the PATH", tool.vendor.noun,
                                  tool.vendor.tool));
      }
    }
    const bool has_tool = !out.discovered.empty();
    if (const AmdCards amd = find_amd_cards(job_.host_root); !amd.cards.empty()) {
      discover_amd_sources(amd, !has_tool_devices && !has_nvidia(), job_, out);
    } else if (!job_.gpus.empty() && !has_tool && !has_tool_devices && !has_nvidia()) {
      out.add_event(event_kind::kGpuNotFound, job_.node_labels(),
                    "--gpus was given, but this machine has no GPU driver");
    }
  }

 private:
  bool has_nvidia() const { return job_.dcgm_exporter || job_.nvml->has_driver().value_or(true); }

  WatchedJob job_;
};

}  // namespace

std::unique_ptr<Source> make_other_vendors_source(const WatchedJob& job) {
  return std::make_unique<OtherVendors>(job);
}

}  // namespace fw
