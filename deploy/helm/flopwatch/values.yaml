# Built from deploy/Containerfile, and pushed to your own registry.
image:
  repository: flopwatch
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

prometheus:
  # What stands before /api/v1/query.
  url: http://prometheus-operated.monitoring.svc:9090
  # Where it is not that address with /api/v1/write.
  writeUrl: ""
  tenant: ""
  # A Secret whose key "token" is a bearer token.
  tokenSecret: ""
  labels: {}

# Lets the agent cordon its node for a hardware fault.
drain:
  enabled: false
  maxNodes: 3

agent:
  # Without it, have the agents scraped: jobs then have no events and no exit status.
  remoteWrite: true
  interval: 10s
  allPods: false
  jobLabel: flopwatch/job
  # Lets the agent name a RayJob, and find GPUs that were claimed through dynamic resource allocation.
  readRayClusters: true
  readResourceSlices: true
  # The GPU Operator's, which brings in NVIDIA's library. "" where that runtime is the default.
  runtimeClassName: nvidia
  # For SM and Tensor Core activity on GPUs before Hopper, such as http://$(NODE_IP):9400.
  dcgmExporter: ""
  kubeletFolder: /var/lib/kubelet
  stateFolder: /var/lib/flopwatch/agent
  nodeSelector:
    nvidia.com/gpu.present: "true"
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists }
  resources:
    requests: { cpu: 10m, memory: 48Mi }
    limits: { memory: 256Mi }

server:
  enabled: true
  # A Secret whose key "token" opens the page. Without one, the server makes a token and logs it.
  tokenSecret: ""
  # The names that it is reached under, beside localhost.
  hosts: []
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 2Gi }

serviceMonitor:
  enabled: false
  labels: {}

# More settings, as TOML.
settings: ""
