# All workers share one request budget, so more of these help only with many collections at once.
resources: [../worker]
nameSuffix: -crawl
labels: [{pairs: {role: crawl}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/resources, value: {requests: {cpu: 250m, memory: 1Gi}}}
  - target: {kind: ScaledObject}
    patch: |
      - {op: add, path: /spec/maxReplicaCount, value: 3}
      - {op: add, path: /spec/triggers/0/metadata/valueLocation, value: crawl}
      - {op: add, path: /spec/triggers/0/metadata/targetValue, value: "32"}
