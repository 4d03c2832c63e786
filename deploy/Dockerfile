# From the checkout: docker build --file deploy/Dockerfile --target stepmesh .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /out/ ./coordinator/cmd/stepmesh \
    && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot AS stepmesh
COPY --from=build /out/stepmesh /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /data
WORKDIR /data
EXPOSE 8720
ENTRYPOINT ["stepmesh"]
CMD ["--help"]
