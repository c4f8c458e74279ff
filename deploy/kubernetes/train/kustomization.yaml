# A run takes a whole worker. One that is scaled away goes on from its checkpoint, so scaling down waits an hour.
resources: [../worker]
nameSuffix: -train
labels: [{pairs: {role: train}, includeSelectors: true}]
images: [{name: waldo, newName: waldo-cuda}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/resources, value: {requests: {cpu: "4", memory: 8Gi}, limits: {nvidia.com/gpu: 1}}}
  - target: {kind: ScaledObject}
    patch: |
      - {op: add, path: /spec/maxReplicaCount, value: 4}
      - {op: add, path: /spec/triggers/0/metadata/taskQueue, value: train}
      - {op: add, path: /spec/triggers/0/metadata/targetQueueSize, value: "1"}
      - op: add
        path: /spec/advanced
        value: {horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 3600}}}}
