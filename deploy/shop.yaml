# What the coordinators of compose.yaml and local need for the shop's scenarios. Both put accounts.csv beside it.
test-data:
  accounts: {file: accounts.csv, secret: [pin]}
calendar:
  working-days: monday-friday
  moments: {end-of-day: "18:00 Europe/Amsterdam"}
