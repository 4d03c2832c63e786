# Three coordinators behind an ingress. PostgreSQL, NATS and Consul are the cluster's own.
# Build deploy/Dockerfile, push the image, and name it under images. It needs three secrets:
#
#   kubectl create secret generic stepmesh --from-literal STEPMESH_KEY=… --from-literal PGPASSWORD=… --from-literal CONSUL_HTTP_TOKEN=…
#   kubectl create secret generic stepmesh-caller --from-file caller.pem --from-file caller.key --from-file server-ca.pem
#   kubectl create secret tls stepmesh-tls --cert ingress.pem --key ingress.key
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [coordinator.yaml]
images:
  - {name: registry.invalid/stepmesh, newName: registry.invalid/stepmesh, newTag: 0.2.0}
configMapGenerator:
  - name: stepmesh
    files: [stepmesh.yaml]
labels:
  - pairs: {app.kubernetes.io/name: stepmesh}
    includeSelectors: true
