# Needs a PostgreSQL server and two secrets. docs/deployment.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [scheduler.yaml, crawler.yaml, web.yaml]
patches:
  - path: common.yaml
    target: {kind: Deployment}
images:
  # Name the image that you built from deploy/Dockerfile and pushed.
  - name: foodchi
    newName: registry.example.com/foodchi
    newTag: 0.2.0
