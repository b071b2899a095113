# Runs a suite in four shards. Then k8s-gate.yaml joins and gates them:
#   kubectl apply -f k8s-shards.yaml && kubectl wait --for=condition=complete --timeout=1h job/eval-shards
#   kubectl apply -f k8s-gate.yaml
# The image is Toolreel's own, with the agent and its project in /project. Give each run its own RUN in both files.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: eval-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 5Gi }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: eval-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 2 # a pod that replaces an evicted one resumes its shard
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: shard
          image: registry.example.com/agent-evals:latest
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          command:
            - sh
            - -c
            # Exit 1 is a finding, such as a miss: that is for the gate to report, and a new pod would not mend it.
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              toolreel run --shard "$shard/4" --out "$RUN/shards/$shard" || test $? -eq 1
          env:
            - { name: RUN, value: /results/nightly }
            - { name: TOOLREEL_HOST, value: 127.0.0.1 } # the agent is in the same container
          envFrom:
            - secretRef: { name: model-keys, optional: true }
          resources:
            requests: { cpu: "1", memory: 1Gi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: eval-results }
