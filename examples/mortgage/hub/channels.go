package main

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
)

type rest struct{}

func (rest) pathOf(party string) string { return "/" + party }

func (rest) read(body io.Reader) (m message, err error) {
	err = json.NewDecoder(body).Decode(&m)
	if errors.Is(err, io.EOF) {
		return m, nil
	}
	return m, err
}

func (rest) write(m message) (int, string, []byte) {
	body, _ := json.Marshal(m)
	if m.Kind == "Rejection" {
		return http.StatusUnprocessableEntity, "application/json", body
	}
	return http.StatusOK, "application/json", body
}

// soap is one version, whose messages have the form W.
type soap[W any] struct {
	prefix, envelope, mediaType, fault string
	from                               func(W) message
	to                                 func(message) W
}

func (s soap[W]) pathOf(party string) string { return s.prefix + party }

func (s soap[W]) read(body io.Reader) (message, error) {
	var envelope struct {
		Body struct {
			Content W `xml:",any"`
		}
	}
	err := xml.NewDecoder(body).Decode(&envelope)
	return s.from(envelope.Body.Content), err
}

func (s soap[W]) write(m message) (int, string, []byte) {
	status := http.StatusOK
	body, _ := xml.Marshal(s.to(m))
	if m.Kind == "Rejection" {
		status = http.StatusInternalServerError
		body = fmt.Appendf(nil, s.fault, body)
	}
	return status, s.mediaType, fmt.Appendf(nil, `<s:Envelope xmlns:s=%q><s:Body>%s</s:Body></s:Envelope>`, s.envelope, body)
}

type wire1 struct {
	XMLName   xml.Name
	Namespace string      `xml:"xmlns:m,attr"`
	Ref       string      `xml:"ref,omitempty"`
	Dossier   string      `xml:"dossier,omitempty"`
	Sum       json.Number `xml:"sum,omitempty"`
	Form      string      `xml:"form,omitempty"`
	People    []applicant `xml:"person"`
	Deed      string      `xml:"deedNr,omitempty"`
	Entry     string      `xml:"entryNr,omitempty"`
	Text      string      `xml:"text,omitempty"`
}

func version1(faulty bool) channel {
	words := map[string]string{"A": "annuity", "L": "linear"}
	codes := map[string]string{"annuity": "A", "linear": "L"}
	if faulty {
		codes["linear"] = "A"
	}
	return soap[wire1]{
		prefix: "/v1/", envelope: "http://schemas.xmlsoap.org/soap/envelope/", mediaType: "text/xml",
		fault: `<s:Fault><faultcode>s:Client</faultcode><faultstring>Rejected</faultstring><detail>%s</detail></s:Fault>`,
		from: func(w wire1) message {
			return message{Case: w.Ref, File: w.Dossier, Amount: w.Sum, Repayment: words[w.Form], Applicants: w.People, Deed: w.Deed, Entry: w.Entry}
		},
		to: func(m message) wire1 {
			return wire1{xml.Name{Local: "m:" + m.Kind}, "urn:example:mortgage:v1", m.Case, m.File, m.Amount, codes[m.Repayment], m.Applicants, m.Deed, m.Entry, m.Reason}
		},
	}
}

type wire2 struct {
	XMLName    xml.Name
	Case       string      `xml:"case,omitempty"`
	File       string      `xml:"file,omitempty"`
	Loan       *loan       `xml:"loan"`
	Applicants []applicant `xml:"applicant"`
	Deed       string      `xml:"deed,omitempty"`
	Entry      string      `xml:"entry,omitempty"`
	Reason     string      `xml:"reason,omitempty"`
}

type loan struct {
	Amount    json.Number `xml:"amount"`
	Repayment string      `xml:"repayment,attr"`
}

func version2() channel {
	return soap[wire2]{
		prefix: "/v2/", envelope: "http://www.w3.org/2003/05/soap-envelope", mediaType: "application/soap+xml",
		fault: `<s:Fault><s:Code><s:Value>s:Sender</s:Value></s:Code><s:Reason><s:Text xml:lang="en">Rejected</s:Text></s:Reason><s:Detail>%s</s:Detail></s:Fault>`,
		from: func(w wire2) message {
			l := cmp.Or(w.Loan, &loan{})
			return message{Case: w.Case, File: w.File, Amount: l.Amount, Repayment: l.Repayment, Applicants: w.Applicants, Deed: w.Deed, Entry: w.Entry}
		},
		to: func(m message) wire2 {
			w := wire2{xml.Name{Space: "urn:example:mortgage:v2", Local: m.Kind}, m.Case, m.File, nil, m.Applicants, m.Deed, m.Entry, m.Reason}
			if m.Amount != "" {
				w.Loan = &loan{m.Amount, m.Repayment}
			}
			return w
		},
	}
}
