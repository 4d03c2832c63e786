# Lets a coordinator, a pipeline or a laptop find the teams of one environment. Fill in ENVIRONMENT.
service_prefix "stepmesh-ENVIRONMENT--" {
  policy = "read"
}

key_prefix "stepmesh/ENVIRONMENT/" {
  policy = "read"
}

node_prefix "" {
  policy = "read"
}
