# One crawl split over four pods, then one verdict. Build the Dockerfile, push the image to a registry of your own, and
# put its name in both `image:` lines. It also needs a ReadWriteMany
# claim named "checkout" with a fresh checkout of your project that user 1000 can write to.
#
#   kubectl apply -f kubernetes-job.yml
#   kubectl wait --for=condition=complete --timeout=1h job/journeys-shards
#   kubectl patch job/journeys-merge -p '{"spec": {"suspend": false}}'
#
# The result of journeys-merge is the verdict, and the report is in the checkout's .artifacts/journeys.
apiVersion: batch/v1
kind: Job
metadata:
  name: journeys-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 1
  activeDeadlineSeconds: 3600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: shard
          image: localhost/journeys:0.4.0
          # Indexes count from 0 and shards from 1. A shard sees only its own pages, so its exit 1 is not the verdict.
          command: [tini, --, sh, -c]
          args:
            - |
              K=$((JOB_COMPLETION_INDEX + 1))
              journeys compare prod edge --crawl --shard "$K/4" --artifacts "shard-$K" || [ $? -eq 1 ]
          resources:
            requests: { cpu: "2", memory: 2Gi }
          volumeMounts:
            - { name: checkout, mountPath: /project }
      volumes:
        - name: checkout
          persistentVolumeClaim: { claimName: checkout }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: journeys-merge
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: merge
          image: localhost/journeys:0.4.0
          command: [tini, --, sh, -c, journeys merge shard-*]
          volumeMounts:
            - { name: checkout, mountPath: /project }
      volumes:
        - name: checkout
          persistentVolumeClaim: { claimName: checkout }
