// Hub is the system under test of the mortgage example. It takes a bank's application, has a notary
// sign the deed and the land registry enter it, and confirms it to the bank.
package main

import (
	"cmp"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	h := &hub{files: map[string]*mortgage{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("POST /v1/hub", h.over(version1(os.Getenv("HUB_FAULT") != "")))
	mux.Handle("POST /v2/hub", h.over(version2()))
	mux.Handle("POST /mortgages", h.over(rest{}))
	mux.Handle("POST /mortgages/{file}/payout", h.over(rest{}))
	server := &http.Server{Addr: "127.0.0.1:" + cmp.Or(os.Getenv("STEPMESH_PORT"), "8090"), Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
