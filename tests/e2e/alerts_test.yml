# For `promtool test rules`. The series are made up.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  # A drop fires, and stays past the baseline's twelve hours. A pause does not.
  - interval: 1m
    input_series:
      - { series: 'flopwatch_train_tokens_per_second{job_id="7"}', values: 100x99 10x9 100x90 88x900 }
    alert_rule_test:
      - { alertname: mfu_drop, eval_time: 115m }
      - { alertname: mfu_drop, eval_time: 212m }
      - alertname: mfu_drop
        eval_time: 221m
        exp_alerts:
          - exp_labels: { severity: warning, job_id: "7" }
            exp_annotations: { summary: "Throughput is more than 10% under its baseline." }
      - alertname: mfu_drop
        eval_time: 1090m
        exp_alerts:
          - exp_labels: { severity: warning, job_id: "7" }
            exp_annotations: { summary: "Throughput is more than 10% under its baseline." }
  # A small drop, by the GPUs' own counters
  - interval: 1m
    input_series:
      - { series: 'flopwatch_gpu_job_info{node="n1",gpu="0",job_id="7",user="ada"}', values: 1x200 }
      - { series: 'flopwatch_gpu_tensor_active_ratio{node="n1",gpu="0"}', values: 0.5x99 0.47x100 }
    alert_rule_test:
      - { alertname: mfu_zscore, eval_time: 99m }
      - alertname: mfu_zscore
        eval_time: 119m
        exp_alerts:
          - exp_labels: { severity: info, job_id: "7" }
            exp_annotations: { summary: "Throughput is far under the last hour's scatter." }
      - { alertname: mfu_drop, eval_time: 130m }
  # Collectives
  - interval: 1m
    input_series:
      - { series: 'flopwatch_collective_time_seconds{job_id="7",operation="all_reduce",size="8"}', values: 1x99 1.5x50 }
    alert_rule_test:
      - { alertname: collective_time, eval_time: 105m }
      - alertname: collective_time
        eval_time: 125m
        exp_alerts:
          - exp_labels: { severity: warning, job_id: "7", operation: all_reduce, size: "8" }
            exp_annotations: { summary: "A collective has grown slower." }
  # Only an allocated GPU is idle
  - interval: 1m
    input_series:
      - { series: 'flopwatch_gpu_job_info{node="n1",gpu="0",job_id="7",user="ada"}', values: 1x99 }
      - { series: 'flopwatch_gpu_utilization_ratio{node="n1",gpu="0"}', values: 0x99 }
      - { series: 'flopwatch_gpu_utilization_ratio{node="n1",gpu="1"}', values: 0x99 }
    alert_rule_test:
      - { alertname: gpu_idle, eval_time: 59m }
      - alertname: gpu_idle
        eval_time: 61m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, gpu: "0", job_id: "7", user: ada }
            exp_annotations: { summary: "An allocated GPU has been idle for an hour." }
  # A hang, and full memory
  - interval: 1m
    input_series:
      - { series: 'flopwatch_gpu_job_info{node="n1",gpu="0",job_id="7",user="ada"}', values: 1x40 }
      - { series: 'flopwatch_gpu_utilization_ratio{node="n1",gpu="0"}', values: 1x40 }
      - { series: 'flopwatch_gpu_memory_busy_ratio{node="n1",gpu="0"}', values: 0.4x19 0x20 }
      - { series: 'flopwatch_gpu_power_watts{node="n1",gpu="0"}', values: 120x40 }
      - { series: 'flopwatch_gpu_power_limit_watts{node="n1",gpu="0"}', values: 700x40 }
      - { series: 'flopwatch_memory_usage_bytes{job_id="7"}', values: 50x19 95x20 }
      - { series: 'flopwatch_memory_limit_bytes{job_id="7"}', values: 100x40 }
    alert_rule_test:
      - { alertname: hang, eval_time: 19m }
      - alertname: hang
        eval_time: 26m
        exp_alerts:
          - exp_labels: { severity: critical, job_id: "7", user: ada }
            exp_annotations: { summary: "GPUs look busy, with no memory traffic and low power." }
      - { alertname: memory_low, eval_time: 19m }
      - alertname: memory_low
        eval_time: 26m
        exp_alerts:
          - exp_labels: { severity: critical, job_id: "7" }
            exp_annotations: { summary: "A worker's memory is about to run out." }
  # Events last an hour
  - interval: 1m
    input_series:
      - { series: 'flopwatch_event{node="n1",gpu="0",kind="xid",code="79",class="hardware"}', values: _ 1 }
      - { series: 'flopwatch_event{node="n1",gpu="0",kind="xid",code="13",class="user"}', values: _ 1 }
      - { series: 'flopwatch_event{node="n1",gpu="0",kind="gpu_lost"}', values: _ 1 }
      - { series: 'flopwatch_gpu_xid_errors_total{node="n1",gpu="0"}', values: 0 2x9 }
      - { series: 'flopwatch_gpu_xid_errors_total{node="n1",gpu="1"}', values: 0 1x9 }
    alert_rule_test:
      - alertname: xid_hardware
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1, gpu: "0", code: "79" }
            exp_annotations: { summary: "The hardware raised an Xid." }
      - { alertname: xid_hardware, eval_time: 63m }
      - alertname: xid_user
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, gpu: "0", code: "13" }
            exp_annotations: { summary: "A program caused an Xid." }
      - alertname: gpu_lost
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1, gpu: "0" }
            exp_annotations: { summary: "The driver has lost a GPU." }
      - alertname: xid_unknown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, gpu: "1" }
            exp_annotations: { summary: "A GPU raised an Xid. The kernel log says which." }
  # Memory and links
  - interval: 1m
    input_series:
      - { series: 'flopwatch_gpu_ecc_uncorrected_total{node="n1",gpu="0"}', values: 3x9 4x20 }
      - { series: 'flopwatch_gpu_row_remap_status{node="n1",gpu="0"}', values: 0x9 1x9 3x9 }
      - { series: 'flopwatch_gpu_nvlink_crc_errors_total{node="n1",gpu="0"}', values: 9x9 20x20 }
    alert_rule_test:
      - { alertname: ecc_uncorrected, eval_time: 9m }
      - alertname: ecc_uncorrected
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1, gpu: "0" }
            exp_annotations: { summary: "A GPU had an uncorrectable memory error." }
      - alertname: row_remap
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, gpu: "0" }
            exp_annotations: { summary: "A memory row waits to be remapped." }
      - { alertname: row_remap_failed, eval_time: 12m }
      - alertname: row_remap_failed
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1, gpu: "0" }
            exp_annotations: { summary: "Remapping a memory row failed." }
      - { alertname: scorecard_nvlink_crc_errors, eval_time: 9m }
      - alertname: scorecard_nvlink_crc_errors
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, gpu: "0" }
            exp_annotations: { summary: "NVLink had more than 5 CRC errors within an hour." }
  # Drift
  - interval: 1m
    input_series:
      - { series: 'flopwatch_gpu_pcie_replays_total{node="n1",gpu="0"}', values: 0+1x179 180+2x59 300+4x59 }
      - { series: 'flopwatch_gpu_temperature_celsius{node="n1",gpu="0"}', values: 60+0.02x500 }
      - { series: 'flopwatch_gpu_power_watts{node="n1",gpu="0"}', values: 600x500 }
    alert_rule_test:
      - { alertname: link_error_drift, eval_time: 179m }
      - alertname: link_error_drift
        eval_time: 299m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, gpu: "0" }
            exp_annotations: { summary: "PCIe errors grow from hour to hour." }
      - { alertname: temperature_drift, eval_time: 300m }
      - alertname: temperature_drift
        eval_time: 480m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, gpu: "0" }
            exp_annotations: { summary: "A GPU has grown hotter at the same power." }
  # n1 dies and comes back, and n2 is stopped on purpose.
  - interval: 1m
    input_series:
      - { series: 'flopwatch_agent_heartbeat_timestamp_seconds{node="n1"}', values: 0+60x9 _x10 1200+60x9 }
      - { series: 'flopwatch_agent_heartbeat_timestamp_seconds{node="n2"}', values: 0+60x9 }
      - { series: 'flopwatch_agent_stop_timestamp_seconds{node="n2"}', values: _x9 540 }
      - { series: 'flopwatch_agent_interval_seconds{node="n1"}', values: 10x9 _x10 10x9 }
      - { series: 'flopwatch_agent_interval_seconds{node="n2"}', values: 10x9 }
    alert_rule_test:
      - { alertname: agent_silent, eval_time: 11m }
      - alertname: agent_silent
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1 }
            exp_annotations: { summary: "Nothing comes from the node's agent." }
      - { alertname: agent_silent, eval_time: 21m }
  # n3 is retired and stays a target, and n4 never answers.
  - interval: 4m
    input_series:
      - { series: 'flopwatch_agent_heartbeat_timestamp_seconds{node="n3",instance="n3:9642"}', values: "0" }
      - { series: 'flopwatch_agent_interval_seconds{node="n3"}', values: "10" }
      - { series: 'up{job="flopwatch",instance="n3:9642"}', values: 1 0x370 }
      - { series: 'up{job="flopwatch",instance="n4:9642"}', values: 0x370 }
    alert_rule_test:
      - alertname: agent_silent
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, node: n3 }
            exp_annotations: { summary: "Nothing comes from the node's agent." }
          - exp_labels: { severity: critical, instance: "n4:9642" }
            exp_annotations: { summary: "The agent at this address has not answered yet." }
      - alertname: agent_silent
        eval_time: 22h
        exp_alerts:
          - exp_labels: { severity: critical, node: n3 }
            exp_annotations: { summary: "Nothing comes from the node's agent." }
          - exp_labels: { severity: critical, instance: "n4:9642" }
            exp_annotations: { summary: "The agent at this address has not answered yet." }
      - { alertname: agent_silent, eval_time: 24h10m }
  # Outages, of which n2's is brief
  - interval: 1m
    input_series:
      - { series: 'flopwatch_agent_outage_start_timestamp_seconds{node="n1",kind="driver_hung",gpu="0"}', values: 1x9 stale }
      - { series: 'flopwatch_agent_outage_start_timestamp_seconds{node="n1",kind="driver_failing",gpu="1"}', values: 1x9 stale }
      - { series: 'flopwatch_agent_outage_start_timestamp_seconds{node="n1",kind="driver_unavailable",driver="nvidia"}', values: 1x9 stale }
      - { series: 'flopwatch_agent_outage_start_timestamp_seconds{node="n1",kind="source_stalled",collector="the kernel log"}', values: 1x9 stale }
      - { series: 'flopwatch_agent_outage_start_timestamp_seconds{node="n1",kind="store_absent",collector="the store"}', values: 1x9 stale }
      - { series: 'flopwatch_agent_outage_start_timestamp_seconds{node="n2",kind="driver_hung"}', values: _x2 1 1 stale }
      - { series: 'flopwatch_event{node="n1",gpu="0",kind="gpu_recovery",code="1",class="hardware"}', values: _ 1 }
    alert_rule_test:
      - alertname: driver_hung
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1 }
            exp_annotations: { summary: "The GPU driver does not answer." }
      - { alertname: driver_hung, eval_time: 11m }
      - alertname: driver_failing
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1 }
            exp_annotations: { summary: "The GPU driver answers only with errors." }
      - { alertname: driver_failing, eval_time: 11m }
      - alertname: driver_unavailable
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1 }
            exp_annotations: { summary: "The agent cannot start the GPU driver or its tool." }
      - { alertname: driver_unavailable, eval_time: 11m }
      - alertname: source_stalled
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, node: n1, collector: the kernel log }
            exp_annotations: { summary: "Reading the kernel log has stalled." }
      - { alertname: source_stalled, eval_time: 11m }
      - alertname: store_absent
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1, collector: the store }
            exp_annotations: { summary: "The agent cannot write to the store." }
      - { alertname: store_absent, eval_time: 11m }
      - alertname: gpu_recovery
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, node: n1, gpu: "0" }
            exp_annotations: { summary: "The driver says that a GPU needs a reset, or the node a reboot." }
