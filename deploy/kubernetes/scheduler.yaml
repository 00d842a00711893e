# Crawls, maps and trains. More replicas are safe: one of them takes each tick.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: foodchi-scheduler
spec:
  replicas: 1
  selector:
    matchLabels: {app: foodchi, role: scheduler}
  template:
    metadata:
      labels: {app: foodchi, role: scheduler}
    spec:
      containers:
        - name: foodchi
          args: [schedule, --json-logs]
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 8Gi}
