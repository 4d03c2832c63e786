package messaging

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
)

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// expanded fills in the process's environment variables.
func (t text) expanded() (value string, err error) {
	return variable.ReplaceAllStringFunc(string(t), func(written string) string {
		value, ok := os.LookupEnv(written[2 : len(written)-1])
		if !ok {
			err = fmt.Errorf("the environment variable %s is not set", written)
		}
		return value
	}), err
}

// confidential returns the texts of a message in which a variable stands for a credential.
func (m *message) confidential() []text {
	texts := slices.Collect(maps.Values(m.channel.Headers))
	for _, v := range m.Fixed {
		texts = append(texts, text(v.Text))
	}
	return texts
}

func credentials(messages []*message) (all []string) {
	for _, m := range messages {
		for _, t := range m.confidential() {
			for _, name := range variable.FindAllStringSubmatch(string(t), -1) {
				all = append(all, os.Getenv(name[1]))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// checkEnvironment reports what would stop the message from being sent by this process.
func (m *message) checkEnvironment() error {
	for _, t := range append(m.confidential(), m.URL) {
		if _, err := t.expanded(); err != nil {
			return err
		}
	}
	if !m.sends || m.method == "" {
		return nil
	}
	written, _ := m.URL.expanded()
	switch address, err := url.Parse(written); {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("its url must be a whole address that starts with http:// or https://")
	case m.REST != "" && address.RawQuery != "":
		return errors.New("its url cannot have a query; write that after the path in rest")
	}
	return nil
}
