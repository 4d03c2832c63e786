package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachPortNeedsAVariableOfItsOwn(t *testing.T) {
	for ports, want := range map[string]string{
		"[8025]":       `service mail has the port "8025"; give it a name`,
		"[smtp, SMTP]": "would be STEPMESH_PORT_MAIL_SMTP, which is already a port of service mail;",
		"relay":        "would be STEPMESH_PORT_MAIL_RELAY, which is already a port of service mail-relay;",
	} {
		var s Settings
		require.NoError(t, decode(FileName, "services:\n  mail-relay: {command: x}\n  mail: {command: x, ports: "+ports+"}", &s))
		require.ErrorContains(t, s.CheckServices(), want)
	}
}
