# Reachable only inside the cluster, and only with the token.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: foodchi-web
spec:
  replicas: 1
  selector:
    matchLabels: {app: foodchi, role: web}
  template:
    metadata:
      labels: {app: foodchi, role: web}
    spec:
      containers:
        - name: foodchi
          args: [serve, --host, 0.0.0.0]
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 2Gi}
          ports:
            - {name: http, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
---
apiVersion: v1
kind: Service
metadata:
  name: foodchi-web
spec:
  type: ClusterIP
  selector: {app: foodchi, role: web}
  ports:
    - {port: 8000, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: foodchi
spec:
  podSelector:
    matchLabels: {app: foodchi}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
      ports:
        - port: 8000
