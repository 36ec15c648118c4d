#include "store/prometheus/options.h"

#include "core/base/text.h"
#include "core/job/command_line.h"
#include "core/limits/cluster.h"
#include "os/files/limited_file.h"

namespace fw {

Result<HttpOptions> EngineOptions::request() const {
  HttpOptions options{.time_limit = time_limit, .bearer = token, .ca_file = ca_file};
  if (!tenant.empty()) options.headers[tenant_header] = tenant;
  if (token_file.empty()) return options;
  const auto text = read_file(token_file, limit::kSettingsFile);
  if (!text) return text.error();
  options.bearer = trim(*text);
  return options;
}

std::string EngineOptions::identity() const {
  std::string text = fmt::format("{} {} {}", url->authority(), url->target, tenant);
  for (const auto& [name, value] : labels) text += fmt::format(" {}={}", name, value);
  return text;
}

std::string EngineOptions::shared_command(const std::string& command) const {
  return sends_arguments ? command : program_and_script(command);
}

Url below(Url base, std::string_view path) {
  std::size_t end = std::min(base.target.find('?'), base.target.size());
  if (end > 0 && base.target[end - 1] == '/') base.target.erase(--end, 1);
  base.target.insert(end, path);
  return base;
}

}  // namespace fw
