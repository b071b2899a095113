# Joins the shards of k8s-shards.yaml, grades them, tops up what the gate wants confirmed, and fails when it is red.
apiVersion: batch/v1
kind: Job
metadata:
  name: eval-gate
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        { runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: gate
          image: registry.example.com/agent-evals:latest
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          command:
            - sh
            - -c
            - toolreel merge "$RUN"/shards/* --out "$RUN/all" && toolreel eval --resume "$RUN/all"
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
