resources: [worker.yaml]
configurations: [names.yaml]
