apiVersion: apps/v1
kind: Deployment
metadata: {name: waldo}
spec:
  selector:
    matchLabels: {app: waldo}
  template:
    metadata:
      labels: {app: waldo}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      # Their variables would begin with WALDO_ too.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      terminationGracePeriodSeconds: 60
      volumes: [{name: models, emptyDir: {}}]
      containers:
        - name: waldo
          image: waldo
          args: [worker, --monitor=:9090, --drain=45s]
          envFrom: [configMapRef: {name: waldo}, secretRef: {name: waldo}]
          env:
            - name: WALDO_QUEUES
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['role']"}
          ports: [{name: metrics, containerPort: 9090}]
          volumeMounts: [{name: models, mountPath: /models}]
          livenessProbe:
            httpGet: {path: /healthz, port: 9090}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 9090}
            timeoutSeconds: 5
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: waldo}
spec:
  scaleTargetRef: {name: waldo}
  # The crawl and train workers also run the workflows, whose own tasks are not counted.
  minReplicaCount: 1
  triggers:
    # The count has running activities too, which the backlog behind KEDA's Temporal scaler leaves out.
    - type: metrics-api
      metadata: {url: "http://waldo-monitor.waldo:9090/queues"}
