# Lets a coordinator, a pipeline or a laptop find the teams of one environment, and run scenarios there. Fill in ENVIRONMENT.
service_prefix "stepmesh-ENVIRONMENT--" {
  policy = "read"
}

# "list" includes "read", which is not enough where enable_key_list_policy is on.
key_prefix "stepmesh/ENVIRONMENT/" {
  policy = "list"
}

# Every run takes part in the environment's locks, as @exclusive also waits for scenarios that have none.
key "stepmesh/ENVIRONMENT/locks" {
  policy = "write"
}

node_prefix "" {
  policy = "read"
}
