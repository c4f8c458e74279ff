apiVersion: batch/v1
kind: Job
metadata: {name: waldo-migrate}
spec:
  # A finished job cannot be changed, so it makes way for the next release's.
  ttlSecondsAfterFinished: 60
  template:
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      containers:
        - name: waldo
          image: waldo
          args: [migrate]
          envFrom: [configMapRef: {name: waldo}, secretRef: {name: waldo}]
