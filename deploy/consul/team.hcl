# Lets one team publish itself in one environment, and as no other. Fill in ENVIRONMENT and TEAM.
service "stepmesh-ENVIRONMENT--TEAM" {
  policy = "write"
}

key_prefix "stepmesh/ENVIRONMENT/teams/TEAM/" {
  policy = "write"
}

# Consul hides an instance from a token that cannot read its node.
node_prefix "" {
  policy = "read"
}
