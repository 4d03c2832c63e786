CREATE TABLE IF NOT EXISTS customers (
  id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  email        text NOT NULL UNIQUE,
  password     bytea NOT NULL,
  confirmation text, -- null once the address is confirmed
  balance      numeric(12, 2) NOT NULL DEFAULT 100 CHECK (balance >= 0)
);
CREATE TABLE IF NOT EXISTS sessions (
  token    text PRIMARY KEY,
  customer bigint NOT NULL REFERENCES customers ON DELETE CASCADE
);
CREATE TABLE IF NOT EXISTS payments (
  id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  payer  bigint NOT NULL,
  payee  text NOT NULL,
  amount numeric(12, 2) NOT NULL,
  state  text NOT NULL DEFAULT 'pending'
);
