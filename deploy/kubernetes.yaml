# An app with FairWitness beside it in each pod. The replicas share one PostgreSQL ledger. See docs/operations.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: assistant
spec:
  serviceName: assistant
  replicas: 2
  selector:
    matchLabels: {app: assistant}
  template:
    metadata:
      labels: {app: assistant}
    spec:
      terminationGracePeriodSeconds: 90
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: app
          image: registry.example.com/assistant:1.0
          env:
            - {name: OPENAI_BASE_URL, value: "http://127.0.0.1:8000/v1"}
      # A native sidecar starts before the app and stops after it.
      initContainers:
        - name: fairwitness
          image: registry.example.com/fairwitness:0.1.0
          restartPolicy: Always
          args: [serve, --upstream, "https://api.openai.com/v1"]
          env:
            - name: FAIRWITNESS_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: fairwitness, key: database-url}
            - {name: OMP_NUM_THREADS, value: "2"}
          startupProbe: &ready
            exec:
              command: [python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 24
          readinessProbe: {<<: *ready, failureThreshold: 2}
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
        - name: keys
          secret:
            secretName: fairwitness
            defaultMode: 288  # 0440
            items: [{key: ledger.json, path: ledger.json}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
