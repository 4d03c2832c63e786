# From the checkout: docker build --file deploy/Dockerfile --tag YOUR-REGISTRY/stepmesh .
FROM docker.io/library/golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN deploy/rootfs /out

FROM scratch AS stepmesh
COPY --from=build /out/system/ /
COPY --from=build --chown=65532:65532 /out/user/ /
ENV PATH=/usr/local/bin HOME=/home/nonroot
USER 65532:65532
WORKDIR /data
EXPOSE 8720
ENTRYPOINT ["stepmesh"]
CMD ["--help"]
