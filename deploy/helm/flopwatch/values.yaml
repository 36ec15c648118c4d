# Built from deploy/Containerfile, and pushed to your own registry.
image:
  repository: flopwatch
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

prometheus:
  # What stands before /api/v1/query. A Prometheus must take remote write: in kube-prometheus-stack, set
  # prometheus.prometheusSpec.enableRemoteWriteReceiver.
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
  # Reads which lines Python jobs are on, for their phases. The agent may then read any process's memory.
  stacks: false
  allPods: false
  jobLabel: flopwatch/job
  # Lets the agent name a RayJob, and find GPUs that were claimed through dynamic resource allocation.
  readRayClusters: true
  readResourceSlices: true
  # The GPU Operator's, which brings in NVIDIA's library. "" where that runtime is the default. In a
  # cluster without the class, as in the operator's NRI mode, the chart asks for the GPUs by annotation.
  runtimeClassName: nvidia
  # For helm template in NRI mode: { nvidia.cdi.k8s.io/container.agent: management.nvidia.com/gpu=all }
  podAnnotations: {}
  # Most runtimes let only a privileged container open /dev/kmsg. It adds SXids, and Xids while the agent has
  # let go of the driver.
  privileged: false
  # For SM and Tensor Core activity on GPUs before Hopper: http://nvidia-dcgm-exporter.gpu-operator.svc:9400,
  # with the operator's dcgmExporter.service.internalTrafficPolicy set to Local, so that each agent
  # reaches its own node's.
  dcgmExporter: ""
  kubeletFolder: /var/lib/kubelet
  stateFolder: /var/lib/flopwatch/agent
  # The agent stays through a driver upgrade or a MIG change, and lets go of the driver meanwhile.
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
