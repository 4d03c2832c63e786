package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Kafka is a real broker on loopback.
type Kafka struct {
	// Address takes anybody.
	Address string
	// Proxy is where clients of Address are sent after their first request.
	Proxy *Proxy
	// Guarded wants TLS under Certificate, and the user "stepmesh" with the password "only-for-tests", by PLAIN or SCRAM-SHA-512.
	Guarded     string
	Certificate Certificate
}

const kafkaSettings = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:%[3]d
controller.listener.names=CONTROLLER
listeners=OPEN://127.0.0.1:%[1]d,GUARDED://127.0.0.1:%[2]d,CONTROLLER://127.0.0.1:%[3]d
advertised.listeners=OPEN://%[5]s,GUARDED://127.0.0.1:%[2]d
listener.security.protocol.map=OPEN:PLAINTEXT,GUARDED:SASL_SSL,CONTROLLER:PLAINTEXT
inter.broker.listener.name=OPEN
log.dirs=%[4]s/data
ssl.keystore.type=PEM
ssl.keystore.location=%[4]s/server.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.guarded.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_stepmesh="only-for-tests";
listener.name.guarded.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.backoff.ms=100
log.cleaner.dedupe.buffer.size=2000000
`

// StartKafka starts a broker that stops with the test. .ci/kafka installs it.
func StartKafka(t testing.TB) Kafka {
	t.Helper()
	jars := os.Getenv("STEPMESH_KAFKA")
	if jars == "" {
		t.Skip("source .ci/kafka to run this test")
	}
	java := Program(t, "java")
	dir := t.TempDir()
	port := FixedPorts(t, 3)
	k := Kafka{Address: fmt.Sprint("127.0.0.1:", port), Guarded: fmt.Sprint("127.0.0.1:", port+1), Certificate: newECDSACertificate(t)}
	k.Proxy = StartProxy(t, k.Address)
	settings := filepath.Join(dir, "server.properties")
	writeFile(t, settings, fmt.Appendf(nil, kafkaSettings, port, port+1, port+2, dir, k.Proxy.Address()))
	writeFile(t, filepath.Join(dir, "server.pem"), append(readFile(t, k.Certificate.Key), readFile(t, k.Certificate.Cert)...))
	options := []string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", filepath.Join(jars, "*")}
	format := exec.CommandContext(t.Context(), java, append(options, "kafka.tools.StorageTool", "format", "--config", settings,
		"--cluster-id", "c3RlcG1lc2gtdGVzdGJlZA", "--add-scram", "SCRAM-SHA-512=[name=stepmesh,password=only-for-tests]")...)
	if out, err := format.CombinedOutput(); err != nil {
		t.Fatalf("formatting Kafka's storage: %v\n%s", err, out)
	}
	startServer(t, port, java, append(options, "kafka.Kafka", settings)...)
	return k
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func writeFile(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}
