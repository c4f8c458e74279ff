# Keeps a ScaledObject pointing at its Deployment when a queue's name is added to both.
nameReference:
  - kind: Deployment
    fieldSpecs: [{kind: ScaledObject, path: spec/scaleTargetRef/name}]
