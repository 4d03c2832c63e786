# Three coordinators behind an ingress. PostgreSQL, NATS and Consul are the cluster's own.
# It needs two secrets:
#
#   kubectl create secret generic stepmesh --from-literal STEPMESH_KEY=… --from-literal PGPASSWORD=… --from-literal CONSUL_HTTP_TOKEN=…
#   kubectl create secret generic stepmesh-caller --from-file caller.pem --from-file caller.key --from-file server-ca.pem
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [coordinator.yaml]
configMapGenerator:
  - name: stepmesh
    files: [stepmesh.yaml]
labels:
  - pairs: {app.kubernetes.io/name: stepmesh}
    includeSelectors: true
