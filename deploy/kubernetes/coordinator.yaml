apiVersion: apps/v1
kind: Deployment
metadata: {name: stepmesh}
spec:
  replicas: 3
  selector: {}
  # A version with a newer format stops the older coordinators as it starts. So all new ones start at once.
  strategy: {rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}}
  template:
    spec:
      # The pause before SIGTERM, the drain of 20 seconds, and some more.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      # Kubernetes would otherwise set variables that start with STEPMESH_.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: coordinator
          # No registry can have this name. Give your own in kustomization.yaml.
          image: registry.invalid/stepmesh
          args: [serve, --config, /etc/stepmesh/stepmesh.yaml]
          ports: [{name: http, containerPort: 8720}]
          envFrom: [{secretRef: {name: stepmesh}}]
          env:
            - {name: STEPMESH_TLS_CA, value: /etc/caller/server-ca.pem}
            - {name: STEPMESH_CLIENT_CERT, value: /etc/caller/caller.pem}
            - {name: STEPMESH_CLIENT_KEY, value: /etc/caller/caller.key}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 3}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 4Gi}}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/stepmesh}
            - {name: caller, mountPath: /etc/caller}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: stepmesh}}
        - {name: caller, secret: {secretName: stepmesh-caller, defaultMode: 0440}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: stepmesh}
spec:
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: stepmesh}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: stepmesh}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: stepmesh
  # The API takes requests of 32 MiB, and OTLP of 64 MiB. Both controllers for NGINX stop at 1 MiB by default.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 64m
    nginx.org/client-max-body-size: 64m
spec:
  tls: [{hosts: [stepmesh.example], secretName: stepmesh-tls}]
  rules:
    - host: stepmesh.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: stepmesh, port: {name: http}}}
