rule_files: [alerts.yml]

# alerting: { alertmanagers: [{ static_configs: [{ targets: ["localhost:9093"] }] }] }

# For agents that run with --listen 0.0.0.0:9642. Agents that use remote write need no job here.
scrape_configs:
  - job_name: flopwatch
    # As agent.interval. A slower scrape misses samples, and a faster one repeats them.
    scrape_interval: 10s
    honor_labels: true
    static_configs:
      - targets: ["gpu001:9642", "gpu002:9642"]

storage:
  tsdb:
    # For remote write: samples that waited for up to this long are still taken.
    out_of_order_time_window: 1d
