#include "cli/options/agent_options.h"

namespace fw {

std::vector<Option> agent_state_options() {
  return {{"--state-dir", "DIR", "The agent's local folder (default: /var/lib/flopwatch/agent)"}};
}

AgentOptions complete_agent_options(const Context& context, AgentOptions options) {
  const CommonSettings& settings = context.settings;
  options.store = settings.agents_store();
  options.store_is_shared = options.store == settings.site_store;
  options.store_owner = settings.store_owner;
  options.host_root = settings.host_root;
  options.environment = context.environment;
  options.on_message = complain;
  return options;
}

}  // namespace fw
