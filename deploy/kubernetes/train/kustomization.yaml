# A run takes a whole worker. Kubernetes may scale away any of them, so one that is told to stop first finishes its run.
resources: [../worker]
nameSuffix: -train
labels: [{pairs: {role: train}, includeSelectors: true}]
images: [{name: waldo, newName: waldo-cuda}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/resources, value: {requests: {cpu: "4", memory: 8Gi}, limits: {nvidia.com/gpu: 1}}}
      - {op: replace, path: /spec/template/spec/containers/0/args/2, value: --drain=168h}
      - {op: replace, path: /spec/template/spec/terminationGracePeriodSeconds, value: 604860}
      # The old pod must give up its GPU before the new one can start.
      - {op: add, path: /spec/strategy, value: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
  - target: {kind: ScaledObject}
    patch: |
      - {op: add, path: /spec/maxReplicaCount, value: 4}
      - {op: add, path: /spec/triggers/0/metadata/valueLocation, value: train}
      - {op: add, path: /spec/triggers/0/metadata/targetValue, value: "1"}
