# A worker uses as many cores as its CPU limit.
resources: [../worker]
nameSuffix: -annotate
labels: [{pairs: {role: annotate}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/resources, value: {requests: {cpu: "2", memory: 3Gi}, limits: {cpu: "2"}}}
  - target: {kind: ScaledObject}
    patch: |
      - {op: add, path: /spec/maxReplicaCount, value: 16}
      - {op: add, path: /spec/triggers/0/metadata/valueLocation, value: annotate}
      - {op: add, path: /spec/triggers/0/metadata/targetValue, value: "8"}
