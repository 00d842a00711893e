# Laid over each Deployment by kustomization.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise add FOODCHI_* variables of its own.
      enableServiceLinks: false
      # Makes the pod's pause process reap whatever a killed job leaves behind.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: foodchi
          image: foodchi
          env:
            - {name: FOODCHI_CONFIG, value: /etc/foodchi/foodchi.toml}
            # Named on its own, so that a pod without it does not start on a SQLite file that dies with it.
            - name: FOODCHI_DB
              valueFrom:
                secretKeyRef: {name: foodchi-env, key: FOODCHI_DB}
          envFrom:
            - secretRef: {name: foodchi-env}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/foodchi, readOnly: true}
            - {name: state, mountPath: /var/lib/foodchi}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, secret: {secretName: foodchi-config}}
        - {name: state, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
