# These pods join the scheduler's crawls. Start some with: kubectl scale deployment foodchi-crawler --replicas 4
apiVersion: apps/v1
kind: Deployment
metadata:
  name: foodchi-crawler
spec:
  replicas: 0
  selector:
    matchLabels: {app: foodchi, role: crawler}
  template:
    metadata:
      labels: {app: foodchi, role: crawler}
    spec:
      containers:
        - name: foodchi
          args: [schedule, --only, crawl, --json-logs]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
