#pragma once

#include <string>

#include "core/base/result.h"
#include "core/hardware/node_status.h"

// ROOT/status/NODE/latest, which the node's agent replaces after each sample. It holds documents, framed as
// those of a recording.
namespace fw {

inline std::string statuses_folder(const std::string& root) { return root + "/status"; }
// Each node has a folder, so that thousands of them do not rename files in one.
std::string status_path(const std::string& root, const std::string& node);
std::string encode_status(const NodeStatus& status);
Result<NodeStatus> read_status(const std::string& path);

}  // namespace fw
