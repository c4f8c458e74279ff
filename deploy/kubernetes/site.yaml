apiVersion: apps/v1
kind: Deployment
metadata: {name: waldo-site}
spec:
  selector:
    matchLabels: {app: waldo, role: site}
  template:
    metadata:
      labels: {app: waldo, role: site}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true}
      containers:
        - name: waldo
          image: waldo
          args: [serve, --listen=:8080, --monitor=:9090]
          envFrom: [configMapRef: {name: waldo}, secretRef: {name: waldo}]
          readinessProbe:
            httpGet: {path: /readyz, port: 9090}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
---
apiVersion: v1
kind: Service
metadata: {name: waldo-site}
spec:
  selector: {app: waldo, role: site}
  ports: [{port: 80, targetPort: 8080}]
---
# KEDA reads the queues' task counts here. It needs no login, so give it no Ingress.
apiVersion: v1
kind: Service
metadata: {name: waldo-monitor}
spec:
  selector: {app: waldo, role: site}
  ports: [{port: 9090}]
